"""How close each word is to each key's values, by cosine."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from corpus.profiles.grammar import listed_values
from corpus.profiles.numbers import is_number
from corpus.profiles.spec import ProfileSpec
from corpus.vectors.table import WordVectors, unit_rows


class PaperCosines:
    """cos(word, v), where v is the agent's value: the key's first listed value that has a vector."""

    def __init__(self, spec: ProfileSpec, vectors: WordVectors) -> None:
        self.vectors = vectors
        self.anchors = [self._usable(key.values)[:1] for key in spec.keys.values()]

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """[words, width]: unit rows, and zeros for a word without a vector."""
        ids = self.vectors.ids(words)
        embedded = np.zeros((len(words), self.vectors.matrix.shape[1]), np.float32)
        embedded[ids >= 0] = self.vectors.matrix[ids[ids >= 0]]
        return embedded

    def table(self, words: Sequence[str]) -> np.ndarray:
        """[words, keys]: the cosine with the key's nearest anchor; NaN where either side has no vector."""
        embedded = self.embed(words).astype(np.float64)
        table = np.full((len(words), len(self.anchors)), np.nan)
        for column, anchors in enumerate(self.anchors):
            if len(anchors):
                table[:, column] = (embedded @ anchors.T).max(axis=1)
        table[~embedded.any(axis=1)] = np.nan
        # Rounding keeps the last bits of one BLAS or another out of the labels.
        return table.round(4).astype(np.float32)

    def _usable(self, values: Sequence[str]) -> np.ndarray:
        embedded = self.embed(values)
        return embedded[embedded.any(axis=1)].astype(np.float64)


class GuidedCosines(PaperCosines):
    """The cosine with the nearest of all the key's values, for any number and for unseen words too."""

    def __init__(self, spec: ProfileSpec, vectors: WordVectors) -> None:
        self.vectors = vectors
        numbers = np.array([is_number(word) for word in vectors.words], bool)
        self.number = vectors.matrix[numbers].sum(axis=0)
        code_points = _characters(vectors.words)
        self.alphabet = np.unique(code_points.indices)
        self.characters = unit_rows(code_points[:, self.alphabet].T @ vectors.matrix)
        self.values = [listed_values(key) for key in spec.keys.values()]
        # A vector made from characters is rough, and as an anchor would draw in words that only share one.
        exact = [
            [word for word in words if word in vectors.index or is_number(word)] for words in self.values
        ]
        self.anchors = [self._usable(known or words) for known, words in zip(exact, self.values, strict=True)]

    def table(self, words: Sequence[str]) -> np.ndarray:
        """A listed value has cosine 1 with itself, whatever its vector would be."""
        table = super().table(words)
        rows = {word: row for row, word in enumerate(words)}
        for column, values in enumerate(self.values):
            table[[rows[value] for value in values if value in rows], column] = 1
        return table

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """All numbers share one vector. An unseen word is the sum of its characters, each the mean of its words."""
        embedded = super().embed(words)
        unseen = np.flatnonzero(~embedded.any(axis=1)).tolist()
        embedded[unseen] = _characters([words[row] for row in unseen])[:, self.alphabet] @ self.characters
        embedded[np.array([is_number(word) for word in words], bool)] = self.number
        return unit_rows(embedded)


def _characters(words: Sequence[str]) -> sparse.csr_array:
    """[words, code points]: which characters each word holds."""
    points = np.frombuffer("".join(words).encode("utf-32-le"), np.int32)
    starts = np.cumsum([0, *map(len, words)])
    return sparse.csr_array((np.ones(len(points), np.float32), points, starts), shape=(len(words), 0x110000))
