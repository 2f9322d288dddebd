"""Facts about items, from the catalogue's extra columns and from tables keyed by item id.

Cells are kept as they were read. They become facts once the columns' kinds are known, and triples once the items
are linked, since only then can "Chris Evans" be told from his namesakes in the graph.
"""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched, chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.formats import Format
from dialoom.core.records import Records, parse_id
from dialoom.core.tables import described_schema, rows_table
from kg.iri import (
    DBO,
    DBR,
    ITEM_NAMESPACE,
    NAME_NAMESPACE,
    RDFS_LABEL,
    SAME_AS,
    item_iri,
    name_iri,
    relation_iri,
    resource_iri,
    split_qualifier,
)
from kg.numbering import Texts, numbered, ranked, sorted_distinct
from kg.sources.cells import BATCH_ROWS, entity_iri, facts_of, is_iri, values_of
from kg.sources.settings import GraphSettings
from kg.sources.store import CELLS_FILE, TRIPLES, TripleStore, require_same_catalogue
from kg.sources.tables import recogniser_of

CELLS = described_schema(
    ("item_id", pa.string(), "The catalogue item."),
    ("column", pa.string(), "The column's header."),
    ("value", pa.string(), "The cell, or one member of a JSON list."),
)
_THINGS = (
    "movie",
    "film",
    "show",
    "anime",
    "book",
    "game",
    "app",
    "song",
    "track",
    "album",
    "recipe",
    "product",
)
_ID = {"item_id": ("id", "item", "sku", "编号", *(f"{thing}_id" for thing in _THINGS))}
_ONE_FACT = _ID | {
    "relation": ("predicate", "property", "attribute", "关系", "属性"),
    "value": ("值", "属性值"),
}
_KINDS = b"fact_columns"

type Cell = tuple[str, str, str]


def _cells(records: Records) -> Iterator[Cell]:
    is_long = records.header(_ONE_FACT, list(_ONE_FACT)) is not None
    names = _ONE_FACT if is_long else _ID
    for place, row in records.select(names, list(names), others=not is_long):
        item = parse_id(row.pop("item_id"), records.where(place), "item id")
        for column, cell in [(str(row["relation"]), row["value"])] if is_long else row.items():
            for value in values_of(cell):
                yield item, column.strip(), value


def read_cells(files: Iterable[InputFile], settings: GraphSettings) -> tuple[pa.Table, list[str]]:
    """The CELLS of tables with a column for each relation, or with the columns item_id, relation and value.

    With them come the place and the fault of each row that was left out.
    """
    recogniser = recogniser_of([Format.of_columns("facts", _ID, list(_ID), _cells)], settings)
    sources = [source for file in files if not file.is_note for source in recogniser.sources(file)]
    batches = batched(chain.from_iterable(source.read() for source in sources), BATCH_ROWS, strict=False)
    cells = pa.concat_tables([CELLS.empty_table(), *(rows_table(batch, CELLS) for batch in batches)])
    return cells, [loss for source in sources for loss in source.records.losses()]


def write_cells(cells: pa.Table, settings: GraphSettings, folder: Path) -> None:
    """The kinds that the user gave to columns go with the cells, as they hold for the catalogue's too."""
    kinds = json.dumps(settings.fact_columns, sort_keys=True)
    pq.write_table(cells.replace_schema_metadata({_KINDS: kinds}), folder / CELLS_FILE, compression="zstd")


def open_graph(graph: Path, dialogs: Path) -> TripleStore:
    """The imported graph, with the facts of the tables and of the catalogue. The catalogue's need no `graph`."""
    tables = _stored_cells(graph)
    cells = with_catalogue(tables, dialogs)
    store = TripleStore(graph if graph.exists() or not len(cells) else None)
    require_same_catalogue(graph, pq.read_table(dialogs / "catalogue.parquet"))
    store.facts = facts_of(cells, json.loads((tables.schema.metadata or {}).get(_KINDS, "{}")))
    return store


