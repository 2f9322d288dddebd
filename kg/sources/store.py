"""The imported graph: Parquet parts of triples, searched without loading them whole."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import dask
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.tables import described_schema, rows_table

TRIPLES = described_schema(
    ("subject", pa.string(), "Normalised IRI."),
    ("predicate", pa.string(), "Normalised IRI."),
    ("object", pa.string(), "Normalised IRI, or a literal's text."),
    ("literal", pa.bool_(), "Whether the object is a literal."),
    ("language", pa.string(), "A literal's language tag in lower case, if it has one."),
)
PARTS_FOLDER = "triples"

Triple = tuple[str, str, str, bool, str | None]

# Each task hashes the wanted IRIs anew. With a task for every part, a search would cost parts × IRIs.
_SEARCH_TASKS = 16


def in_language(tag: str) -> pc.Expression:
    """Rows with no language, or with this one. As in SPARQL's LANGMATCHES, `en` takes in `en-GB`."""
    language, tag = pc.field("language"), tag.lower()
    return language.is_null() | (language == tag) | pc.starts_with(language, f"{tag}-")


def triples_table(rows: Iterable[Triple]) -> pa.Table:
    return rows_table(rows, TRIPLES)


def sorted_table(rows: set[Triple]) -> pa.Table:
    return triples_table(rows).sort_by([(name, "ascending") for name in TRIPLES.names])


def parts_writer(path: Path) -> pq.ParquetWriter:
    path.parent.mkdir(parents=True, exist_ok=True)
    return pq.ParquetWriter(
        path,
        TRIPLES,
        compression="snappy",
        use_dictionary=["subject", "predicate", "language"],
        write_statistics=False,
    )


def write_triples(table: pa.Table, path: Path) -> None:
    with parts_writer(path) as writer:
        writer.write_table(table, row_group_size=65_536)


class TripleStore:
    """The folder that `import-graph` writes. A triple that the sources repeat is stored repeatedly."""

    def __init__(self, folder: Path) -> None:
        self.parts = sorted((folder / PARTS_FOLDER).resolve().glob("*.parquet"))
        if not self.parts:
            raise InputError(f"{folder}: no imported triples here. Run `dialoom import-graph` first.")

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
        wanted = pc.scalar(True) if literal is None else pc.field("literal") == literal
        for column, values in (("predicate", predicates), ("subject", subjects), ("object", objects)):
            if values is not None:
                wanted &= pc.field(column).isin(pa.array(values, pa.string()))
        size = -(-len(self.parts) // _SEARCH_TASKS)
        search = dask.delayed(_search, pure=False)
        tasks = [
            search(self.parts[start : start + size], wanted, refine, list(columns or TRIPLES.names))
            for start in range(0, len(self.parts), size)
        ]
        return pa.concat_tables(dask.compute(*tasks))

    def without_facts(self, iris: Iterable[str]) -> list[str]:
        """Those of `iris` that are the subject of no triple."""
        wanted = set(iris)
        found = self.select(wanted, columns=["subject"])["subject"].to_pylist() if wanted else []
        return sorted(wanted.difference(found))


def _search(
    parts: list[Path], wanted: pc.Expression, refine: pc.Expression | None, columns: list[str]
) -> pa.Table:
    dataset = ds.dataset(parts, schema=TRIPLES)
    batches = dataset.to_batches(filter=wanted, use_threads=False, batch_readahead=1, fragment_readahead=1)
    found = (batch if refine is None else batch.filter(refine) for batch in batches if len(batch))
    schema = TRIPLES.empty_table().select(columns).schema
    return pa.Table.from_batches((batch.select(columns) for batch in found), schema)
