"""Chooses the rows that the report shows, by position alone, so that they are repeatable and not picked."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow.dataset as ds

T = TypeVar("T")


def spread(count: int, most: int) -> list[int]:
    """At most `most` positions, evenly spaced below `count`."""
    taken = min(count, most)
    return [step * count // taken for step in range(taken)]


def evenly[T](rows: Sequence[T], most: int) -> list[T]:
    return [rows[position] for position in spread(len(rows), most)]


def rows_with(path: Path, column: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    """The rows of a Parquet file whose `column` is one of `values`. The file is streamed."""
    return ds.dataset(path).to_table(filter=ds.field(column).isin(values)).to_pylist() if values else []
