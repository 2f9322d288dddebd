"""Chooses each catalogue item's entity. A score is the product of how the name, the kind and the year fit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import median

import pyarrow as pa

from dialoom.core.tables import rows_table
from kg.linking.candidates import Candidate, find_candidates
from kg.linking.domain import Domain
from kg.linking.lexicon import ITEM_LINKS
from kg.linking.settings import LinkSettings
from kg.sources.store import TripleStore

RUNNERS_UP = 3
# Years after which the people who made one item are unlikely to have made another.
CAREER = 30
MIN_COLLEAGUES = 3
OUTBID = 0.3

Scores = dict[str, dict[Candidate, float]]
Years = Mapping[str, int | None]


def link_catalogue(
    catalogue: pa.Table,
    store: TripleStore,
    domain: Domain,
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
    marks: Mapping[str, int],
) -> pa.Table:
    """One row of ITEM_LINKS for each item. An override of None says that the graph lacks the item.

    `marks` counts each item in the training dialogs: a title without a year goes to the work most talked of.
    """
    years = dict(zip(catalogue["item_id"].to_pylist(), catalogue["year"].to_pylist(), strict=True))
    candidates = find_candidates(catalogue, store, domain)
    eras = _eras(_scores(candidates, years, {}), years, settings.min_score)
    scores = _scores(candidates, years, eras)
    _settle_rivals(scores, years, eras, settings.min_score)
    fame: Counter[str] = Counter()
    for item_id, _, choice, _ in _dated_choices(scores, years, settings.min_score):
        fame[choice.iri] += marks.get(item_id, 0)

    rows = []
    for item_id, scored in scores.items():
        ranked = _ranked(scored, {} if years[item_id] else fame)
        score = ranked[0][1] if ranked else 0.0
        iri = ranked[0][0].iri if score >= settings.min_score else None
        if item_id in overrides:
            iri, score = overrides[item_id], 1.0
        doubtful = item_id not in overrides and any(
            score - close < settings.min_margin and not _same_work(ranked[0][0], rival)
            for rival, close in ranked[1:]
        )
        status = "absent" if iri is None else "ambiguous" if doubtful else "linked"
        others = dict([(c.iri, other) for c, other in ranked if c.iri != iri][:RUNNERS_UP])
        rows.append((item_id, iri, status, score, list(others), list(others.values()), item_id in overrides))
    return rows_table(rows, ITEM_LINKS)


def _scores(candidates: Mapping[str, list[Candidate]], years: Years, eras: Mapping[str, float]) -> Scores:
    return {
        item_id: {c: c.fit * _year_fit(years[item_id], c, eras.get(c.iri)) for c in found}
        for item_id, found in candidates.items()
    }


def _year_fit(year: int | None, candidate: Candidate, era: float | None) -> float:
    if year is None:
        return 1.0
    if candidate.years:
        # A festival premiere and the general release are often a year apart.
        return {0: 1.0, 1: 0.75, 2: 0.25}.get(min(abs(year - other) for other in candidate.years), 0.1)
    if era is None:
        return 0.7
    return 0.8 if abs(year - era) <= CAREER else 0.25


def _ranked(scored: Mapping[Candidate, float], fame: Mapping[str, int]) -> list[tuple[Candidate, float]]:
    """Best first. A tie goes to the more famous, then to the node with more facts, then to the first IRI."""
    rounded = ((candidate, round(score, 3)) for candidate, score in scored.items())
    return sorted(rounded, key=lambda c: (-c[1], -fame.get(c[0].iri, 0), -c[0].size, c[0].iri))


def _dated_choices(
    scores: Scores, years: Years, min_score: float
) -> Iterator[tuple[str, int, Candidate, float]]:
    """Id, year, best candidate and its score, for each item that has them."""
    for item_id, scored in scores.items():
        for best, score in _ranked(scored, {})[:1]:
            if (year := years[item_id]) and score >= min_score:
                yield item_id, year, best, score


def _eras(scores: Scores, years: Years, min_score: float) -> dict[str, float]:
    """Dates the undated candidates by when their people's other items came out."""
    careers = defaultdict(list)
    for _, year, choice, _ in _dated_choices(scores, years, min_score):
        for person in choice.people:
            careers[person].append((choice.iri, year))
    eras = {}
    for candidate in {c for scored in scores.values() for c in scored if not c.years}:
        others = ([year for iri, year in careers[who] if iri != candidate.iri] for who in candidate.people)
        middles = [median(career) for career in others if career]
        if len(middles) >= MIN_COLLEAGUES:
            eras[candidate.iri] = median(middles)
    return eras


def _settle_rivals(scores: Scores, years: Years, eras: Mapping[str, float], min_score: float) -> None:
    """An original and its remake can't be one node: the item that fits it worse must look elsewhere."""
    claims = defaultdict(list)
    for item_id, year, choice, score in _dated_choices(scores, years, min_score):
        strength = (score, -abs(year - eras.get(choice.iri, year)))
        claims[choice.iri].append((strength, year, item_id, choice))
    for rivals in claims.values():
        strongest, its_year, *_ = max(rivals)
        for strength, year, item_id, choice in rivals:
            if strength < strongest and abs(year - its_year) > 1:
                scores[item_id][choice] *= OUTBID


def _same_work(one: Candidate, other: Candidate) -> bool:
    """A graph merged from several releases has some works twice, under an old and a new name."""
    shared = len(one.people & other.people)
    return shared > 1 and 2 * shared > min(len(one.people), len(other.people))
