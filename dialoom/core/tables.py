"""Arrow tables with declared schemas, and the files in which stages hand them on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from dialoom.core.errors import InputError

SPLITS = ("train", "valid", "test")


def described_schema(*columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    """A schema whose columns carry the descriptions that the docs and a release's metadata show."""
    return pa.schema(pa.field(name, kind, metadata={"description": text}) for name, kind, text in columns)


def rows_table(rows: Iterable[Sequence[object]], schema: pa.Schema) -> pa.Table:
    columns = list(zip(*rows, strict=True))
    return pa.table(columns, schema=schema) if columns else schema.empty_table()


def value_counts(column: pa.Array | pa.ChunkedArray) -> Counter[str]:
    return Counter({row["values"]: row["counts"] for row in column.value_counts().to_pylist()})


def written_by(stage: str, path: Path) -> Path:
    """`path`, or an error that names the stage to run."""
    if not path.is_file():
        raise InputError(f"{path}: not found. Run `dialoom {stage}` first.")
    return path
