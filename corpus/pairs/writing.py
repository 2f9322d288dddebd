"""Step 4 of the import: gather and segment each row group, then join them into one Parquet file."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpus.pairs.reading import DETAIL_COLUMNS, read_part, write_part
from corpus.pairs.schema import PAIRS, SPLITS
from corpus.text.segmenting import segment_texts

GROUP_ROWS = 50_000


def build_group(
    selection: Path, first: int, parts: Sequence[Path], starts: np.ndarray, segmenter: str
) -> Path:
    """The output rows from `first` on. Part i holds the corpus's rows from `starts[i]` on."""
    chosen = read_part(selection).slice(first, GROUP_ROWS)
    rows = chosen["row"].to_numpy()
    by_part = np.argsort(rows)
    wanted = np.split(rows[by_part], np.searchsorted(rows[by_part], starts[1:]))
    pieces = [
        _take(part, part_rows - start)
        for part, start, part_rows in zip(parts, starts, wanted, strict=True)
        if len(part_rows)
    ]
    table = pa.concat_tables(pieces).take(np.argsort(by_part))

    columns = {name: table[name].combine_chunks() for name in table.column_names}
    columns["pair_id"] = pa.array(np.arange(first, first + len(rows)))
    columns["split"] = pa.array(SPLITS).take(chosen["split"].combine_chunks())
    for name in ("post", "response"):
        columns[name] = texts = columns[name].dictionary_encode()
        tokens = segment_texts(texts.dictionary.to_pylist(), segmenter)
        columns[f"{name}_tokens"] = pa.DictionaryArray.from_arrays(texts.indices, tokens)
    path = selection.with_name(f"group-{first}")
    write_part(pa.table(columns), path)
    return path


def join_groups(waves: Iterable[Sequence[Path]], out: Path) -> None:
    """Each wave of groups is written on a thread of its own, while `waves` makes the next."""
    few_values = ["split", *(name for name in DETAIL_COLUMNS if name != "dialog_id")]
    with (
        pq.ParquetWriter(
            out, PAIRS, compression="zstd", use_dictionary=few_values, write_statistics=["pair_id"]
        ) as writer,
        ThreadPoolExecutor(1) as thread,
    ):
        for written in [thread.submit(_append, writer, path) for wave in waves for path in wave]:
            written.result()


def _append(writer: pq.ParquetWriter, path: Path) -> None:
    group = read_part(path)
    writer.write_table(pa.table([_decoded(group[name]) for name in PAIRS.names], schema=PAIRS))
    del group  # Windows can't delete a file that is mapped
    path.unlink()


def _take(part: Path, rows: np.ndarray) -> pa.Table:
    table = read_part(part).select(["post", "response", *DETAIL_COLUMNS]).take(rows)
    return table.set_column(0, "post", _decoded(table["post"]))


def _decoded(column: pa.ChunkedArray) -> pa.Array:
    array = column.chunk(0)
    return array.dictionary_decode() if isinstance(array, pa.DictionaryArray) else array
