"""What is known about each item, in readable words: its facets, year and description.

None of the adjacency's limits applies here, so an item keeps a genre that is too common to be an edge.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kg.adjacency.build import COLUMNS, allowed, find_labels, item_entities, redirected, with_backward
from kg.adjacency.graph import FACETS, ITEM_DETAILS, AdjacencySettings
from kg.iri import RELATION_NAMESPACE, WD, WDT, expand_iri, iri_label, readable, split_qualifier
from kg.numbering import numbered, ranked, row_keys, sorted_distinct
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


class _Statements(NamedTuple):
    """Triples as numbers, which are indices into the items' entities, the predicates, and `objects`."""

    entity: np.ndarray
    predicate: np.ndarray
    object: np.ndarray
    objects: pa.Array

    @classmethod
    def of(cls, triples: pa.Table, entities: pa.Array, predicates: list[str]) -> _Statements:
        objects, (numbers,) = numbered(triples["object"])
        entity = pc.index_in(triples["subject"], entities).to_numpy()
        predicate = pc.index_in(triples["predicate"], pa.array(predicates, pa.string())).to_numpy()
        return cls(entity, predicate, numbers, objects)

    def where(self, wanted: np.ndarray) -> _Statements:
        used = np.bincount(self.object[wanted], minlength=len(self.objects)) > 0
        numbers = (np.cumsum(used, dtype=np.int32) - 1)[self.object[wanted]]
        return _Statements(self.entity[wanted], self.predicate[wanted], numbers, self.objects.filter(used))


def describe_items(
    store: TripleStore, catalogue: pa.Table, item_links: pa.Table, settings: AdjacencySettings
) -> tuple[pa.Table, pa.Table]:
    """The FACETS and the ITEM_DETAILS."""
    item_ids, item_iris = item_entities(catalogue, item_links)
    entities, (entity_of,) = numbered(item_iris)
    predicates, literals, links = _about(store, entities, settings)
    relations = relation_names(store, predicates, settings.label_language or "en")
    from_table = np.array([iri.startswith(RELATION_NAMESPACE) for iri in predicates], bool)
    describes = [bool(DESCRIPTION_NAME.fullmatch(name)) or iri == _COMMENT for iri, name in relations.items()]
    dates = np.array([bool(YEAR_NAME.fullmatch(name)) for name in relations.values()], bool)

    is_text = np.array(describes, bool)[literals.predicate]
    descriptions = _descriptions(literals.where(is_text), from_table, entity_of)
    is_short = pc.binary_length(literals.objects).to_numpy() <= LONG_TEXT_BYTES
    literals = literals.where(~is_text & is_short[literals.object])

    # A table's word counts before the linker's, and that before any other date of release.
    years = pc.coalesce(
        _stated_years(catalogue, item_ids),
        _earliest_years(literals.where((dates & from_table)[literals.predicate]), entity_of),
        _stated_years(item_links, item_ids),
        _earliest_years(literals.where((dates & ~from_table)[literals.predicate]), entity_of),
    )
    names = [split_qualifier(label)[0] for label in find_labels(store, links.objects, settings)]
    facets = _facets(literals, links, pa.array(names, pa.string()), relations, item_ids, entity_of)
    return facets, pa.table([item_ids, years, descriptions], schema=ITEM_DETAILS)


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


