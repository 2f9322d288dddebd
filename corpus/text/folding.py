"""Maps each character to its plain form. One character gives one, so offsets hold."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from corpus.languages.chinese import LANGUAGE

if TYPE_CHECKING:
    import pyarrow as pa

INVISIBLE = 0
SPACE = ord(" ")
BREAK = ord("\n")

# Full-width forms, and circled and bold letters and digits.
_STYLED = (range(0xFF01, 0xFF5F), range(0x24B6, 0x24EA), range(0x1D400, 0x1D800))
# Raised and circled digits mean something else in 10² and ①10元, but a long run of them disguises a number.
_ORNATE_DIGIT = "²³¹⁰⁴-⁹₀-₉①-⑨⓪"
_HAS_ORNATE_DIGIT = re.compile(f"[{_ORNATE_DIGIT}]")
_NEEDS_CONTEXT = re.compile(f"[{_ORNATE_DIGIT}{LANGUAGE.folded_by_word}]")
_DISGUISED_NUMBER = re.compile(rf"[\d{_ORNATE_DIGIT}]{{7,}}")
_SPACES = (range(9, 14), range(0x2000, 0x200B), (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000))
_INVISIBLE = (
    range(0x20),
    range(0x7F, 0xA0),
    range(0x200B, 0x2010),
    range(0x202A, 0x202F),
    range(0x2060, 0x2070),
    range(0xD800, 0xF900),  # lone surrogates, and the private-use emoji of old phones
    range(0xFE00, 0xFE10),
    (0xAD, 0x20E3, 0xFEFF, 0xFFFC, 0xFFFD),
)


@cache
def fold_table(simplify: bool) -> np.ndarray:
    """Code point to folded code point. Every kind of white space gives SPACE."""
    table = np.arange(0x110000, dtype=np.uint32)
    for code in chain(*_STYLED):
        plain = unicodedata.normalize("NFKC", chr(code))
        if len(plain) == 1 and plain.isascii():
            table[code] = ord(plain)
    table[list(chain(*_INVISIBLE))] = INVISIBLE
    table[list(chain(*_SPACES))] = SPACE
    table[ord("〜")] = ord("~")
    if simplify:
        standard = LANGUAGE.standard_characters()
        table[list(standard)] = list(standard.values())
    return table


def folded(text: str) -> str:
    """One short text in simplified script and half-width forms."""
    plain = fold_table(True)[list(map(ord, _in_context(text, True)))].tolist()
    return "".join(chr(code) for code in plain if code != INVISIBLE)


def _in_context(text: str, simplify: bool) -> str:
    if _HAS_ORNATE_DIGIT.search(text):
        text = _DISGUISED_NUMBER.sub(lambda number: unicodedata.normalize("NFKC", number[0]), text)
    return LANGUAGE.fold_by_word(text) if simplify else text


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The indices of all the ranges, one after another."""
    lengths = ends - starts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


class TextBatch:
    """Many texts as one array of code points, a line each, so that an edit is one pass over all.

    `origins[i]` is where character i stood before any edit.
    """

    def __init__(self, codes: np.ndarray, origins: np.ndarray) -> None:
        self.codes = codes
        self.origins = origins

    @classmethod
    def folded(cls, texts: Sequence[str], simplify: bool) -> TextBatch:
        """The texts' own line breaks become spaces, and invisible characters go."""
        joined, table = "\n".join(texts) + "\n", fold_table(simplify)
        codes = table.take(code_points(joined))
        ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) - 1
        codes[ends] = BREAK
        places = [found.start() for found in _NEEDS_CONTEXT.finditer(joined)]
        for line in set(ends.searchsorted(places).tolist()):
            text = _in_context(texts[line], simplify)
            codes[ends[line] - len(text) : ends[line]] = table.take(code_points(text))
        return cls(codes, np.arange(len(codes), dtype=np.int32)).without(codes == INVISIBLE)

    @cached_property
    def text(self) -> str:
        return str(self.codes.data, "utf-32-le")

    @cached_property
    def _line_ends(self) -> np.ndarray:
        return np.flatnonzero(self.codes == BREAK)

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    @cached_property
    def strings(self) -> pa.StringArray:
        """The lines in Arrow, without a Python string for each."""
        import pyarrow as pa

        data = self.text.encode()
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == BREAK)
        offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
        return pa.StringArray.from_buffers(len(ends), *map(pa.py_buffer, (offsets, data.replace(b"\n", b""))))

    def line_spans(self, lines: np.ndarray) -> Iterator[tuple[int, int]]:
        """Where each of these lines starts and ends."""
        starts = np.where(lines > 0, self._line_ends[lines - 1] + 1, 0)
        return zip(starts.tolist(), self._line_ends[lines].tolist(), strict=True)

    def line_numbers(self, positions: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.searchsorted(self._line_ends, positions)

    def around(self, positions: np.ndarray, distance: int) -> np.ndarray:
        """The code points at `distance` from each position. Both ends of the batch read as a line break."""
        return self.codes.take(positions + distance, mode="wrap")

    def without(self, unwanted: np.ndarray) -> TextBatch:
        """A batch without the characters at these positions, or under this mask."""
        keep = np.ones(len(self.codes), bool)
        keep[unwanted] = False
        return self if keep.all() else TextBatch(self.codes[keep], self.origins[keep])
