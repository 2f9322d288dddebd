"""Parquet with post and response columns, or a column of dialogs."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from corpus.pairs.columns import find_columns
from corpus.pairs.records import RawPair, record_pairs
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile

_SPEAKER_COLUMNS = ("uid", "profile", "golden_response", "responder_profile")


def read_parquet(file: InputFile) -> Iterator[RawPair]:
    with file.open_bytes() as stream:
        try:
            # The index of a Parquet file is at its end, so a packed one has to be unpacked first.
            parquet = pq.ParquetFile(stream if stream.seekable() else pa.BufferReader(stream.read()))
            batches = parquet.iter_batches(10_000, columns=_columns(file, parquet.schema_arrow.names))
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield from record_pairs(number, row)
        except pa.ArrowInvalid:
            raise InputError(f"{file}: not a whole Parquet file. Write or download it again.") from None


def _columns(file: InputFile, names: list[str]) -> list[str]:
    found = find_columns(names)
    if not ({"post", "response"} <= found.keys() or "dialog" in found):
        raise InputError(f"{file}: its columns are {', '.join(names)}. Name two of them post and response.")
    return [names[at] for at in found.values()] + [name for name in names if name in _SPEAKER_COLUMNS]
