"""Word vectors as a table on disk and a matrix in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dialoom.core.tables import described_schema

VECTORS_FILE = "vectors.parquet"
VECTORS = described_schema(
    ("word", pa.string(), "The word. The most frequent come first."),
    ("count", pa.int64(), "How often it occurs in the texts counted."),
    ("vector", pa.list_(pa.float32()), "Its vector, of length 1."),
)


@dataclass(frozen=True)
class WordVectors:
    """Row i of `matrix` (float32, [words, width]) is the unit vector of `words[i]`. No row is zero."""

    words: list[str]
    counts: np.ndarray
    matrix: np.ndarray

    FILES = (VECTORS_FILE,)

    @classmethod
    def load(cls, folder: Path) -> WordVectors:
        table = pq.ParquetFile(folder / VECTORS_FILE).read()
        matrix = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1).copy()
        return cls(table["word"].to_pylist(), table["count"].to_numpy(), matrix)

    def save(self, folder: Path) -> None:
        offsets = np.arange(len(self.words) + 1, dtype=np.int32) * self.matrix.shape[1]
        vectors = pa.ListArray.from_arrays(offsets, self.matrix.ravel())
        table = pa.table([self.words, self.counts, vectors], schema=VECTORS)
        pq.write_table(table, folder / VECTORS_FILE, compression="zstd", use_dictionary=False)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def ids(self, tokens: Iterable[str]) -> np.ndarray:
        """Each token's row, or -1 if it has no vector."""
        return np.array([self.index.get(token, -1) for token in tokens], np.int64)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """A zero row stays zero."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-20)
