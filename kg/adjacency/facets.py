"""What is known about each item, in readable words: its facets, year and description.

None of the adjacency's limits applies here, so an item keeps a genre that is too common to be an edge.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.tables import rows_table
from kg.adjacency.build import allowed, find_labels, item_entities, resolve_redirects, with_backward
from kg.adjacency.graph import FACETS, ITEM_DETAILS, AdjacencySettings
from kg.iri import RELATION_NAMESPACE, WD, WDT, expand_iri, iri_label, readable, split_qualifier
from kg.sources.cells import DESCRIPTION_NAME, LONG_TEXT_BYTES, YEAR_NAME
from kg.sources.store import USUAL_LABELS, TripleStore, in_language

# An extract of Wikidata seldom includes the labels of its properties. These are the usual ones for works.
PROPERTY_NAMES = {
    "P31": "instance of",
    "P50": "author",
    "P57": "director",
    "P58": "screenwriter",
    "P86": "composer",
    "P123": "publisher",
    "P136": "genre",
    "P161": "cast member",
    "P162": "producer",
    "P166": "award received",
    "P175": "performer",
    "P178": "developer",
    "P179": "part of the series",
    "P272": "production company",
    "P364": "original language",
    "P400": "platform",
    "P407": "language",
    "P495": "country of origin",
    "P577": "publication date",
    "P725": "voice actor",
    "P750": "distributed by",
    "P921": "main subject",
}
_COMMENT = expand_iri("rdfs:comment")
_YEAR = re.compile(r"(?<!\d)(1\d|20)\d\d(?!\d)")

type Facet = tuple[str, str, str, str]  # relation, value, IRI or "", predicate


def describe_items(
    store: TripleStore, catalogue: pa.Table, item_links: pa.Table, settings: AdjacencySettings
) -> tuple[pa.Table, pa.Table]:
    """The FACETS and the ITEM_DETAILS."""
    entities = item_entities(catalogue, item_links)
    triples = _about(store, set(entities.values()), settings)
    relations = relation_names(
        store, pc.unique(triples["predicate"]).to_pylist(), settings.label_language or "en"
    )
    linked = pc.unique(triples.filter(~pc.field("literal"))["object"]).to_pylist()
    names = dict(zip(linked, find_labels(store, linked, settings), strict=True))

    facets, texts = defaultdict(set), defaultdict(list)
    for entity, predicate, value, is_literal in zip(*triples.to_pydict().values(), strict=True):
        relation = relations[predicate]
        if not is_literal:
            facets[entity].add((relation, split_qualifier(names[value])[0], value, predicate))
        elif DESCRIPTION_NAME.fullmatch(relation) or predicate == _COMMENT:
            texts[entity].append((predicate.startswith(RELATION_NAMESPACE), len(value), value))
        elif len(value.encode()) <= LONG_TEXT_BYTES:
            facets[entity].add((relation, value, "", predicate))

    rows = [
        (item, relation, value, iri or None, predicate)
        for item, entity in entities.items()
        for relation, value, iri, predicate in sorted(_without_twins(facets[entity]))
    ]
    stated, in_graph = _years(catalogue), _years(item_links)
    details = [
        (
            item,
            stated.get(item) or _year_among(facets[entity], in_graph.get(item)),
            max(texts[entity])[-1] if texts[entity] else None,
        )
        for item, entity in entities.items()
    ]
    return rows_table(rows, FACETS), rows_table(details, ITEM_DETAILS)


def relation_names(store: TripleStore, predicates: Iterable[str], language: str = "en") -> dict[str, str]:
    """Readable names: `dbo:musicComposer` is "music composer", and `wdt:P57` has the label of `wd:P57`."""
    predicates = list(predicates)
    described = [predicate.replace(WDT, WD) for predicate in predicates]
    names = {}
    for predicate, label in zip(predicates, store.labels(described, USUAL_LABELS[:1], language), strict=True):
        if label == iri_label(predicate) and predicate.startswith(WDT):
            label = PROPERTY_NAMES.get(label, label)
        names[predicate] = readable(label)
    return names


def _about(store: TripleStore, entities: set[str], settings: AdjacencySettings) -> pa.Table:
    """Entity, predicate, object and literal. A triple that is followed backward is turned round."""
    columns = ["subject", "predicate", "object", "literal"]
    predicate = pc.field("predicate")
    wanted = (allowed(settings) | (predicate == _COMMENT)) & ~predicate.isin(USUAL_LABELS)
    own = store.select(
        entities, columns=columns, refine=wanted & in_language(settings.label_language or "en")
    )
    links = resolve_redirects(store, own.filter(~pc.field("literal")), entities)
    found = [own.filter(pc.field("literal")), links]
    if backward := [expand_iri(name) for name in with_backward(store, entities, settings).backward]:
        turned = ["object", "predicate", "subject", "literal"]
        found.append(store.select(None, backward, entities, False, turned).rename_columns(columns))
    triples = pa.concat_tables(found)
    return triples.filter(pc.field("subject") != pc.field("object"))


def _without_twins(facets: set[Facet]) -> list[Facet]:
    """An author given as text also becomes an entity, which stands for both."""
    linked = {(relation, value) for relation, value, iri, _ in facets if iri}
    return [facet for facet in facets if facet[2] or facet[:2] not in linked]


def _years(table: pa.Table) -> Mapping[str, int | None]:
    if "year" not in table.column_names:
        return {}
    return dict(zip(table["item_id"].to_pylist(), table["year"].to_pylist(), strict=True))


def _year_among(facets: Iterable[Facet], in_graph: int | None) -> int | None:
    """A table's word counts first, then the linker's, then any date of release. Of several, the earliest."""
    from_tables: list[int] = []
    others: list[int] = []
    for relation, value, iri, predicate in facets:
        year = _YEAR.search(value) if not iri and YEAR_NAME.fullmatch(relation) else None
        if year:
            (from_tables if predicate.startswith(RELATION_NAMESPACE) else others).append(int(year[0]))
    return min(from_tables, default=in_graph or min(others, default=None))
