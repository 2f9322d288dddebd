"""Tells in bulk which keys each text has to do with, so that Python sees few texts, and few keys for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import BytesAhoCorasick

from corpus.languages.language import either


class KeyScreen:
    """Each key has words, and perhaps an RE2 pattern. Long lists of words would make RE2 many times slower.

    One pass for `at_once` patterns rules most texts out. Patterns that are intricate do better alone.
    """

    def __init__(
        self, words: Mapping[str, Iterable[str]], patterns: Mapping[str, str], at_once: int = 8
    ) -> None:
        self.keys = list(dict.fromkeys([*words, *patterns]))
        self.patterns = [(self.keys.index(key), pattern) for key, pattern in patterns.items()]
        self.at_once = at_once
        entries = [(number, word.encode()) for number, key in enumerate(words) for word in set(words[key])]
        self.key_of_word = np.array([number for number, _ in entries], int)
        self.automaton = BytesAhoCorasick([word for _, word in entries])

    def keys_by_row(self, texts: pa.Array, rows: np.ndarray) -> dict[int, list[str]]:
        """For those of the texts at `rows` that hold any. Rows and keys keep their order."""
        found = defaultdict(list)
        if len(rows):
            texts = texts.take(rows)
            cells = [
                hits * len(self.keys) + key for hits, key in [self._words(texts), *self._patterns(texts)]
            ]
            hits, keys = np.divmod(np.unique(np.concatenate(cells)), len(self.keys))
            for row, key in zip(rows[hits].tolist(), keys.tolist(), strict=True):
                found[row].append(self.keys[key])
        return dict(found)

    def _words(self, texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """`texts` is no slice, so its buffer holds just these texts, one after another."""
        ends = np.cumsum(pc.binary_length(texts).to_numpy())
        matches = self.automaton.find_matches_as_indexes(texts.buffers()[2][: ends[-1]].to_pybytes(), True)
        words, starts, stops = np.array(matches, int).reshape(-1, 3).T
        rows = ends.searchsorted(starts, "right")
        inside = stops <= ends[rows]
        return rows[inside], self.key_of_word[words[inside]]

    def _patterns(self, texts: pa.Array) -> Iterator[tuple[np.ndarray, int]]:
        for group in batched(self.patterns, self.at_once, strict=False):
            hits = rows_with(texts, either(pattern for _, pattern in group))
            some = texts.take(hits)
            for key, pattern in group:
                yield hits[rows_with(some, pattern)] if len(group) > 1 else hits, key


def rows_with(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.flatnonzero(pc.match_substring_regex(texts, pattern))
