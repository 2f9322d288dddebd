"""Facts about items, from the catalogue's extra columns and from tables keyed by item id.

Cells are kept as they were read. They become facts once the columns' kinds are known, and triples once the items
are linked, since only then can "Chris Evans" be told from his namesakes in the graph.
"""

import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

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
    NAME_NAMESPACE,
    RDFS_LABEL,
    SAME_AS,
    item_iri,
    name_iri,
    relation_iri,
    resource_iri,
    split_qualifier,
)
from kg.sources.cells import entity_iri, facts_of, is_iri, values_of
from kg.sources.settings import GraphSettings
from kg.sources.store import CELLS_FILE, Triple, TripleStore, require_same_catalogue, sorted_table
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
            yield from ((item, column.strip(), value) for value in values_of(cell))


def read_cells(files: Iterable[InputFile], settings: GraphSettings) -> tuple[pa.Table, list[str]]:
    """The CELLS of tables with a column for each relation, or with the columns item_id, relation and value.

    With them come the place and the fault of each row that was left out.
    """
    recogniser = recogniser_of([Format.of_columns("facts", _ID, list(_ID), _cells)], settings)
    sources = [source for file in files if not file.is_note for source in recogniser.sources(file)]
    cells = rows_table((cell for source in sources for cell in source.read()), CELLS)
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
    items = {item_iri(item["item_id"]): item for item in catalogue.to_pylist()}
    triples = store.select(items, [RDFS_LABEL, SAME_AS]).to_pylist()
    titled = {row["subject"] for row in triples if row["object"] == items[row["subject"]]["title"]}
    same = {row["subject"]: row["object"] for row in triples if not row["literal"]}
    return {items[iri]["item_id"]: same.get(iri, iri) for iri in sorted(titled)}


def merge_facts(store: TripleStore, iris: Mapping[str, str | None], known: Mapping[str, str]) -> pa.Table:
    """`store.facts` as TRIPLES. `iris` has each item's entity, and `known` the entities of some lower-case names.

    Any other name is the entity of that name among the item's neighbours, else among any item's, else anywhere
    in the graph, else a new one.
    """
    facts = list(zip(*store.facts.to_pydict().values(), strict=True))
    if not facts:
        return sorted_table(set())
    spellings = Counter(value for _, _, value, is_literal in facts if not is_literal)
    keys = {name: _key(name) for name in spellings}
    near_each, near_any = _neighbours(store, {iri for iri in iris.values() if iri})
    strangers = [name for name, key in keys.items() if key not in near_any and key not in known]
    entities = _elsewhere(store, strangers, {iri for iri in iris.values() if iri}) | near_any
    for name in sorted(spellings, key=lambda name: (-spellings[name], name)):
        entities.setdefault(keys[name], entity_iri(name))

    predicates = {name: relation_iri(name) for name in pc.unique(store.facts["relation"]).to_pylist()}
    triples: set[Triple] = set()
    for item, relation, value, is_literal in facts:
        subject = iris.get(item) or item_iri(item)
        if not is_literal:
            key = keys[value]
            value = known.get(key) or near_each.get((subject, key)) or entities[key]
        triples.add((subject, predicates[relation], value, is_literal, None))
    return sorted_table(triples)


def _key(name: str) -> str:
    return name if is_iri(name) else " ".join(unicodedata.normalize("NFKC", name).lower().split())


def _neighbours(store: TripleStore, items: set[str]) -> tuple[dict[tuple[str, str], str], dict[str, str]]:
    """By name, the entities that each item points at, and the commonest of those that any item does."""
    links = store.select(items, literal=False, columns=["subject", "predicate", "object"])
    # A category or a class is named like a genre, but is another thing. So is a film called "Drama".
    links = links.filter(~pc.match_substring_regex(pc.field("predicate"), "(#type|/subject|/wikiPage.*)$"))
    edges = sorted(set(zip(links["subject"].to_pylist(), links["object"].to_pylist(), strict=True)))
    uses = Counter(iri for _, iri in edges)
    keys: dict[str, set[str]] = defaultdict(set)
    for iri, label in zip(uses, store.labels(list(uses), [RDFS_LABEL], "en"), strict=True):
        keys[iri].update(map(_key, (label, split_qualifier(label)[0])))
    for row in store.select(uses, [RDFS_LABEL], literal=True).to_pylist():
        keys[row["subject"]].add(_key(split_qualifier(row["object"])[0]))
    by_use = sorted(uses.keys() - items, key=lambda iri: (uses[iri], iri))
    near_each = {(item, key): iri for item, iri in edges if iri not in items for key in keys[iri]}
    return near_each, {key: iri for iri in by_use for key in keys[iri]}


def _elsewhere(store: TripleStore, names: list[str], items: set[str]) -> dict[str, str]:
    """The one entity, if any, that has exactly the name as its label or in its IRI, and is no item."""
    spelt = {iri: name for name in names for iri in (resource_iri(name, DBR), name_iri(name, NAME_NAMESPACE))}
    bearers = defaultdict(set)
    for side, found in (
        ("subject", store.select(spelt)),
        ("object", store.select(objects=spelt, literal=False)),
    ):
        for iri in pc.unique(found[side]).to_pylist():
            bearers[spelt[iri]].add(iri)
    for row in store.select(None, [RDFS_LABEL], names, literal=True).to_pylist():
        bearers[row["object"]].add(row["subject"])
    lists = store.select({iri for iris in bearers.values() for iri in iris}, [DBO + "wikiPageDisambiguates"])
    unfit = items | set(lists["subject"].to_pylist())
    fitting = {name: iris - unfit for name, iris in sorted(bearers.items())}
    return {_key(name): min(iris) for name, iris in fitting.items() if len(iris) == 1}
