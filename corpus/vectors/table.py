"""Word vectors as a table and a matrix, read from word2vec files and compared with people's ratings."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.files import UNDECODED, InputFile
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


MAX_WIDTH = 10_000
MAX_WORD_BYTES = 1000
_HEADER = re.compile(r"\s*([0-9]{1,12})[ \t]+([0-9]{1,5})\s*")
_WORD_AND_NUMBER = re.compile(rb"\s*\S*[ \t][-+.0-9eE]+[ \t][-+.0-9]")
_CONTROL = re.compile(rb"[\0-\x08]")


def read_word2vec(file: InputFile, word_counts: pa.Table, max_words: int) -> tuple[WordVectors, int]:
    """The vectors kept, and how many the file has. Broken words, and zero and non-finite vectors, are left out.

    Up to `max_words` are kept: the corpus's words by falling count, then the file's first other words.
    """
    counts = dict(zip(*word_counts.slice(0, max_words).to_pydict().values(), strict=True))
    kept: dict[str, np.ndarray] = {}
    total = 0
    for word, numbers in _binary_rows(file) if _is_binary(file) else _text_rows(file):
        total += 1
        # The word2vec tool cuts a long word even inside a character, so a few are broken in a good file.
        if UNDECODED not in word and word not in kept and (word in counts or total <= max_words):
            vector = numbers if isinstance(numbers, np.ndarray) else _parse(file, word, numbers)
            if vector.any() and np.isfinite(vector).all():
                kept[word] = vector
    if not kept.keys() & counts.keys():
        raise InputError(
            f"{file}: none of its {total:,} words is in the pairs. Give vectors of Chinese words."
        )
    words = sorted(kept, key=lambda word: -counts.get(word, 0))[:max_words]
    matrix = unit_rows(np.stack([kept[word] for word in words]))
    return WordVectors(words, np.array([counts.get(word, 0) for word in words], np.int64), matrix), total


def _is_binary(file: InputFile) -> bool:
    """By content, since the word2vec tool writes either form under any name."""
    with file.open_bytes() as stream:
        header, row = stream.readline(100), stream.read(MAX_WORD_BYTES)
    headed = _HEADER.fullmatch(header.decode("ascii", "replace"))
    if _WORD_AND_NUMBER.match(row if headed else header):
        return False
    return file.suffix == ".bin" or bool(headed and _CONTROL.search(row))


def _text_rows(file: InputFile) -> Iterator[tuple[str, list[str]]]:
    promised, width, rows = None, 0, 0
    for number, line in enumerate(file.lines(keep_undecoded=True), 1):
        if not line.strip():
            continue
        if not width and (header := _HEADER.fullmatch(line)):
            promised, width = int(header[1]), int(header[2])
            continue
        line = line.replace("\t", " ").rstrip(" ")
        width = width or line.count(" ")
        word, *numbers = line.rsplit(" ", width)
        if len(numbers) != width or not width:
            raise InputError(
                f"{file}, line {number}: expected a word and {width or 'its'} numbers, split by spaces. "
                "Give a whole word2vec file."
            )
        rows += 1
        yield word, numbers
    if promised is not None and rows < promised:
        raise InputError(
            f"{file}: has {rows:,} of the {promised:,} words that it announces. Get a whole copy."
        )


def _parse(file: InputFile, word: str, numbers: list[str]) -> np.ndarray:
    try:
        return np.array(numbers, np.float32)
    except ValueError:
        raise InputError(
            f"{file}, word {word[:50]!r}: its vector holds something that is no number. Fix it."
        ) from None


def _binary_rows(file: InputFile) -> Iterator[tuple[str, np.ndarray]]:
    with file.open_bytes() as stream:
        header = _HEADER.fullmatch(stream.readline(100).decode("ascii", "replace"))
        if not header or not 0 < int(header[2]) <= MAX_WIDTH:
            raise InputError(f"{file}: not a binary word2vec file. Export the model in word2vec format.")
        size, ahead, undecodable = 4 * int(header[2]), b"", 0
        for row in range(int(header[1])):
            ahead += stream.read(MAX_WORD_BYTES + size - len(ahead))
            word, _, ahead = ahead.lstrip(b"\n").partition(b" ")
            if len(ahead) < size:
                raise InputError(f"{file}, word {row + 1}: the file is cut off or damaged. Get a whole copy.")
            text = word.decode(errors="replace").replace("\ufffd", UNDECODED)
            undecodable += UNDECODED in text
            if undecodable > 1 + int(header[1]) // 10:
                raise InputError(
                    f"{file}, word {row + 1}: the words are not UTF-8. Export the vectors as text."
                )
            yield text, np.frombuffer(ahead[:size], "<f4")
            ahead = ahead[size:]
