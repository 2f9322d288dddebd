"""The imported graph: Parquet parts of triples, searched without loading them whole."""

import copy
import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import dask
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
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
# A dump repeats its terms. The files that such tables are written to read back as TRIPLES.
_ENCODED = pa.dictionary(pa.int32(), pa.string())
ENCODED_TRIPLES = pa.schema(
    pa.field(name, pa.bool_() if name == "literal" else _ENCODED, nullable=name == "language")
    for name in TRIPLES.names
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

# Each task hashes the wanted IRIs anew. With a task for every part, a search would cost parts × IRIs.
_SEARCH_TASKS = 16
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


def parts_writer(path: Path, schema: pa.Schema = ENCODED_TRIPLES) -> pq.ParquetWriter:
    path.parent.mkdir(parents=True, exist_ok=True)
    return pq.ParquetWriter(
        path,
        schema,
        store_schema=schema is TRIPLES,
        compression="snappy",
        dictionary_pagesize_limit=2**24,
        write_batch_size=2**14,
        write_statistics=False,
    )


def write_triples(table: pa.Table, path: Path) -> None:
    with parts_writer(path, TRIPLES) as writer:
        writer.write_table(table, row_group_size=65_536)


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
        names, parts, added = list(columns or TRIPLES.names), self.parts, self._added
        if predicates is not None:
            predicates = set(predicates)
            held = zip(parts, self._part_predicates, strict=True)
            parts = [part for part, own in held if not predicates.isdisjoint(own)]
            added = added[:0] if predicates.isdisjoint(self._added_predicates) else added
        size = -(-len(parts) // _SEARCH_TASKS) or 1
        groups = [parts[start : start + size] for start in range(0, len(parts), size)]
        if not groups and not len(added):
            return added.select(names)

        wanted = pc.scalar(True) if literal is None else pc.field("literal") == literal
        for column, values in (("predicate", predicates), ("subject", subjects), ("object", objects)):
            if values is not None:
                wanted &= pc.field(column).isin(pa.array(values, pa.string()))
        found = list(
            dask.compute(
                *(dask.delayed(_search, pure=False)(group, wanted, refine, names) for group in groups)
            )
        )
        return pa.concat_tables([*found, _search(added, wanted, refine, names)] if len(added) else found)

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


def _search(
    parts: list[Path] | pa.Table, wanted: pc.Expression, refine: pc.Expression | None, columns: list[str]
) -> pa.Table:
    dataset = ds.dataset(parts, schema=TRIPLES)
    batches = dataset.to_batches(filter=wanted, use_threads=False, batch_readahead=1, fragment_readahead=1)
    found = (batch if refine is None else batch.filter(refine) for batch in batches if len(batch))
    schema = TRIPLES.empty_table().select(columns).schema
    return pa.Table.from_batches((batch.select(columns) for batch in found), schema)