def with_catalogue(cells: pa.Table, dialogs: Path) -> pa.Table:
    """Those of the cells that are about the catalogue's items, and its own. Without a catalogue, all."""
    if len(cells) and (dialogs / "catalogue.parquet").exists():
        item_ids = pq.read_table(dialogs / "catalogue.parquet")["item_id"]
        first, cells = cells["item_id"][0].as_py(), cells.filter(pc.is_in(cells["item_id"], item_ids))
        if not len(cells):
            raise InputError(
                f"The facts are about items such as {first!r:.40}, but the catalogue's ids are like "
                f"{item_ids[0].as_py()!r:.40}. Key the table of facts by the catalogue's ids."
            )
    return pa.concat_tables([_stored_cells(dialogs).cast(CELLS), cells.cast(CELLS)])


def _stored_cells(folder: Path) -> pa.Table:
    return pq.read_table(folder / CELLS_FILE) if (folder / CELLS_FILE).exists() else CELLS.empty_table()


def stated_links(store: TripleStore, catalogue: pa.Table) -> dict[str, str]:
    """The links that the graph states, as `export unicrs` does. Id and title must both be the catalogue's."""
    is_about_item = pc.starts_with(pc.field("subject"), ITEM_NAMESPACE)
    triples = store.select(None, [RDFS_LABEL, SAME_AS], refine=is_about_item).to_pylist()
    if not triples:
        return {}
    items = {item_iri(item["item_id"]): item for item in catalogue.select(["item_id", "title"]).to_pylist()}
    titled = {
        row["subject"] for row in triples if row["object"] == items.get(row["subject"], {}).get("title")
    }
    same = {row["subject"]: row["object"] for row in triples if not row["literal"]}
    return {items[iri]["item_id"]: same.get(iri, iri) for iri in sorted(titled)}


def merge_facts(store: TripleStore, iris: Mapping[str, str | None], known: Mapping[str, str]) -> pa.Table:
    """`store.facts` as TRIPLES. `iris` has each item's entity, and `known` the entities of some lower-case names.

    Any other name is the entity of that name among the item's neighbours, else among any item's, else anywhere
    in the graph, else a new one.
    """
    if not len(store.facts):
        return TRIPLES.empty_table()
    is_literal = store.facts["literal"].to_numpy()
    item_ids, (item_of,) = numbered(store.facts["item_id"])
    own = pa.array([iris.get(item) or item_iri(item) for item in item_ids.to_pylist()])
    items = pc.unique(pa.array(iris.values(), pa.string()).drop_null())
    subjects, (subject_of, _) = ranked(own, items)
    subject = subject_of[item_of]
    relations, (relation_of,) = numbered(store.facts["relation"])
    predicates, (predicate_of,) = ranked(pa.array(map(relation_iri, relations.to_pylist())))
    predicate = predicate_of[relation_of]

    names = store.facts["value"].filter(~is_literal)
    entities, entity = _entities(store, names, subjects, subject[~is_literal], items, known)
    objects, (entity_of, text) = ranked(entities, store.facts["value"].filter(is_literal))
    value = np.empty_like(subject)
    value[is_literal], value[~is_literal] = text, entity_of[entity]

    rows = sorted_distinct(subject, predicate, value, is_literal)
    columns = [subjects.take(subject[rows]), predicates.take(predicate[rows]), objects.take(value[rows])]
    return pa.table([*columns, is_literal[rows], pa.nulls(len(rows), pa.string())], schema=TRIPLES)


