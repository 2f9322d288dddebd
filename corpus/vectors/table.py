"""Word vectors as a table on disk and a matrix in memory."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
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


Rating = tuple[str, str, float]
_ROW = re.compile(r'"?([^\s,;"|]+)[\s,;"|]+([^\s,;"|]+)[\s,;"|]+(-?[0-9]+(?:[.,][0-9]+)?)[\s,;"|]*')


def read_ratings(file: InputFile) -> list[Rating]:
    """Lines of word, word and rating. Lines above the first of them are a title or header."""
    ratings = []
    for number, line in enumerate(file.lines(), 1):
        if row := _ROW.fullmatch(line.strip()):
            ratings.append((row[1], row[2], float(row[3].replace(",", "."))))
        elif ratings and line.strip(" \t,;"):
            raise InputError(
                f"{file}, line {number}: expected two words and a number. Fix or remove the line."
            )
    if not ratings:
        raise InputError(f"{file}: no ratings here. Write two words and a number on each line.")
    return ratings


def correlate(vectors: WordVectors, ratings: list[Rating]) -> dict[str, float | None]:
    """Spearman's rho over the pairs whose words both have a vector; None if it is undefined."""
    first, second, rated = zip(*ratings, strict=True)
    left, right = vectors.ids(first), vectors.ids(second)
    known = (left >= 0) & (right >= 0)
    cosines = (vectors.matrix[left[known]] * vectors.matrix[right[known]]).sum(axis=1)
    rho = math.nan
    if len(set(cosines)) > 1 and len(set(np.array(rated)[known])) > 1:
        from scipy.stats import spearmanr

        rho = float(spearmanr(cosines, np.array(rated)[known]).statistic)
    return {
        "spearman": None if math.isnan(rho) else round(rho, 4),
        "pairs": len(rated),
        "covered": int(known.sum()),
    }
