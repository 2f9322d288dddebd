"""Links catalogue items to the graph. A candidate's score is the product of how its name, kind and year fit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median

import pyarrow as pa

from kg.iri import iri_label, split_qualifier
from kg.linking.domain import Domain, Signs
from kg.linking.nodes import Facts, describe, find_named, objects
from kg.linking.schemas import ITEM_LINKS, rows_table
from kg.linking.settings import LinkSettings
from kg.linking.spellings import catalogue_keys, title_keys
from kg.linking.words import fold_name
from kg.sources.store import TripleStore

RUNNERS_UP = 3
RELATED_FIT = 0.6
UNDATED_FIT = 0.7
# Years after which people who worked on one item are unlikely to have worked on another.
CAREER = 30
MIN_COLLEAGUES = 3

_YEAR = re.compile(r"(\d{4})\b")


@dataclass(frozen=True)
class Candidate:
    iri: str
    fit: float  # of name and kind
    years: frozenset[int]  # as the graph gives them
    people: frozenset[str]
    size: int


def link_catalogue(
    catalogue: pa.Table,
    store: TripleStore,
    domain: Domain,
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
) -> pa.Table:
    """One row of ITEM_LINKS for each item. An override of None says that the graph lacks the item."""
    years = dict(zip(catalogue["item_id"].to_pylist(), catalogue["year"].to_pylist(), strict=True))
    candidates = _candidates(catalogue, store, domain)
    scores = _scores(candidates, years, {})
    scores = _scores(candidates, years, _eras(scores, years, settings.min_score))
    _settle_rivals(scores, years)
    rows = []
    for item_id, scored in scores.items():
        ranked = [(candidate.iri, round(score, 3)) for candidate, score in _ranked(scored)]
        best, second = [score for _, score in [*ranked, ("", 0.0), ("", 0.0)][:2]]
        iri = ranked[0][0] if best >= settings.min_score else None
        doubtful = best - second < settings.min_margin and item_id not in overrides
        if item_id in overrides:
            iri, best = overrides[item_id], 1.0
        others = [(other, score) for other, score in ranked if other != iri][:RUNNERS_UP]
        status = "absent" if iri is None else "ambiguous" if doubtful else "linked"
        rows.append(
            (item_id, iri, status, best, [o for o, _ in others], [s for _, s in others], item_id in overrides)
        )
    return rows_table(rows, ITEM_LINKS)


def _candidates(catalogue: pa.Table, store: TripleStore, domain: Domain) -> dict[str, list[Candidate]]:
    named = find_named(store, catalogue_keys(catalogue), domain)
    nodes = describe(store, {iri for found in named.values() for iri, _ in found}, domain)
    targets = {iri: min(to) for iri, facts in nodes.items() if (to := facts.get(domain.redirect_predicate))}
    if unread := set(targets.values()) - nodes.keys():
        nodes |= describe(store, unread, domain)
    people = [predicate for group in domain.groups if group.people for predicate in group.predicates]
    candidates = {}
    for item, key in zip(catalogue.to_pylist(), title_keys(catalogue["title"]).to_pylist(), strict=True):
        found = []
        for source, name in sorted(named.get(key, ())):
            iri = targets.get(source, source)
            facts = nodes[iri]
            labels = {iri_label(iri), *objects(facts, domain.label_predicates)}
            qualifiers = {
                split_qualifier(label)[1] for label in labels if fold_name(label) != fold_name(item["title"])
            }
            fit = _name_fit(item["title"], name) * _kind_fit(qualifiers - {""}, facts, domain)
            dates = map(iri_label, objects(facts, domain.year_predicates))
            years = _years(qualifiers) or _years(dates)
            if fit:
                fit *= 1.0 if iri == source else 0.9
                size = sum(map(len, facts.values()))
                found.append(Candidate(iri, fit, years, frozenset(objects(facts, people)), size))
        candidates[item["item_id"]] = list({c.iri: c for c in sorted(found, key=lambda c: c.fit)}.values())
    return candidates


def _name_fit(title: str, name: str) -> float:
    """The keys are equal, so they differ at most in case, punctuation, an article or a bracket."""
    names = (name, split_qualifier(name)[0])
    if title in names:
        return 1.0
    if fold_name(title) in map(fold_name, names):
        return 0.9
    return 0.85 if title.lower().endswith((", the", ", a", ", an")) else 0.6


def _kind_fit(qualifiers: set[str], facts: Facts, domain: Domain) -> float:
    """Types and qualifiers state the kind. Predicates only suggest it, and count when nothing states it."""
    types = facts.get(domain.type_predicate, set()) - set(domain.vague_types)

    def stated(signs: Signs) -> bool:
        endings = tuple(f" {ending.lower()}" for ending in signs.qualifiers)
        return not types.isdisjoint(signs.types) or any(f" {q.lower()}".endswith(endings) for q in qualifiers)

    if stated(domain.items):
        return 1.0
    if stated(domain.related):
        return RELATED_FIT
    if (types and domain.items.types) or not all(map(_YEAR.fullmatch, qualifiers)):
        return 0.0
    own, foreign = (len(facts.keys() & set(p)) for p in (domain.items.predicates, domain.foreign_predicates))
    if foreign and foreign >= own:
        return 0.0
    if facts.keys() & set(domain.related.predicates):
        return RELATED_FIT
    return 1.0 if own else RELATED_FIT * bool(facts.keys() & domain.group_predicates)


def _years(texts: Iterable[str]) -> frozenset[int]:
    return frozenset(int(year[1]) for text in texts if (year := _YEAR.match(text)))


def _year_fit(year: int | None, candidate: Candidate, era: float | None) -> float:
    if year is None:
        return 1.0
    if candidate.years:
        # A festival premiere and the general release are often a year apart.
        return {0: 1.0, 1: 0.75, 2: 0.35}.get(min(abs(year - other) for other in candidate.years), 0.1)
    if era is None:
        return UNDATED_FIT
    return 0.8 - 0.1 * abs(year - era) / CAREER if abs(year - era) <= CAREER else 0.25


Scores = dict[str, dict[Candidate, float]]


def _scores(
    candidates: Mapping[str, list[Candidate]], years: Mapping[str, int | None], eras: Mapping[str, float]
) -> Scores:
    return {
        item_id: {c: c.fit * _year_fit(years[item_id], c, eras.get(c.iri)) for c in found}
        for item_id, found in candidates.items()
    }


def _ranked(scored: Mapping[Candidate, float]) -> list[tuple[Candidate, float]]:
    """Best first. A tie goes to the node that the graph says more about, then to the first IRI."""
    return sorted(scored.items(), key=lambda entry: (-entry[1], -entry[0].size, entry[0].iri))


def _eras(scores: Scores, years: Mapping[str, int | None], min_score: float) -> dict[str, float]:
    """Dates the undated candidates by when their people's other items came out."""
    careers = defaultdict(list)
    for item_id, scored in scores.items():
        for best, score in _ranked(scored)[:1]:
            for person in best.people if score >= min_score and years[item_id] else ():
                careers[person].append((best.iri, years[item_id] or 0))
    eras = {}
    for candidate in {c for scored in scores.values() for c in scored if not c.years}:
        others = (
            [year for iri, year in careers[person] if iri != candidate.iri] for person in candidate.people
        )
        if len(middles := [median(career) for career in others if career]) >= MIN_COLLEAGUES:
            eras[candidate.iri] = median(middles)
    return eras


def _settle_rivals(scores: Scores, years: Mapping[str, int | None]) -> None:
    """An original and its remake can't be one node: the item that fits it worse must look elsewhere."""
    claims = defaultdict(list)
    for item_id, scored in scores.items():
        for best, score in _ranked(scored)[:1]:
            if year := years[item_id]:
                claims[best.iri].append((score, year, item_id, best))
    for rivals in claims.values():
        top_score, top_year, *_ = max(rivals)
        for score, year, item_id, candidate in rivals:
            if score < top_score and abs(year - top_year) > 1:
                scores[item_id][candidate] *= 0.3
