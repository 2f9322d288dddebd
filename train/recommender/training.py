"""Trains a recommender on a knowledge release: its networks, and the weights that blend them with the signals."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dialoom.core.errors import InputError
from kg.linking.linker import Linker
from train.loop import Curve, Run, best_epoch, fit
from train.recommender.blend import fit_blend
from train.recommender.catalogue import Catalogue
from train.recommender.content import Content, ItemTexts
from train.recommender.data import MOST_TURNS, Examples, TrainingData, prepare
from train.recommender.matrices import CELLS_AT_ONCE, Ragged, largest
from train.recommender.network import FixedVectors, Network, build_network, learnt_items
from train.recommender.recommender import Config, Recommender, Scorer
from train.recommender.rgcn import indices
from train.recommender.settings import RecommenderSettings
from train.recommender.signals import Memory, Signals
from train.saving import copy_files
from train.turns import Dialog, read_dialogs

SEEDS_PER_RUN = 1000
"""Keeps the members of runs with neighbouring seeds apart."""
FEWEST_STEPS = 40
"""Batches shrink until an epoch has this many steps, or a small corpus would hardly train."""


class Step(NamedTuple):
    cases: np.ndarray
    drawn: np.ndarray
    """True for the learnt items that were drawn as rivals."""


class RankingTask:
    """Cross-entropy over the learnt items.

    The default variant leaves out those that the context names. It also scores only a step's targets and a sample
    of the others, each of which stands for as many items as its chance of being drawn implies.
    """

    def __init__(self, network: Network, catalogue: Catalogue, train: Examples, valid: Examples) -> None:
        self.network, self.catalogue, self.settings = network, catalogue, network.user.settings
        self.items = len(network.user.learnt)
        self.places = np.full(len(catalogue), -1)
        self.places[network.user.learnt] = np.arange(self.items)
        self.train, self.valid = self._among_learnt(train), self._among_learnt(valid)
        self.chances = np.ones(self.items)
        if self.settings.variant == "default":
            counts = np.bincount(self.train.targets.values, minlength=self.items)
            self.chances = chances(counts + 1.0, self.settings.sampled_items)

    @property
    def steps_per_epoch(self) -> int:
        return min(len(self.train), max(FEWEST_STEPS, math.ceil(len(self.train) / self.settings.batch_size)))

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterator[Step]:
        # Stretches of a dialog stay together, so that a batch embeds each of their turns once.
        dialogs = self.train.dialogs
        stretches = ((np.arange(len(dialogs)) - dialogs.searchsorted(dialogs)) % MOST_TURNS == 0).cumsum()
        places = rng.permutation(stretches[-1] + 1)[stretches]
        for cases in np.array_split(places.argsort(kind="stable"), self.steps_per_epoch):
            yield Step(cases, rng.random(self.items) < self.chances)

    def loss(self, step: Step) -> Tensor:
        examples = self.train.take(step.cases)
        stands_for = step.drawn / self.chances
        stands_for[examples.targets.values] = 1
        return -self._log_probs(examples, stands_for)[1].float().mean()

    def validate(self) -> dict[str, float]:
        if not len(self.valid):
            return {}
        losses, hits = [], []
        for examples in self.valid.batches(max(1, CELLS_AT_ONCE // self.items)):
            log_probs, of_targets = self._log_probs(examples, np.ones(self.items))
            fiftieth = log_probs.topk(min(50, self.items)).values[:, -1]
            losses.append(-of_targets)
            hits.append(of_targets >= fiftieth[indices(examples.targets.rows, fiftieth)])
        return {
            "valid_loss": torch.cat(losses).mean().item(),
            "valid_recall@50": torch.cat(hits).float().mean().item(),
        }

    def _log_probs(self, examples: Examples, stands_for: np.ndarray) -> tuple[Tensor, Tensor]:
        """Those of the items that stand for any, [examples, items], and those of the targets."""
        items = np.flatnonzero(stands_for)
        logits = self.network(examples.contexts, items, np.log(stands_for[items], dtype=np.float32))
        if self.settings.variant == "default":
            rows, named = examples.contexts.named(self.catalogue).coords
            rows, named = rows[scored := np.isin(self.places[named], items)], self.places[named][scored]
            # A masked item's gradient is zero anyway, so autograd need not copy the logits.
            with torch.no_grad():
                logits[indices(rows, logits), indices(items.searchsorted(named), logits)] = -torch.inf
        log_probs, targets = logits.log_softmax(1), examples.targets
        flat = targets.rows * len(items) + items.searchsorted(targets.values)
        return log_probs, log_probs.flatten().index_select(0, indices(flat, logits))

    def _among_learnt(self, examples: Examples) -> Examples:
        places = self.places[examples.targets.values]
        targets = Ragged.grouped(places[places >= 0], examples.targets.rows[places >= 0], len(examples))
        return replace(examples, targets=targets).where(np.diff(targets.offsets) > 0)


def chances(weights: np.ndarray, total: int) -> np.ndarray:
    """Probabilities in proportion to `weights`, as far as none passes 1, that add up to `total`."""
    if total >= len(weights):
        return np.ones(len(weights))
    falling = -np.sort(-weights)
    # The scale that would fit if the first so many were certain.
    scales = (total - np.arange(total)) / falling[::-1].cumsum()[::-1][:total]
    return np.minimum(1, weights * scales.max())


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
    texts = ItemTexts.load(release, catalogue, settings.graph) if default else None
    data = prepare(dialogs, catalogue, settings, texts.searched[1] if texts else (), run.on_progress)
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
    refit = settings.refit and not in_train.all()
    final = data.examples if refit else train
    signals = _signals(data, final, dialogs, texts, settings) if texts else None

    first, curve = _fit_network(data, train, valid, settings, run, "select", signals)
    epochs = best_epoch(curve, maximise=False)
    blend = {"network": 1.0}
    if signals:
        memory = (
            Memory.of(train, dialogs, catalogue, len(data.reader.vocabulary)) if refit else signals.memory
        )
        unaware = replace(signals, memory=memory, learnt=first.user.learnt)
        blend = fit_blend(Scorer([first], unaware).evidence, valid, catalogue, settings.seed)

    networks = [] if refit else [first]
    for member in range(len(networks), settings.members if default else 1):
        own = settings.model_copy(update={"epochs": epochs, "seed": settings.seed + SEEDS_PER_RUN * member})
        nothing = final.take(np.arange(0))
        networks.append(_fit_network(data, final, nothing, own, run, f"member-{member + 1}", signals)[0])

    # The encoder is saved in the folder; the place that it came from is no part of the model.
    saved = settings.model_copy(update={"text_encoder": None, "width": settings.vector_width})
    config = Config(
        settings=saved,
        members=len(networks),
        blend=blend,
        repeat_log_odds=data.repeat_log_odds,
        vocabulary=data.reader.vocabulary,
        item_words=data.reader.item_words,
    )
    Recommender(folder, config, data.reader, Scorer(networks, signals)).save()
    copy_files(release, folder, {*Catalogue.files_in(release), *Linker.FILES})
    return {
        "rows_in": len(data.examples) + data.only_repeats,
        "rows_out": len(final),
        "dropped": {"names_no_new_item": data.only_repeats, "held_out": len(data.examples) - len(final)},
        "epochs": epochs,
        "learnt_items": len(networks[0].user.learnt),
        **{name: round(value, 4) for name, value in curve[epochs - 1].items() if name.startswith("valid")},
        "blend": blend,
    }


def _fit_network(
    data: TrainingData,
    train: Examples,
    valid: Examples,
    settings: RecommenderSettings,
    run: Run,
    phase: str,
    signals: Signals | None,
) -> tuple[Network, Curve]:
    """A trained network on the CPU, with its entity vectors in place of the R-GCN that computed them."""
    torch.manual_seed(settings.seed)
    network, catalogue = build_network(data, train, settings), data.catalogue
    curve = fit(network, RankingTask(network, catalogue, train, valid), settings, run, phase=phase)
    entity_rows = network.user.entity_rows
    with torch.no_grad():
        vectors = network.encoder(np.arange(entity_rows.max() + 1))
    if signals and signals.content:  # an item without a vector, when it is named, borrows its nearest peer's
        lacking = np.flatnonzero(entity_rows[catalogue.item_entities] < 0)
        nearest = largest(signals.content.peers[lacking], 1).tocoo()
        of_item = catalogue.item_entities
        entity_rows[of_item[lacking[nearest.row]]] = entity_rows[of_item[nearest.col]]
    return Network(FixedVectors(vectors), network.user, catalogue).cpu().eval(), curve


def _signals(
    data: TrainingData,
    examples: Examples,
    dialogs: list[Dialog],
    texts: ItemTexts,
    settings: RecommenderSettings,
) -> Signals:
    vocabulary, learnt = data.reader.vocabulary, learnt_items(examples, data.catalogue, settings)
    memory = Memory.of(examples, dialogs, data.catalogue, len(vocabulary))
    dialog_idf = dict(zip(vocabulary, memory.word_idf.tolist(), strict=True))
    content = Content.of(texts, dialog_idf, learnt, memory.counts[learnt])
    return Signals(data.catalogue, memory, data.item_sentences, content, learnt)
