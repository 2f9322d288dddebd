"""The first phase: all pairs, with the bidirectional decoder starting at a random token."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from train.profile.network import Anchored, ProfileNetwork, continuation_log_likelihoods
from train.profile.pair_stream import Pair, PairStream
from train.profile.vocabulary import START
from train.text_metrics import perplexity

# Replies learnt without their post give P(reply), against which relevance is measured when chatting.
POSTLESS_SHARE = 0.06
VALIDATION_PAIRS = 2000
SCORING_BATCH = 128
ONE_DECODER = ("seq2seq", "value_only")


class PairBatch(NamedTuple):
    pairs: list[Pair]
    anchored: list[Anchored]  # the same replies, if the batch also trains the bidirectional decoder


def drop_some_posts(pairs: list[Pair]) -> list[Pair]:
    kept = len(pairs) - int(POSTLESS_SHARE * len(pairs))
    return pairs[:kept] + [([], reply) for _, reply in pairs[kept:]]


def mean_loss(*log_likelihoods: Tensor) -> Tensor:
    """Per scored token."""
    joined = torch.cat([scores.flatten() for scores in log_likelihoods])
    return -joined.sum() / joined.count_nonzero().clamp_min(1)


@torch.no_grad()
def reply_perplexity(network: ProfileNetwork, pairs: Sequence[Pair]) -> float:
    """Of the forward decoder, per token and END, with the full softmax."""
    total = 0.0
    for start in range(0, len(pairs), SCORING_BATCH):
        posts, replies = zip(*pairs[start : start + SCORING_BATCH], strict=True)
        memory = network.encode(posts)
        total -= (
            continuation_log_likelihoods(network.decoder, memory, [[START]] * len(posts), replies)
            .sum()
            .item()
        )
    return perplexity(total, sum(len(reply) + 1 for _, reply in pairs))


def endless(stream: PairStream, size: int, rng: np.random.Generator) -> Iterator[list[Pair]]:
    return chain.from_iterable(stream.batches(size, rng) for _ in count())


class PairTask:
    def __init__(self, network: ProfileNetwork, train: PairStream, pairs: int, valid: PairStream) -> None:
        self.network, self.train, self.settings = network, train, network.settings
        self.valid = valid.sample(VALIDATION_PAIRS, self.settings.seed)
        one_pass = math.ceil(pairs / self.settings.batch_size)
        steps = min(self.settings.epochs * one_pass, self.settings.max_steps)
        # When max_steps cuts training short, all epochs are shortened alike, so the schedule still ends at zero.
        self.epochs = math.ceil(steps / one_pass)
        self.steps_per_epoch = steps // self.epochs

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterator[PairBatch]:
        batches = islice(self.train.batches(self.settings.batch_size, rng), self.steps_per_epoch)
        for step, pairs in enumerate(batches, epoch * self.steps_per_epoch):
            anchored = []
            if step % self.settings.bidirectional_every == 0 and self.settings.variant not in ONE_DECODER:
                anchored = [Anchored.at(reply, int(rng.integers(len(reply)))) for _, reply in pairs]
            yield PairBatch(drop_some_posts(pairs), anchored)

    def loss(self, batch: PairBatch) -> Tensor:
        posts, replies = zip(*batch.pairs, strict=True)
        memory = self.network.encode(posts)
        loss = mean_loss(
            continuation_log_likelihoods(self.network.decoder, memory, [[START]] * len(posts), replies)
        )
        if batch.anchored:
            loss += mean_loss(*self.network.bidirectional.log_likelihoods(memory, batch.anchored))
        return loss

    def validate(self) -> dict[str, float]:
        return {"valid_perplexity": reply_perplexity(self.network, self.valid)} if self.valid else {}
