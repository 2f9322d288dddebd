"""Trains a recommender on a knowledge release: its networks, and the weights that blend them with the signals."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax
from torch import Tensor

from dialoom.core.errors import InputError
from kg.linking.linker import Linker
from train.loop import Curve, Run, best_epoch, fit
from train.recommender.catalogue import Catalogue
from train.recommender.content import Content, ItemTexts, choose_item_words
from train.recommender.data import Contexts, Examples, TrainingData, prepare
from train.recommender.network import FixedVectors, Network, build_network
from train.recommender.recommender import Config, Recommender, Scorer
from train.recommender.settings import RecommenderSettings
from train.recommender.signals import Memory, Signals
from train.saving import copy_files
from train.turns import Dialog, read_dialogs

SEEDS_PER_RUN = 1000
"""Keeps the members of runs with neighbouring seeds apart."""
FEWEST_STEPS = 40
"""Batches shrink until an epoch has this many steps, or a small corpus would hardly train."""

PRIOR_WEIGHTS = {
    "network": 0.6,
    "popularity": 0.15,
    "trend": 0.3,
    "followed": 0.1,
    "similar_cases": 0.3,
    "liked_together": 0.5,
    "named_with": 1.0,
    "graph_edge": 4.0,
    "graph_match": 0.5,
    "graph_path": 0.3,
    "title": 0.5,
    "year": 0.5,
    "era": 0.1,
    "description": 1.5,
    "peers": 0.15,
    "meaning": 0.3,
}
"""Rounded from the validation splits of ReDial and INSPIRED. A small validation split hardly moves them."""
PRIOR_STRENGTH = 10.0
RIVALS = 200
SAMPLED = 100
MOST_CASES = 5_000
"""Enough for so few weights. Each is compared with every training case, so all of them would take quadratic time."""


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
    catalogue, default = Catalogue.load(release, settings.graph), settings.variant == "default"
    if default:  # annotators miss titles, so it also learns from the linker's, but is never judged by them
        dialogs = [d._replace(annotated=False) if d.split == "train" else d for d in dialogs]
    texts = ItemTexts.load(release, catalogue, settings.graph)
    data = prepare(dialogs, catalogue, settings, choose_item_words(texts) if default else (), run.on_progress)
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
    epochs = best_epoch(curve, maximise=False)
    blend = {"network": 1.0}
    if default:
        blend = fit_blend(
            Scorer([first], _signals(data, train, dialogs, texts)).evidence, valid, settings.seed
        )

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
        item_words=data.reader.item_words,
    )
    Recommender(
        folder,
        config,
        data.reader,
        Scorer(networks, _signals(data, final, dialogs, texts) if default else None),
    ).save()
    copy_files(release, folder, {*Catalogue.files_in(release), *Linker.FILES})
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


def _signals(data: TrainingData, examples: Examples, dialogs: list[Dialog], texts: ItemTexts) -> Signals:
    vocabulary = data.reader.vocabulary
    memory = Memory.of(examples, dialogs, data.catalogue, len(vocabulary))
    dialog_idf = dict(zip(vocabulary, memory.word_idf.tolist(), strict=True))
    content = Content.of(texts, data.reader.item_words, dialog_idf, memory.counts)
    return Signals(data.catalogue, memory, data.item_sentences, content)


def fit_blend(
    evidence: Callable[[Contexts], Iterator[tuple[str, np.ndarray]]], valid: Examples, seed: int
) -> dict[str, float]:
    """The weights that make the targets most likely. `evidence` includes the network's masked logits.

    The softmax runs over each target's strongest rivals and a sample that stands for the other items.
    """
    if not len(valid):
        return PRIOR_WEIGHTS
    rng = np.random.default_rng(seed)
    if len(valid) > MOST_CASES:
        valid = valid.take(np.sort(rng.choice(len(valid), MOST_CASES, replace=False)))
    feature_batches, offset_batches = [], []
    for batch in valid.batches():
        values = dict(evidence(batch.contexts))
        rows, shape = batch.targets.rows, values["network"].shape
        columns, batch_offsets = _candidates(values["network"][rows], batch.targets.values, rng)
        gathered = [np.broadcast_to(value, shape)[rows[:, None], columns] for value in values.values()]
        feature_batches.append(np.nan_to_num(np.stack(gathered), neginf=0))
        offset_batches.append(batch_offsets)
    features, offsets = np.concatenate(feature_batches, 1, dtype=float), np.concatenate(offset_batches)
    prior = np.array([PRIOR_WEIGHTS[name] for name in values])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probs = log_softmax(np.einsum("f,ftc->tc", weights, features) + offsets, axis=1)
        pull = PRIOR_STRENGTH * (weights - prior)
        gradient = np.einsum("tc,ftc->f", np.exp(log_probs), features) - features[:, :, 0].sum(1)
        return pull @ (weights - prior) / 2 - log_probs[:, 0].sum(), gradient + pull

    fitted = minimize(loss_and_gradient, prior, jac=True, method="BFGS", options={"gtol": 0.1}).x
    return dict(zip(values, fitted.round(3).tolist(), strict=True))


def _candidates(
    logits: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Columns for each target, itself first, and the log of how many items each stands for."""
    count, items = logits.shape
    rows, others = np.arange(count)[:, None], logits.copy()
    columns, offsets = [targets[:, None]], [np.zeros((count, 1))]
    others[rows, columns[0]] = -np.inf
    rivals = np.argpartition(-others, min(RIVALS, items - 1), axis=1)[:, :RIVALS]
    for chosen, stands_for in ((rivals, 1), (rng.integers(items, size=(count, SAMPLED)), items / SAMPLED)):
        columns.append(chosen)
        offsets.append(np.where(np.isneginf(others[rows, chosen]), -np.inf, np.log(stands_for)))
        others[rows, chosen] = -np.inf
    return np.hstack(columns), np.hstack(offsets)