def _entities(
    store: TripleStore,
    names: Texts,
    subjects: pa.Array,
    subject: np.ndarray,
    items: pa.Array,
    known: Mapping[str, str],
) -> tuple[pa.Array, np.ndarray]:
    """Some IRIs, and for each of `names` the index of its own. `subject` says of which of `subjects` it is said."""
    spellings, (spelling,) = ranked(names)
    spelt = spellings.to_pylist()
    keys, (key_of,) = numbered(pa.array(map(_key, spelt), pa.string()))
    near, edges = _neighbours(store, items, subjects, keys)

    commonest_first = np.argsort(-np.bincount(spelling), kind="stable")
    usual = commonest_first[np.unique(key_of[commonest_first], return_index=True)[1]]
    edges = edges.sort_by([("uses", "descending"), ("near", "descending")])
    near_any = near.take(edges["near"].take(pc.index_in(np.arange(len(keys)), edges["key"])).combine_chunks())
    aliases = _looked_up(keys, known)
    is_stranger = pc.coalesce(aliases, near_any).is_null().take(key_of)
    elsewhere = _looked_up(keys, _elsewhere(store, spellings.filter(is_stranger).to_pylist(), items))
    new = pa.array((entity_iri(spelt[at]) for at in usual.tolist()), pa.string())
    of_key = pc.coalesce(aliases, near_any, elsewhere, new)

    key = key_of[spelling]
    edges = edges.filter(aliases.is_null().take(edges["key"])).sort_by([("near", "descending")])
    pairs = edges["subject"].to_numpy().astype(np.int64) * len(keys) + edges["key"].to_numpy()
    own = edges["near"].take(pc.index_in(subject.astype(np.int64) * len(keys) + key, pa.array(pairs)))
    return pa.concat_arrays([near, of_key]), pc.coalesce(own, key + len(near)).to_numpy()


def _looked_up(keys: pa.Array, iris: Mapping[str, str]) -> pa.Array:
    return pa.array(iris.values(), pa.string()).take(pc.index_in(keys, pa.array(iris.keys(), pa.string())))


def _key(name: str) -> str:
    return name if is_iri(name) else " ".join(unicodedata.normalize("NFKC", name).lower().split())


def _neighbours(
    store: TripleStore, items: pa.Array, subjects: pa.Array, keys: pa.Array
) -> tuple[pa.Array, pa.Table]:
    """The entities that items point at, sorted, and a row for each such edge and each of `keys` that its entity bears.

    The columns `subject`, `near` and `key` are indices. `uses` is how many items point at the entity.
    """
    # A category or a class is named like a genre, but is another thing. So is a film called "Drama".
    predicates = [iri for iri in store.predicates() if not re.search("(#type|/subject|/wikiPage.*)$", iri)]
    links = store.select(items, predicates, literal=False, columns=["subject", "object"])
    links = links.filter(pc.invert(pc.is_in(links["object"], items)))
    near, (tail,) = ranked(links["object"])
    head = pc.index_in(links["subject"], subjects).to_numpy()
    distinct = sorted_distinct(head, tail)
    head, tail = head[distinct], tail[distinct]
    edges = pa.table({"subject": head, "near": tail, "uses": np.bincount(tail)[tail]})

    labels = store.labels(near.to_pylist(), [RDFS_LABEL], "en")
    others = store.select(near, [RDFS_LABEL], literal=True)
    plain = (split_qualifier(label)[0] for label in chain(labels, others["object"].to_pylist()))
    borne = pc.index_in(pa.array(map(_key, chain(labels, plain)), pa.string()), keys)
    each = np.arange(len(near), dtype=np.int32)
    bearers = np.concatenate([each, each, pc.index_in(others["subject"], near).to_numpy()])
    named = pa.table({"near": bearers, "key": borne}).drop_null().group_by(["near", "key"]).aggregate([])
    return near, edges.join(named, "near", join_type="inner", use_threads=False)


def _elsewhere(store: TripleStore, names: list[str], items: pa.Array) -> dict[str, str]:
    """The one entity, if any, that has exactly the name as its label or in its IRI, and is no item."""
    spelt = {iri: name for name in names for iri in (resource_iri(name, DBR), name_iri(name, NAME_NAMESPACE))}
    bearers = defaultdict(set)
    for side, found in (
        ("subject", store.select(spelt, columns=["subject"])),
        ("object", store.select(objects=spelt, literal=False, columns=["object"])),
    ):
        for iri in pc.unique(found[side]).to_pylist():
            bearers[spelt[iri]].add(iri)
    for row in store.select(None, [RDFS_LABEL], names, literal=True).to_pylist():
        bearers[row["object"]].add(row["subject"])
    lists = store.select({iri for iris in bearers.values() for iri in iris}, [DBO + "wikiPageDisambiguates"])
    unfit = set(items.to_pylist()) | set(lists["subject"].to_pylist())
    fitting = {name: iris - unfit for name, iris in sorted(bearers.items())}
    return {_key(name): min(iris) for name, iris in fitting.items() if len(iris) == 1}