def _about(
    store: TripleStore, entities: pa.Array, settings: AdjacencySettings
) -> tuple[list[str], _Statements, _Statements]:
    """The predicates, sorted, then the entities' literals and links. A link followed backward is turned round."""
    forward = {*allowed(store, settings), _COMMENT}.difference(USUAL_LABELS)
    backward = [expand_iri(name) for name in with_backward(store, entities, settings).backward]
    predicates = sorted({*forward, *backward})

    wanted = in_language(settings.label_language or "en") & (pc.field("subject") != pc.field("object"))
    literals = _Statements.of(
        store.select(entities, forward, None, True, COLUMNS, wanted), entities, predicates
    )
    own = _Statements.of(store.select(entities, forward, None, False, COLUMNS), entities, predicates)
    incoming = store.select(None, backward, entities, False, COLUMNS[::-1]).rename_columns(COLUMNS)
    turned = _Statements.of(incoming, entities, predicates)

    iris, (targets, sources) = ranked(redirected(store, own.objects, entities), turned.objects)
    links = _Statements(
        np.concatenate([own.entity, turned.entity]),
        np.concatenate([own.predicate, turned.predicate]),
        np.concatenate([targets[own.object], sources[turned.object]]),
        iris,
    )
    as_entity = pc.index_in(iris, entities).fill_null(-1).to_numpy()
    return predicates, literals, links.where(as_entity[links.object] != links.entity)


def _facets(
    literals: _Statements,
    links: _Statements,
    names: pa.Array,
    relations: Mapping[str, str],
    item_ids: pa.Array,
    entity_of: np.ndarray,
) -> pa.Table:
    """`names` are those of `links.objects`, which are sorted. `relations` has each predicate's name."""
    values, (name_of, text_of) = ranked(names, literals.objects)
    relation_texts, (relation_of,) = ranked(pa.array(relations.values(), pa.string()))
    entity = np.concatenate([links.entity, literals.entity])
    predicate = np.concatenate([links.predicate, literals.predicate])
    value = np.concatenate([name_of[links.object], text_of[literals.object]])
    iri = np.concatenate([links.object + 1, np.zeros_like(literals.object)])  # 0 for none

    keys = row_keys(entity, relation_of[predicate], value)
    rows = sorted_distinct(keys, iri, predicate)
    # An author given as text also becomes an entity, which stands for both and sorts after the text.
    last_of_key = rows[np.searchsorted(keys[rows], keys[rows], "right") - 1]
    rows = rows[(iri[rows] > 0) | (iri[last_of_key] == 0)]

    # Two items may share an entity, and each gets its rows.
    offsets = np.searchsorted(entity[rows], np.arange(len(item_ids) + 1))
    of_items = pa.LargeListArray.from_arrays(offsets, rows).take(entity_of)
    rows = of_items.flatten().to_numpy()
    columns = [
        item_ids.take(pc.list_parent_indices(of_items)),
        relation_texts.take(relation_of[predicate[rows]]),
        values.take(value[rows]),
        links.objects.take(pa.array(iri[rows] - 1, mask=iri[rows] == 0)),
        pa.array(list(relations), pa.string()).take(predicate[rows]),
    ]
    return pa.table(columns, schema=FACETS)


def _descriptions(texts: _Statements, from_table: np.ndarray, entity_of: np.ndarray) -> pa.Array:
    """For each item a table's text, else the graph's. Of several, the longest."""
    ordered, (ranks,) = ranked(texts.objects)
    lengths = pc.utf8_length(texts.objects).to_numpy()
    best_first = row_keys(from_table[texts.predicate], lengths[texts.object], ranks[texts.object]).argsort()[
        ::-1
    ]
    chosen = pc.index_in(entity_of, pa.array(texts.entity[best_first]))
    return ordered.take(pa.array(ranks[texts.object[best_first]]).take(chosen))


def _stated_years(table: pa.Table, item_ids: pa.Array) -> pa.Array:
    if "year" not in table.column_names:
        return pa.nulls(len(item_ids), pa.int32())
    return table["year"].cast(pa.int32()).take(pc.index_in(item_ids, table["item_id"])).combine_chunks()


def _earliest_years(dates: _Statements, entity_of: np.ndarray) -> pa.Array:
    found = map(_YEAR.search, dates.objects.to_pylist())
    years = pa.array([year and int(year[0]) for year in found], pa.int32()).take(dates.object)
    earliest_first = pc.sort_indices(years)
    return years.take(earliest_first).take(
        pc.index_in(entity_of, pa.array(dates.entity).take(earliest_first))
    )
