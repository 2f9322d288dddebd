"""Table schemas whose columns carry the descriptions that the docs and a release's metadata show."""

import pyarrow as pa


def described_schema(*columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    return pa.schema(pa.field(name, kind, metadata={"description": text}) for name, kind, text in columns)
