"""Trains a recommender on a knowledge release."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dialoom.core.errors import InputError
from kg.linking.linker import Linker
from train.loop import Curve, Run, best_epoch, fit
from train.recommender.catalogue import Catalogue
from train.recommender.data import Examples, TrainingData, prepare
from train.recommender.network import FixedVectors, Network, build_network
from train.recommender.recommender import Config, Recommender, Scorer
from train.recommender.settings import RecommenderSettings
from train.recommender.signals import Memory, Signals, fit_blend
from train.saving import copy_files
from train.turns import read_dialogs

SEEDS_PER_RUN = 1000
"""Keeps the members of runs with neighbouring seeds apart."""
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
        log_probs = self._logits(examples).log_softmax(1)
        return -log_probs[examples.targets.rows, examples.targets.values].float().mean()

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


def train_recommender(
    release: Path, folder: Path, settings: RecommenderSettings, run: Run | None = None
) -> dict[str, Any]:
    """Save a model in the existing `folder`, and return counts and validation figures.

    A first network learns from the train split alone. Validation chooses its epoch count and the blend.
    The networks that are kept then train for that many epochs, on both splits if `settings.refit`.
    """
    run = run or Run()
    dialogs = [dialog for dialog in read_dialogs(release) if dialog.split != "test"]
    data = prepare(dialogs, Catalogue.load(release, settings.graph), settings, run.on_progress)
    in_train = np.array([dialog.split == "train" for dialog in dialogs], bool)[data.examples.dialogs]
    train, valid = (
        data.examples.where(in_train),
        data.examples.where(~in_train & data.examples.by_recommender),
    )
    if not len(train):
        raise InputError(
            f"{release}: no training dialog has a reply that names a catalogue item, so there is nothing to learn. "
            "Write items in the dialogs as the catalogue's titles, or as @id."
        )

    first, curve = _fit_network(data, train, valid, settings, run, "select")
    epochs, default = best_epoch(curve, maximise=False), settings.variant == "default"
    blend = {"network": 1.0}
    if default:
        blend = fit_blend(Scorer([first], _signals(data, train)).evidence, valid, settings.seed)

    refit = settings.refit and not in_train.all()
    final, networks = (data.examples, []) if refit else (train, [first])
    for member in range(len(networks), settings.members if default else 1):
        own = settings.model_copy(update={"epochs": epochs, "seed": settings.seed + SEEDS_PER_RUN * member})
        networks.append(
            _fit_network(data, final, final.take(np.arange(0)), own, run, f"member-{member + 1}")[0]
        )

    # The encoder is saved in the folder; the place that it came from is no part of the model.
    saved = settings.model_copy(update={"text_encoder": None})
    config = Config(
        settings=saved,
        members=len(networks),
        blend=blend,
        repeat_log_odds=data.repeat_log_odds,
        vocabulary=data.reader.vocabulary,
    )
    Recommender(
        folder, config, data.reader, Scorer(networks, _signals(data, final) if default else None)
    ).save()
    copy_files(release, folder, {*Catalogue.FILES, *Linker.FILES})
    return {
        "rows_in": len(data.examples) + data.only_repeats,
        "rows_out": len(final),
        "dropped": {"names_no_new_item": data.only_repeats, "held_out": len(data.examples) - len(final)},
        "epochs": epochs,
        **{name: round(value, 4) for name, value in curve[epochs - 1].items() if name.startswith("valid")},
        "blend": blend,
    }


def _fit_network(
    data: TrainingData, train: Examples, valid: Examples, settings: RecommenderSettings, run: Run, phase: str
) -> tuple[Network, Curve]:
    """A trained network on the CPU, with its entity vectors in place of the R-GCN that computed them."""
    torch.manual_seed(settings.seed)
    network = build_network(data, train, settings)
    task = RankingTask(
        network, data.catalogue, train, valid, settings.batch_size, settings.variant == "default"
    )
    curve = fit(network, task, settings, run, phase=phase, cpu_bfloat16=True)
    with torch.no_grad():
        return Network(FixedVectors(network.encoder()), network.user).cpu().eval(), curve


def _signals(data: TrainingData, examples: Examples) -> Signals:
    memory = Memory.of(examples, data.catalogue, len(data.reader.vocabulary))
    return Signals(data.catalogue, memory, data.item_sentences)
