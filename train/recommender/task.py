"""Teaches a network to name the next turn's items."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from train.cross_entropy import cross_entropies
from train.recommender.catalogue import Catalogue
from train.recommender.contexts import Examples
from train.recommender.network import Network

FEWEST_STEPS = 40
"""Batches shrink until an epoch has this many steps, or a small corpus would hardly train."""


@dataclass
class RankingTask:
    """Cross-entropy over all items. With `mask_named`, those that the context names are out of the running."""

    network: Network
    catalogue: Catalogue
    train: Examples
    valid: Examples
    batch_size: int
    mask_named: bool

    @property
    def steps_per_epoch(self) -> int:
        return min(len(self.train), max(FEWEST_STEPS, math.ceil(len(self.train) / self.batch_size)))

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        # Whole dialogs are shuffled, so that a batch embeds each of their turns once.
        places = rng.permutation(self.train.dialogs.max() + 1)[self.train.dialogs]
        yield from np.array_split(places.argsort(kind="stable"), self.steps_per_epoch)

    def loss(self, batch: np.ndarray) -> Tensor:
        examples = self.train.take(batch)
        logits, targets = self._logits(examples), examples.targets
        rows, columns = (
            torch.from_numpy(array).to(logits.device) for array in (targets.rows, targets.values)
        )
        return cross_entropies(logits, rows, columns).mean()

    def validate(self) -> dict[str, float]:
        if not len(self.valid):
            return {}
        losses, hits = [], []
        for examples in self.valid.batches():
            log_probs, targets = self._logits(examples).log_softmax(1), examples.targets
            of_targets = log_probs[targets.rows, targets.values]
            losses.append(-of_targets)
            hits.append(of_targets >= log_probs.topk(min(50, len(self.catalogue))).values[targets.rows, -1])
        return {
            "valid_loss": torch.cat(losses).mean().item(),
            "valid_recall@50": torch.cat(hits).float().mean().item(),
        }

    def _logits(self, examples: Examples) -> Tensor:
        logits = self.network(examples.contexts)
        if self.mask_named:
            # A masked item's gradient is zero anyway, so autograd need not copy the logits.
            with torch.no_grad():
                logits[examples.contexts.named(self.catalogue).coords] = -torch.inf
        return logits
