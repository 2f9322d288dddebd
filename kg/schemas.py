"""Table schemas whose columns carry the descriptions that the docs and a release's metadata show."""

from collections.abc import Iterable, Sequence

import pyarrow as pa


def described_schema(*columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    return pa.schema(pa.field(name, kind, metadata={"description": text}) for name, kind, text in columns)


def rows_table(rows: Iterable[Sequence[object]], schema: pa.Schema) -> pa.Table:
    columns = list(zip(*rows, strict=True))
    return pa.table(columns, schema=schema) if columns else schema.empty_table()
