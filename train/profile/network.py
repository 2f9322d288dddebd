"""The profile chatbot of Qian et al. (2018): an encoder, the profile detector and two kinds of decoder."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from corpus.vectors.table import WordVectors
from train.profile.detector import Detector, Spelling
from train.profile.layers import Decoder, Encoder, Memory
from train.profile.settings import ProfileBotSettings
from train.profile.vocabulary import END, NO_POST, PAD, START, Vocabulary, pad

Ids = Sequence[int]
RANDOM_START_SHARE = 0.4


class Anchored(NamedTuple):
    """A reply cut at the token that decoding starts from. Both halves are in reading order."""

    before: Ids
    anchor: int
    after: Ids

    @classmethod
    def at(cls, reply: Ids, position: int) -> Anchored:
        return cls(reply[:position], reply[position], reply[position + 1 :])


def continuation_log_likelihoods(
    decoder: Decoder, memory: Memory, prompts: Sequence[Ids], continuations: Sequence[Ids]
) -> Tensor:
    """[B, T] log P of each continuation's tokens and its END, after reading its prompt. 0 elsewhere."""
    rows = list(zip(prompts, continuations, strict=True))
    inputs = pad([[*prompt, *rest] for prompt, rest in rows])
    targets = pad([[*[PAD] * (len(prompt) - 1), *rest, END] for prompt, rest in rows])
    return decoder.log_likelihoods(memory, inputs.to(memory.tokens.device), targets.to(memory.tokens.device))


class BidirectionalDecoder(nn.Module):
    """P(before, after | post, anchor) = P(before, reversed | post, anchor) P(after | post, before, anchor)."""

    def __init__(self, tokens: int, settings: ProfileBotSettings) -> None:
        super().__init__()
        self.backward_half = Decoder(tokens, settings)
        self.forward_half = Decoder(tokens, settings)

    def log_likelihoods(self, memory: Memory, replies: Sequence[Anchored]) -> tuple[Tensor, Tensor]:
        """Of the tokens before the anchor, nearest first, and of those after it."""
        anchors, reversed_halves = [[r.anchor] for r in replies], [r.before[::-1] for r in replies]
        openings, endings = [[START, *r.before, r.anchor] for r in replies], [r.after for r in replies]
        return (
            continuation_log_likelihoods(self.backward_half, memory, anchors, reversed_halves),
            continuation_log_likelihoods(self.forward_half, memory, openings, endings),
        )


class ProfileNetwork(nn.Module):
    def __init__(self, vocabulary: Vocabulary, settings: ProfileBotSettings) -> None:
        super().__init__()
        self.vocabulary, self.settings = vocabulary, settings
        self.decoder = Decoder(len(vocabulary), settings)
        self.encoder = Encoder(self.decoder.embedding, settings)
        self.bidirectional = BidirectionalDecoder(len(vocabulary), settings)
        self.detector = Detector(len(vocabulary), len(vocabulary.keys), settings)

    @property
    def device(self) -> torch.device:
        return self.decoder.bias.device

    def encode(self, posts: Sequence[Ids]) -> Memory:
        """Of a long post only the end is read, since that is what a reply answers."""
        ends = [post[-self.settings.post_tokens :] or [NO_POST] for post in posts]
        return self.encoder(pad(ends).to(self.device))

    def detect(self, posts: Sequence[Sequence[str]]) -> Tensor:
        """The detector's logits for segmented posts."""
        memory = self.encode([self.vocabulary.encode(post) for post in posts])
        return self.detector(memory, Spelling.of(posts, self.vocabulary, self.device)).mean(0)

    @property
    def decoders(self) -> list[Decoder]:
        return [self.decoder, self.bidirectional.backward_half, self.bidirectional.forward_half]

    @torch.no_grad()
    def start_from_vectors(self, vectors: WordVectors) -> None:
        """Some of each embedding's random start stays, to keep near-synonyms apart."""
        rows = vectors.ids(self.vocabulary.words)
        tokens = torch.from_numpy(np.flatnonzero(rows >= 0) + self.vocabulary.first_word)
        found = torch.tensor(vectors.matrix[rows[rows >= 0], : self.settings.embedding])
        start = self.decoder.embedding.weight.clone()
        start[tokens] *= RANDOM_START_SHARE
        start[tokens, : found.shape[1]] += nn.functional.normalize(found - found.mean(0))
        for embedding in (self.detector.embedding, *(decoder.embedding for decoder in self.decoders)):
            embedding.weight.copy_(start)

    @torch.no_grad()
    def start_at_frequencies(self, reply_counts: np.ndarray) -> None:
        """The sampled softmax needs the tokens' frequencies, and they make a good first bias."""
        counts = torch.tensor(reply_counts + 1, dtype=torch.float32)
        for decoder in self.decoders:
            decoder.frequencies.copy_(counts / counts.sum())
            decoder.bias.copy_(decoder.frequencies.log())
