"""The profile detector: does a post ask for the profile, and for which key?"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from train.profile.data import NO_POST, PAD, UNKNOWN
from train.profile.settings import ProfileBotSettings
from train.vocabulary import Vocabulary

NO_KEY = -1
# The P(z = 1) from which the profile is used. Questions in new words score lower than those trained on.
USE_PROFILE_FROM = 0.15
CHARACTERS_READ = 32
GAP = [PAD] * 2  # as far as a convolution reaches
NGRAM_BUCKETS = 2**16
NGRAM_GAIN = 4.0  # lets these sparse weights keep up with the dense ones under one learning rate
CHANNELS = 128
DROPOUT = 0.2
CHARACTER_DROPOUT = 0.06


class Embedding(nn.Embedding):
    """Rows have about unit length, which suits output weights, and are scaled up as inputs."""

    def __init__(self, tokens: int, width: int) -> None:
        super().__init__(tokens, width)
        nn.init.normal_(self.weight, std=width**-0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens) * (self.embedding_dim**0.5 / 2)


class Spelling(NamedTuple):
    """Posts by character, end to end with a gap after each, so that none is padded to the longest."""

    characters: Tensor
    words: Tensor  # the token that each character is a part of
    starts: Tensor  # [B] where each post's characters start
    ngrams: Tensor  # the hashed n-grams of all posts
    offsets: Tensor  # [B] where each post's n-grams start

    @classmethod
    def of(cls, posts: Sequence[Sequence[str]], vocabulary: Vocabulary, device: torch.device) -> Spelling:
        columns: tuple[list[int], ...] = ([], [], [], [], [])
        characters, words, starts, ngrams, offsets = columns
        for post in posts:
            starts.append(len(characters))
            offsets.append(len(ngrams))
            text = "".join(post)[-CHARACTERS_READ:]
            characters += (vocabulary.encode(text) or [NO_POST]) + GAP
            covering = [vocabulary.ids.get(word, UNKNOWN) for word in post for _ in word]
            words += (covering[-CHARACTERS_READ:] or [NO_POST]) + GAP
            ngrams += hashed_ngrams(text)
        return cls(*(torch.from_numpy(np.array(column, np.int64)).to(device) for column in columns))


def hashed_ngrams(text: str) -> list[int]:
    """Runs of one to three characters, and pairs of characters with a short gap."""
    text = f"^{text}$"
    ngrams = [text[start : start + n] for n in (1, 2, 3) for start in range(len(text) - n + 1)]
    ngrams += [f"{text[start]}_{text[start + gap]}" for gap in (2, 3, 4) for start in range(len(text) - gap)]
    return [zlib.crc32(ngram.encode(errors="replace")) % NGRAM_BUCKETS for ngram in ngrams]


class Detector(nn.Module):
    """Gives [2, B, 1 + keys] logits: that of P(z = 1 | post), then those of the keys, from each of two models.

    One reads the encoder's states and the characters, and one is linear in character n-grams. They learn
    apart and are averaged, since they err on different unseen wordings.
    """

    def __init__(self, tokens: int, keys: int, settings: ProfileBotSettings) -> None:
        super().__init__()
        self.embedding = Embedding(tokens, settings.embedding)
        self.near = nn.Linear(3 * settings.embedding, CHANNELS)
        self.far = nn.Linear(3 * CHANNELS, CHANNELS)
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(2 * CHANNELS + settings.hidden, CHANNELS),
            nn.ReLU(),
            nn.Linear(CHANNELS, 1 + keys),
        )
        self.ngrams = nn.EmbeddingBag(NGRAM_BUCKETS, 1 + keys, mode="sum")
        nn.init.zeros_(self.ngrams.weight)
        # Thin data would pull seen words away from their unseen synonyms.
        self.embedding.requires_grad_(False)

    def forward(self, encoded: Tensor, spelling: Spelling) -> Tensor:
        """`encoded` is the mean of the encoder's states."""
        present = (spelling.characters != PAD)[..., None]
        inputs = (self.embedding(spelling.characters) + self.embedding(spelling.words)) * present
        inputs = inputs * functional.dropout(torch.ones_like(inputs[:, :1]), CHARACTER_DROPOUT, self.training)
        near = self.near(_with_neighbours(inputs, 1)).relu() * present
        far = self.far(_with_neighbours(near, 2)).relu() * present
        places = torch.arange(len(near), device=near.device)
        strongest = functional.embedding_bag(
            places, torch.cat([near, far], 1).float(), spelling.starts, mode="max"
        )
        features = torch.cat([strongest, encoded], 1)
        linear = NGRAM_GAIN * self.ngrams(spelling.ngrams, spelling.offsets)
        return torch.stack([self.head(features).float(), linear])


def _with_neighbours(values: Tensor, distance: int) -> Tensor:
    """Each place beside those `distance` to its left and right: a convolution as one matrix product."""
    padded = functional.pad(values, (0, 0, distance, distance))
    return torch.cat([padded[: -2 * distance], values, padded[2 * distance :]], 1)


def detector_loss(logits: Tensor, keys: Tensor) -> Tensor:
    """The loss of z over all posts, plus that of the key over those that ask for one."""
    asks = keys != NO_KEY
    use = functional.binary_cross_entropy_with_logits(logits[:, 0], asks.float())
    which = functional.cross_entropy(logits[:, 1:], keys, ignore_index=NO_KEY, reduction="sum")
    return use + which / asks.sum().clamp_min(1)


def detected_keys(logits: Tensor) -> Tensor:
    return torch.where(logits[:, 0].sigmoid() > USE_PROFILE_FROM, logits[:, 1:].argmax(1), NO_KEY)
