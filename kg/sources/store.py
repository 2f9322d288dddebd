"""The imported graph: Parquet parts of triples, searched without loading them whole."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

import dask
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.tables import described_schema, rows_table
from kg.iri import DBR, ITEM_NAMESPACE, NAME_NAMESPACE, RELATION_NAMESPACE, expand_iri, iri_label

TRIPLES = described_schema(
    ("subject", pa.string(), "Normalised IRI."),
    ("predicate", pa.string(), "Normalised IRI."),
    ("object", pa.string(), "Normalised IRI, or a literal's text."),
    ("literal", pa.bool_(), "Whether the object is a literal."),
    ("language", pa.string(), "A literal's language tag in lower case, if it has one."),
)
# A dump repeats these. Hashing its objects too would cost more time than a third of the space is worth.
_REPEATED = ["subject", "predicate", "language"]
# The files that such tables are written to read back as TRIPLES.
ENCODED_TRIPLES = pa.schema(
    pa.field(
        field.name,
        pa.dictionary(pa.int32(), pa.string()) if field.name in _REPEATED else field.type,
        nullable=field.name == "language",
    )
    for field in TRIPLES
)
FACTS = described_schema(
    ("item_id", pa.string(), "The catalogue item."),
    ("relation", pa.string(), "The column's name."),
    ("value", pa.string(), "One value of its cell."),
    ("literal", pa.bool_(), "Whether the value is a number, date or text, and not the name of an entity."),
)
PARTS_FOLDER = "triples"
# The cells of the tables of facts, in the output of `import-graph`, and of the catalogue, in that of `import-dialogs`.
CELLS_FILE = "item_facts.parquet"
_CATALOGUE_FILE = "catalogue.sha256"

Triple = tuple[str, str, str, bool, str | None]

# Each task is sent the wanted IRIs. With a task for every part, a search would cost parts × IRIs.
_SEARCH_TASKS = 16
_SEARCH_BATCH = 65_536
# A graph of up to so many triples is read once and kept.
KEPT_TRIPLES = 500_000
_SPELT = (DBR, ITEM_NAMESPACE, NAME_NAMESPACE, RELATION_NAMESPACE)
USUAL_LABELS = [
    *map(expand_iri, ("rdfs:label", "skos:prefLabel", "schema:name", "foaf:name", "dct:title")),
    "https://schema.org/name",
]


def in_language(tag: str) -> pc.Expression:
    """Rows in this language, in none, or in all (Wikidata's `mul`). As in SPARQL, `en` takes in `en-GB`."""
    language, tag = pc.field("language"), tag.lower()
    return language.is_null() | language.isin([tag, "mul"]) | pc.starts_with(language, f"{tag}-")


def triples_table(rows: Iterable[Triple]) -> pa.Table:
    return rows_table(rows, TRIPLES)


def sorted_table(rows: set[Triple]) -> pa.Table:
    return triples_table(rows).sort_by([(name, "ascending") for name in TRIPLES.names])


def parts_writer(path: Path) -> pq.ParquetWriter:
    path.parent.mkdir(parents=True, exist_ok=True)
    return pq.ParquetWriter(
        path,
        ENCODED_TRIPLES,
        store_schema=False,
        use_dictionary=_REPEATED,
        compression="snappy",
        dictionary_pagesize_limit=2**24,
        write_batch_size=2**14,
        write_statistics=False,
    )


def write_triples(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, row_group_size=_SEARCH_BATCH)


def note_catalogue(folder: Path, catalogue: pa.Table) -> None:
    """An endpoint gives only what is around the items that it was asked about."""
    (folder / _CATALOGUE_FILE).write_text(_digest(catalogue), "utf-8")


def require_same_catalogue(folder: Path, catalogue: pa.Table) -> None:
    noted = folder / _CATALOGUE_FILE
    if noted.exists() and noted.read_text("utf-8") != _digest(catalogue):
        raise InputError(f"{folder}: was fetched for another catalogue. Run `dialoom import-graph` again.")


def _digest(catalogue: pa.Table) -> str:
    return hashlib.sha256(json.dumps(catalogue.to_pydict()).encode()).hexdigest()


class TripleStore:
    """The folder that `import-graph` writes. A triple that the sources repeat is stored repeatedly."""

    def __init__(self, folder: Path | None = None, *more_parts: Path) -> None:
        """Without a folder or other Parquet files of TRIPLES, the store is empty."""
        self.parts = sorted((folder / PARTS_FOLDER).resolve().glob("*.parquet")) if folder else []
        if folder and not self.parts and not (folder / CELLS_FILE).exists():
            raise InputError(f"{folder}: no imported triples here. Run `dialoom import-graph` first.")
        self.parts += [part.resolve() for part in more_parts]
        self.facts = FACTS.empty_table()  # about items, and not among the triples until they are merged
        self._added = TRIPLES.empty_table()
        self._added_predicates: set[str] = set()

    @cached_property
    def _part_predicates(self) -> Sequence[set[str]]:
        """A dump's files are mostly parted by predicate, so this lets a search pass most of them over."""
        return dask.compute(*map(dask.delayed(_predicates_in, pure=False), self.parts))

    @cached_property
    def _part_rows(self) -> dict[Path, int]:
        return {part: pq.read_metadata(part).num_rows for part in self.parts}

    @cached_property
    def _kept(self) -> pa.Table | None:
        if sum(self._part_rows.values()) > KEPT_TRIPLES:
            return None
        return pa.concat_tables(
            [TRIPLES.empty_table(), *_scan(self.parts, pa.Table.combine_chunks, KEPT_TRIPLES)]
        )

    def predicates(self) -> list[str]:
        return sorted(self._added_predicates.union(*self._part_predicates))

    def plus(self, triples: pa.Table) -> TripleStore:
        """A store in which `select` also finds these triples."""
        larger = copy.copy(self)
        larger._added = pa.concat_tables([self._added, triples.cast(TRIPLES)])
        larger._added_predicates = set(pc.unique(larger._added["predicate"]).to_pylist())
        return larger

    def select(
        self,
        subjects: Iterable[str] | None = None,
        predicates: Iterable[str] | None = None,
        objects: Iterable[str] | None = None,
        literal: bool | None = None,
        columns: Sequence[str] | None = None,
        refine: pc.Expression | None = None,
    ) -> pa.Table:
        """The triples that meet every condition given. `refine` is tried last, so it may be a costly one."""
        named = None if predicates is None else set(predicates)
        wanted = {
            column: pa.array(values, pa.string())
            for column, values in (("predicate", named), ("subject", subjects), ("object", objects))
            if values is not None
        }
        names = list(columns or TRIPLES.names)
        search = partial(_search, wanted=wanted, literal=literal, refine=refine, columns=names)
        found = self.scan(search, sum(map(len, wanted.values())), named)
        if len(self._added) and (named is None or named & self._added_predicates):
            found.append(search(self._added))
        return pa.concat_tables(found or [TRIPLES.empty_table().select(names)])

    def scan(
        self, search: Callable[[pa.Table], pa.Table], sought: int, predicates: set[str] | None = None
    ) -> list[pa.Table]:
        """What `search` finds in each piece of the parts, or of those that have one of the predicates.

        It hashes the `sought` values anew for each piece, so a piece has more rows than there are of them.
        """
        parts = self.parts
        if predicates is not None:
            parts = [part for part, own in zip(parts, self._part_predicates, strict=True) if predicates & own]
        if parts and self._kept is not None:
            return [search(self._kept)]
        rows = max(sought, _SEARCH_BATCH)
        count = min(_SEARCH_TASKS, sum(map(self._part_rows.__getitem__, parts)) // rows + 1)
        size = -(-len(parts) // count) or 1
        groups = [parts[start : start + size] for start in range(0, len(parts), size)]
        tasks = (dask.delayed(_scan, pure=False)(group, search, rows) for group in groups)
        return [table for tables in dask.compute(*tasks) for table in tables]

    def labels(self, iris: Sequence[str], predicates: Sequence[str], language: str) -> list[str]:
        """Each IRI's label, else the name that it spells.

        Of several labels, the one in the language wins, then the first in alphabetical order. An IRI that spells
        no name, as Wikidata's don't, also takes a label under another usual predicate or in another language.
        """
        rows = self.select(iris, predicates, literal=True, refine=in_language(language))
        rows = rows.append_column("for_all", pc.equal(rows["language"], "mul"))
        rows = rows.sort_by([(name, "ascending") for name in ("for_all", "language", "object")])
        labels = rows["object"].take(pc.index_in(pa.array(iris, pa.string()), rows["subject"])).to_pylist()
        opaque = [
            iri for iri, label in zip(iris, labels, strict=True) if not (label or iri.startswith(_SPELT))
        ]
        others = self.select(opaque, [*predicates, *USUAL_LABELS], literal=True).to_pylist() if opaque else []
        others.sort(
            key=lambda row: (row["language"] not in (language, None), row["language"] != "en", row["object"])
        )
        fallback = {row["subject"]: row["object"] for row in reversed(others)}
        return [label or fallback.get(iri) or iri_label(iri) for iri, label in zip(iris, labels, strict=True)]

    def without_facts(self, iris: Iterable[str]) -> list[str]:
        """Those of `iris` that are the subject of no triple."""
        wanted = set(iris)
        found = self.select(wanted, columns=["subject"])["subject"].to_pylist() if wanted else []
        return sorted(wanted.difference(found))


def _predicates_in(part: Path) -> set[str]:
    with pq.ParquetFile(part, read_dictionary=["predicate"]) as file:
        chunks = file.read(["predicate"], use_threads=False)["predicate"].chunks
    return set(pc.unique(pa.chunked_array([chunk.dictionary for chunk in chunks], pa.string())).to_pylist())


def _scan(parts: list[Path], search: Callable[[pa.Table], pa.Table], rows: int) -> list[pa.Table]:
    return list(map(search, _pieces(parts, rows)))


def _pieces(parts: list[Path], rows: int) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    for part in parts:
        with pq.ParquetFile(part) as file:
            for batch in file.iter_batches(_SEARCH_BATCH, use_threads=False):
                held.append(batch.cast(TRIPLES))
                if sum(map(len, held)) >= rows:
                    yield pa.Table.from_batches(held)
                    held = []
    if held:
        yield pa.Table.from_batches(held)


def _search(
    triples: pa.Table,
    wanted: Mapping[str, pa.Array],
    literal: bool | None,
    refine: pc.Expression | None,
    columns: list[str],
) -> pa.Table:
    chosen = None if literal is None else pc.equal(triples["literal"], literal)
    for column, values in wanted.items():
        if chosen is None or pc.any(chosen).as_py():
            matches = pc.is_in(triples[column], values)
            chosen = matches if chosen is None else pc.and_(chosen, matches)
    if refine is None:
        triples = triples.select(columns)
    found = triples if chosen is None else triples.filter(chosen)
    return found if refine is None else found.filter(refine).select(columns)
