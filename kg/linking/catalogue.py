"""Chooses each catalogue item's entity. A score is the product of how the name, the kind and the year fit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from rapidfuzz.fuzz import WRatio
from rapidfuzz.process import extractOne

from dialoom.core.errors import InputError
from dialoom.core.tables import rows_table
from kg.iri import iri_label, split_qualifier
from kg.languages.english import ENGLISH
from kg.linking.candidates import Candidate, Search
from kg.linking.domain import INVERSE, Domain, is_iri, short_iri
from kg.linking.lexicon import ITEM_LINKS
from kg.linking.nodes import describe, objects, survey
from kg.linking.settings import LinkSettings
from kg.linking.spellings import keys_of
from kg.sources.store import TripleStore

RUNNERS_UP = 3
# Years after which the people who made one item are unlikely to have made another.
CAREER = 30
MIN_COLLEAGUES = 3
OUTBID = 0.3
UNCONFIRMED = 0.7
# What a catalogue may call the kind of work that a qualifier names.
SAME_KIND = {"novel": "book", "book": "novel", "film": "movie", "movie": "film"}
# A column with so few values may say what kind of thing an item is.
MAX_KINDS, MIN_PEERS, RARE_TRAIT = 8, 5, 0.1
EXAMPLES = 3
SAMPLE = 200

Scores = dict[str, dict[Candidate, float]]
Years = Mapping[str, int | None]


def link_catalogue(
    catalogue: pa.Table,
    candidates: Mapping[str, list[Candidate]],
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
    marks: Mapping[str, int],
    is_mixed: bool,
) -> pa.Table:
    """One row of ITEM_LINKS for each item. An override of None says that the graph lacks the item.

    `marks` counts each item in the training dialogs: a title without a year goes to the work most talked of.
    `is_mixed` says that the catalogue may list a book and its film, and not one work twice.
    """
    years = dict(zip(catalogue["item_id"].to_pylist(), catalogue["year"].to_pylist(), strict=True))
    eras = _eras(_scores(candidates, years, {}), years, settings.min_score)
    scores = _scores(candidates, years, eras)
    _settle_rivals(scores, years, eras, settings.min_score)
    if is_mixed:
        _yield_to_other_kinds(scores, settings)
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
        year = min((year for c, _ in ranked if c.iri == iri for year in c.years), default=None)
        rows.append(
            (item_id, iri, status, score, list(others), list(others.values()), item_id in overrides, year)
        )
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


def _yield_to_other_kinds(scores: Scores, settings: LinkSettings) -> None:
    """If one row is surely the film of a title, a row that may be the film or the book is the book."""
    closest = {}
    for item_id, scored in scores.items():
        needed = max([settings.min_score, *(score - settings.min_margin for score in scored.values())])
        closest[item_id] = [candidate for candidate, score in scored.items() if score >= needed]
    taken = {close[0].iri for close in closest.values() if len(close) == 1}
    for item_id, close in closest.items():
        free_kinds = {candidate.kind for candidate in close if candidate.iri not in taken}
        for candidate in close:
            if free_kinds and candidate.kind not in free_kinds:
                scores[item_id][candidate] *= UNCONFIRMED


def _same_work(one: Candidate, other: Candidate) -> bool:
    """A graph merged from several releases has some works twice, under an old and a new name."""
    shared = len(one.people & other.people)
    return shared > 1 and 2 * shared > min(len(one.people), len(other.people))


def weigh_by_facts(
    candidates: Mapping[str, list[Candidate]], store: TripleStore, domain: Domain
) -> dict[str, list[Candidate]]:
    """Of namesakes, prefer those whose type, qualifier or neighbours the item's own facts name."""
    facts = store.facts.filter(~pc.field("literal"))
    stated = defaultdict(set)
    for item_id, value in zip(facts["item_id"].to_pylist(), facts["value"].to_pylist(), strict=True):
        if len(candidates[item_id]) > 1:
            stated[item_id].add(ENGLISH.fold_name(value))
    weighed = dict(candidates)
    if not stated:
        return weighed
    nodes = describe(
        store, {c.iri for item_id in stated for c in candidates[item_id]}, domain, everything=True
    )
    values = {
        iri: objects(own, (name for name in own if not name.startswith(INVERSE)))
        for iri, own in nodes.items()
    }
    entities = sorted(filter(is_iri, set().union(*values.values())))
    labels = dict(
        zip(entities, store.labels(entities, domain.label_predicates, domain.language), strict=True)
    )
    usual = _usual_traits(facts, candidates)

    def agreement(item_id: str, candidate: Candidate) -> int:
        names = [split_qualifier(labels.get(value, value))[0] for value in values[candidate.iri]]
        names += [candidate.kind, SAME_KIND.get(candidate.kind, "")]
        return len(stated[item_id].intersection(map(ENGLISH.fold_name, names)) - {""})

    for item_id in stated:
        agreed = {c: agreement(item_id, c) for c in candidates[item_id]}
        # A node that credits hardly anybody may be the same work under an older name.
        needed = MIN_COLLEAGUES if any(len(c.people) >= MIN_COLLEAGUES for c in agreed) else 0
        unconfirmed = {
            c for c in agreed if any(agreed.values()) and not agreed[c] and len(c.people) >= needed
        }
        odd = {c for traits in usual[item_id] for c in _unlike(candidates[item_id], traits)}
        weighed[item_id] = [
            replace(c, fit=c.fit * UNCONFIRMED ** ((c in unconfirmed) + (c in odd))) for c in agreed
        ]
    return weighed


