"""Describes a Parquet table by its content, whichever writer or row groups stored it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.release.manifest import Column, Table


def describe_table(path: Path) -> Table:
    streams: defaultdict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(batch_size=2**15):
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                for stream, data in _byte_streams(name, column):
                    streams[stream].update(data)
        columns = [_column(field) for field in file.schema_arrow]
        rows = file.metadata.num_rows
    parts = [f"{column.name} {column.type}" for column in columns]
    parts += [f"{name} {stream.hexdigest()}" for name, stream in sorted(streams.items())]
    return Table(
        rows=rows, content_sha256=hashlib.sha256("\n".join(parts).encode()).hexdigest(), columns=columns
    )


def _column(field: pa.Field) -> Column:
    description = (field.metadata or {}).get(b"description", b"").decode()
    return Column(name=field.name, type=_type_name(field.type), description=description)


def _type_name(kind: pa.DataType) -> str:
    return (
        f"list<{_type_name(kind.value_type)}>"
        if pa.types.is_nested(kind)
        else str(kind).removeprefix("large_")
    )


def _byte_streams(name: str, values: pa.Array) -> Iterator[tuple[str, bytes]]:
    """Nulls, lengths and values as separate streams, so that batch boundaries leave no trace."""
    yield f"{name} nulls", _number_bytes(values.is_null())
    values = values.drop_null()
    if pa.types.is_nested(values.type):
        yield f"{name} lengths", _number_bytes(pc.list_value_length(values).cast(pa.int64()))
        yield from _byte_streams(f"{name}[]", values.flatten())
    elif _type_name(values.type) == "string":
        yield f"{name} lengths", _number_bytes(pc.binary_length(values).cast(pa.int64()))
        as_one_list = pa.ListArray.from_arrays([0, len(values)], values.cast(pa.binary()))
        yield f"{name} values", pc.binary_join(as_one_list, b"")[0].as_py()
    else:
        yield f"{name} values", _number_bytes(values)


def _number_bytes(values: pa.Array) -> bytes:
    return values.to_numpy(zero_copy_only=False).tobytes()
