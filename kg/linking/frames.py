"""Building a linker works on Polars frames. These carry the rules that are plain functions over a column."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

BATCH = 50_000  # values that are Python objects at one time

type Kind = type[pl.DataType]


def mapped(values: pl.Series, function: Callable[[Any], object], kind: Kind = pl.String) -> pl.Series:
    """`function` of each value. It is called once for each distinct one."""
    known = values.unique().to_frame("value")
    results = (
        pl.Series(list(map(function, part["value"].to_list())), dtype=kind) for part in _batches(known)
    )
    known = known.with_columns(result=pl.concat(results))
    return with_any(values.to_frame("value"), known, "value")["result"]


def expanded(
    frame: pl.DataFrame, column: str, function: Callable[[Any], Iterable[tuple[Any, ...]]], **kinds: Kind
) -> pl.DataFrame:
    """Each row once for each tuple that `function` gives for its value in `column`. `kinds` name the new columns."""
    results = []
    for part in _batches(frame.select(column).unique()):
        rows = [(at, *row) for at, value in enumerate(part[column].to_list()) for row in function(value)]
        found = rows_frame(rows, at=pl.UInt32, **kinds)
        results.append(found.select(part[column].gather(found["at"]), *kinds))
    return frame.join(pl.concat(results), column, maintain_order="left_right")


def rows_frame(rows: Iterable[Sequence[Any]], **kinds: Kind) -> pl.DataFrame:
    listed = list(rows)
    return pl.DataFrame({name: [row[at] for row in listed] for at, name in enumerate(kinds)}, kinds)


def with_any(frame: pl.DataFrame, other: pl.DataFrame, *on: str) -> pl.DataFrame:
    """A left join that keeps the order of the rows."""
    return frame.join(other, on, "left", maintain_order="left")


def among(column: str, values: Iterable[Any] | pl.Series) -> pl.Expr:
    texts = values if isinstance(values, pl.Series) else pl.Series(list(values), dtype=pl.String)
    return pl.col(column).is_in(texts.implode())


def distinct(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The first of the rows that are equal in the columns, or in all. 64-bit hashes are quicker than `unique`."""
    return frame.filter(frame.select(columns or frame.columns).hash_rows().is_first_distinct())


def as_arrow(values: pl.Series) -> pa.Array:
    return values.to_arrow().cast(pa.string())


def as_table(frame: pl.DataFrame, schema: pa.Schema) -> pa.Table:
    return frame.select(schema.names).to_arrow().cast(schema).combine_chunks()


def _batches(frame: pl.DataFrame) -> list[pl.DataFrame]:
    return list(frame.iter_slices(BATCH)) or [frame]