def _usual_traits(
    facts: pa.Table, candidates: Mapping[str, list[Candidate]]
) -> dict[str, list[Counter[str]]]:
    """For each item's value in a column such as `format`: the traits of that value's items without namesakes."""
    columns = facts.group_by("relation").aggregate([("value", "count_distinct")])
    few = columns.filter(pc.field("value_count_distinct") <= MAX_KINDS)["relation"].unique()
    by_value: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    by_item = defaultdict(list)
    for row in facts.filter(pc.field("relation").isin(few)).to_pylist():
        traits, found = by_value[row["relation"], row["value"]], candidates[row["item_id"]]
        traits.update(found[0].traits if len(found) == 1 else ())
        by_item[row["item_id"]].append(traits)
    return by_item


def _unlike(namesakes: list[Candidate], usual: Counter[str]) -> list[Candidate]:
    """Those with more traits than another that such items hardly ever have, as a book has no director."""
    peers = max(usual.values(), default=0)
    strange = {c: sum(usual[trait] < RARE_TRAIT * peers for trait in c.traits) for c in namesakes}
    return [c for c in namesakes if strange[c] > min(strange.values())] if peers >= MIN_PEERS else []


def require_enough_links(
    catalogue: pa.Table,
    known: Collection[str],
    search: Search,
    store: TripleStore,
    domain: Domain,
    min_share: float,
) -> None:
    """`known` are the items that have an entity or facts."""
    if len(known) >= min_share * len(catalogue):
        return
    missing = [item for item in catalogue.to_pylist() if item["item_id"] not in known]
    missing = missing[:: -(-len(missing) // SAMPLE)]
    examples = ", ".join(repr(item["title"]) for item in missing[:EXAMPLES])
    raise InputError(
        f"Only {len(known):,} of the catalogue's {len(catalogue):,} items are linked to the graph, too few to "
        f"train on. Not linked: {examples}. {_cause(missing, search, store, domain)} "
        "To go on regardless, lower link_entities.min_linked in params.yaml."
    )


def _cause(missing: list[dict[str, str]], search: Search, store: TripleStore, domain: Domain) -> str:
    misdated = [
        (item, node) for item in missing for node in search.candidates[item["item_id"]][:1] if node.years
    ]
    if 2 * len(misdated) >= len(missing):
        item, node = misdated[0]
        return (
            f"The years differ: {item['title']!r} is of {item['year']} in the catalogue and {min(node.years)} in "
            "the graph. Correct the catalogue's years, or empty them."
        )
    rejected = [iri for item in missing for iri in search.named[item["item_id"]][:1]]
    if 2 * len(rejected) >= len(missing):
        return (
            f"The graph has these names, such as {short_iri(rejected[0])}, but not as the kind of thing that the "
            "domain file describes. Empty that file to have the kinds found from the graph, or correct its `items`."
        )
    matches, _ = survey(store, set(keys_of(item["title"] for item in missing).values()) - {""})
    places = Counter((match.predicate, match.language) for match in matches if match.predicate)
    for (predicate, language), count in places.most_common(1):
        if 2 * count >= len(missing):
            return (
                f"The graph has these titles under {short_iri(predicate)}. Empty the domain file, or set "
                f'`label_predicates: ["{short_iri(predicate)}"]` and `language: {language or domain.language}` in it.'
            )
    return _how_names_differ([item["title"] for item in missing], store, domain)


def _how_names_differ(titles: list[str], store: TripleStore, domain: Domain) -> str:
    first = next((batch for part in store.parts for batch in pq.ParquetFile(part).iter_batches()), None)
    if first is None:
        return "There is no graph and there are no facts. Add either, or give the catalogue columns such as genre."
    labels = first.filter(pc.field("predicate").isin(domain.label_predicates))["object"].to_pylist()
    names = labels or list(map(iri_label, first["subject"].unique().to_pylist()))
    titles = titles[: 4 * EXAMPLES]
    near = [
        (title, found[0])
        for title in titles
        if (found := extractOne(title, names, scorer=WRatio, score_cutoff=90))
    ]
    if 2 * len(near) >= len(titles):
        title, name = near[0]
        return (
            f"The graph spells them otherwise: {name!r} for {title!r}. Spell them alike, or write overrides."
        )
    return (
        f"The graph's names are such as {', '.join(map(repr, names[:EXAMPLES]))}, so it is about other things, in "
        "another language, or lacks its labels. Add a graph or facts about these items, or the graph's labels."
    )
