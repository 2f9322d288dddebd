"""Token ids, for both chatbots."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

UNKNOWN_TOKEN = "<unknown>"


class Vocabulary:
    """A token's id is its place in `tokens`, which include UNKNOWN_TOKEN.

    With `ignore_case`, words are read in any case and written as listed. With `spell_out`, a word that has no
    id is read as its characters.
    """

    def __init__(self, tokens: Sequence[str], *, ignore_case: bool = False, spell_out: bool = False) -> None:
        self.tokens, self.ignore_case, self.spell_out = list(tokens), ignore_case, spell_out
        self.ids = {token.lower() if ignore_case else token: number for number, token in enumerate(tokens)}
        self.unknown = self.ids[UNKNOWN_TOKEN]

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, words: Iterable[str]) -> list[int]:
        ids = []
        for word in map(str.lower, words) if self.ignore_case else words:
            if self.spell_out and word not in self.ids:
                ids += [self.ids.get(character, self.unknown) for character in word]
            else:
                ids.append(self.ids.get(word, self.unknown))
        return ids

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[number] for number in ids]


def most_frequent(counts: Mapping[str, int], limit: int, least: int = 1) -> list[str]:
    """Up to `limit` tokens that occur at least `least` times, commonest first. Ties go by code point."""
    common = (token for token, count in counts.items() if count >= least)
    return sorted(common, key=lambda token: (-counts[token], token))[:limit]


def pad(rows: Sequence[Sequence[int]], filler: int = 0) -> Tensor:
    """[rows, longest]"""
    padded = np.full((len(rows), max(map(len, rows), default=0)), filler)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)
