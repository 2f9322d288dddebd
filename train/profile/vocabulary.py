"""Token ids. Frequent words have their own, and the rest are spelt in characters."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

MARKS = ("<pad>", "<unknown>", "<start>", "<end>", "<withhold>", "<no post>")
PAD, UNKNOWN, START, END, WITHHOLD, NO_POST = range(len(MARKS))
WORD_SHARE = 0.65  # of the vocabulary; characters fill the rest


class Vocabulary:
    """Marks first, then one slot for the value of each profile key, then words and characters."""

    def __init__(self, keys: Sequence[str], words: Sequence[str]) -> None:
        self.keys, self.words = list(keys), list(words)
        self.first_word = len(MARKS) + len(keys)
        self.ids = {word: number for number, word in enumerate(words, self.first_word)}

    @classmethod
    def build(cls, keys: Sequence[str], counts: Mapping[str, int], size: int) -> Vocabulary:
        words = _most_frequent({word: n for word, n in counts.items() if n > 1}, int(size * WORD_SHARE))
        kept = set(words)
        characters: Counter[str] = Counter()
        for word, count in counts.items():
            for character in set(word) - kept:
                characters[character] += count
        return cls(keys, words + _most_frequent(characters, size - len(words)))

    def __len__(self) -> int:
        return self.first_word + len(self.words)

    def slot(self, key: str) -> int:
        return len(MARKS) + self.keys.index(key)

    def spell(self, word: str) -> list[int]:
        if word in self.ids:
            return [self.ids[word]]
        return [self.ids.get(character, UNKNOWN) for character in word]

    def encode(self, words: Iterable[str]) -> list[int]:
        return [number for word in words for number in self.spell(word)]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.words[number - self.first_word] for number in ids]


def pad(rows: Sequence[Sequence[int]]) -> Tensor:
    """[rows, longest], filled up with PAD."""
    padded = np.full((len(rows), max(map(len, rows), default=0)), PAD)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)


def _most_frequent(counts: Mapping[str, int], limit: int) -> list[str]:
    return sorted(counts, key=lambda token: (-counts[token], token))[:limit]
