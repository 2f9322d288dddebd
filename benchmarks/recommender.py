"""The recommender's training beside two peers.

The fair peer is the default network in plain torch: sparse products for the graph, padded attention, a softmax over
the items, fused AdamW, and autocast where the CPU has bfloat16. It gets our pruned graph, our batches and our first
weights. On ReDial it overfits before it reaches our validation loss, so it gets the epochs and the rate that gave its
lowest, of four settings tried. Our side runs its default to the end, past that loss, which flatters the peer.

The weak peer is a step of the paper's model with torch-geometric's layer, on which KBRD and CRSLab are built. It is
`FastRGCNConv`, since their `RGCNConv` takes half a minute a step. Only the layer differs, and each side runs in a
process of its own.
"""

import csv
import gzip
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, embedding_bag

from benchmarks.harness import Result, main, seconds
from benchmarks.scale_catalogue import release_of
from train.devices import reduced_precision
from train.loop import WARM_UP_SHARE, fit
from train.recommender.catalogue import Catalogue
from train.recommender.data import AGES, DISLIKE_WEIGHT, Contexts, Examples, TrainingData, prepare
from train.recommender.matrices import Ragged, rows_of
from train.recommender.network import MENTION_DROPOUT, PAPER_BASES, WORD_DROPOUT, build_network
from train.recommender.settings import RecommenderSettings
from train.recommender.training import RankingTask, Step
from train.turns import Dialog, Mention, Turn, read_dialogs

BATCH = 1024
MENTIONS_PER_CONTEXT = 4
RARE_RELATION = 1000
STEPS = {"dialoom": 10, "FastRGCNConv": 2}
PAPER = RecommenderSettings(variant="paper", device="cpu")
DEFAULT = RecommenderSettings(device="cpu")
PEER = RecommenderSettings(device="cpu", epochs=2, learning_rate=0.012)


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    yield from beside_plain_torch(release_of(data, scratch / "workspace"))
    costs = []
    for layer in STEPS:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            costs.append(process.submit(step_cost, layer, data).result())
    (ours, our_peak), (theirs, their_peak) = costs
    yield Result("Step of the paper's recommender", "s", ours, "FastRGCNConv", theirs)
    yield Result("Step of the paper's recommender, peak memory", "GB", our_peak, "FastRGCNConv", their_peak)


def beside_plain_torch(release: Path) -> Iterator[Result]:
    dialogs = [dialog for dialog in read_dialogs(release) if dialog.split != "test"]
    data = prepare(dialogs, Catalogue.load(release), DEFAULT)
    in_train = np.array([dialog.split == "train" for dialog in dialogs])[data.examples.dialogs]
    splits = data.examples.where(in_train), data.examples.where(~in_train & data.examples.by_recommender)
    torch.optim.AdamW([torch.zeros(1)])  # the first optimizer imports much of torch

    ours, our_loss = time_and_loss(data, *splits, DEFAULT)
    theirs, their_loss = time_and_loss(data, *splits, PEER)
    yield Result(
        f"Training a network, {DEFAULT.epochs} epochs",
        "s",
        ours,
        f"plain torch, {PEER.epochs} epochs",
        theirs,
    )
    yield Result("Its validation loss", "nats", our_loss, "plain torch", their_loss)


def time_and_loss(
    data: TrainingData, train: Examples, valid: Examples, settings: RecommenderSettings
) -> tuple[float, float]:
    """Our code computes both losses, which shows that the peer has trained the same model."""
    torch.manual_seed(0)
    network = build_network(data, train, settings)
    task = RankingTask(network, data.catalogue, train, valid.take(np.arange(0)))
    start = time.perf_counter()
    if settings is PEER:
        PlainTorch(task).train(settings)
    else:
        fit(network, task, settings)
    elapsed = time.perf_counter() - start
    with torch.no_grad():
        return elapsed, RankingTask(network.eval(), data.catalogue, train, valid).validate()["valid_loss"]


class PlainTorch:
    """Trains the parameters of a task's network, and uses none of its `forward` methods but the two small MLPs."""

    def __init__(self, task: RankingTask) -> None:
        self.task = task
        self.user = cast(Any, task.network.user)  # torch types a module's parts too loosely
        self.encoder = cast(Any, task.network.encoder)
        self.weights = dict(task.network.named_parameters())
        layer, features = self.encoder.rgcn.layers[0], self.encoder.features
        self.sources, self.targets, self.relations = map(
            _long, (layer.source_rows, layer.edges.rows, layer.relations)
        )
        self.shares = torch.from_numpy(layer.shares)
        entries = _long(np.stack([rows_of(features), features.indices])), torch.from_numpy(features.data)
        self.features = torch.sparse_coo_tensor(*entries, features.shape, check_invariants=False).coalesce()

    def train(self, settings: RecommenderSettings) -> None:
        optimizer = torch.optim.AdamW(
            self.weights.values(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        steps = settings.epochs * self.task.steps_per_epoch
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer,
            lambda step: min((step + 1) / WARM_UP_SHARE, (steps - step) / (1 - WARM_UP_SHARE)) / steps,
        )
        precision = reduced_precision(settings, cpu_bfloat16=True)
        for epoch in range(settings.epochs):
            for step in self.task.batches(epoch, np.random.default_rng([0, epoch])):
                examples, entities = self.task.train.take(step.cases), self.entities()
                with torch.autocast("cpu", precision, enabled=precision is not None):
                    items = entities[_long(self.task.network.item_rows)]
                    logits = torch.addmm(
                        self.user.item_bias, self.users(entities, examples.contexts), items.T
                    )
                    logits[
                        tuple(map(_long, examples.contexts.named(self.task.catalogue).coords))
                    ] = -torch.inf
                    loss = cross_entropy(
                        logits.index_select(0, _long(examples.targets.rows)), _long(examples.targets.values)
                    )
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                schedule.step()

    def entities(self) -> Tensor:
        layer = self.encoder.rgcn.layers[0]
        weights = layer.coefficients.index_select(0, self.relations) * self.shares[:, None]
        messages = layer.basis.squeeze(1).index_select(0, self.sources) * weights
        return (
            layer.root.index_add(0, self.targets, messages)
            + layer.bias
            + torch.sparse.mm(self.features, self.encoder.table)
        )

    def users(self, entities: Tensor, contexts: Contexts) -> Tensor:
        user, (mentions, present) = self.user, _padded(contexts.mentions)
        rows = _long(user.entity_rows[mentions["entity"]])
        present &= (rows >= 0) & (torch.rand(rows.shape) >= MENTION_DROPOUT)
        named = nn.functional.embedding(rows.clamp(min=0), entities)
        age, rank = (_long(mentions[name]).clamp(max=AGES - 1) for name in ("age", "rank"))
        prior = (
            user.mention_prior[_long(mentions["seeker"]), _long(mentions["item"]), age]
            + user.rank_prior[rank]
        )
        weights = _softmax(user.attention.score(named).squeeze(2) + prior, present)
        pooled = (weights * torch.where(_long(mentions["disliked"]) > 0, DISLIKE_WEIGHT, 1.0))[
            :, None
        ] @ named

        ids, offsets = map(_long, contexts.words)
        shares = dropout(offsets.diff().float().rsqrt()[_long(contexts.words.rows)], WORD_DROPOUT)
        turns = embedding_bag(ids, user.words, offsets[:-1], mode="sum", per_sample_weights=shares)
        history, present = _padded(contexts.history)
        turn, seeker, age = (
            _long(history["turn"]),
            _long(history["seeker"]),
            _long(history["age"]).clamp(max=AGES - 1),
        )
        scores = user.turn_attention.score(turns).squeeze(1)[turn] + user.turn_prior[seeker, age]
        weights = _softmax(scores, present & (seeker == 1)) + _softmax(scores, present & (seeker == 0)) / 2
        return dropout(
            (pooled + weights[:, None] @ nn.functional.embedding(turn, turns)).squeeze(1), DEFAULT.dropout
        )


def _long(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.int64))


def _padded(rows: Ragged) -> tuple[np.ndarray, Tensor]:
    lengths = np.diff(rows.offsets)
    present = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros(present.shape, rows.values.dtype)
    padded[present] = rows.values
    return padded, torch.from_numpy(present)


def _softmax(scores: Tensor, present: Tensor) -> Tensor:
    return scores.masked_fill(~present, -1e4).softmax(1) * present


def step_cost(layer: str, data: Path | None) -> tuple[float, float]:
    """Seconds for a step, and the peak GB of this process."""
    catalogue = as_catalogue(*(published_graph(data / "kbrd-graph") if data else generated_graph()))
    training = prepare(random_dialogs(catalogue), catalogue, PAPER)
    network = build_network(training, training.examples, PAPER)
    if layer != "dialoom":
        network.encoder = PeerLayer(catalogue, np.flatnonzero(network.user.entity_rows >= 0))
    task = RankingTask(network, catalogue, training.examples, training.examples)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    def step() -> None:
        optimizer.zero_grad()
        task.loss(Step(np.arange(BATCH), np.ones(len(catalogue), bool))).backward()
        optimizer.step()

    return seconds(step, STEPS[layer]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


class PeerLayer(nn.Module):
    def __init__(self, catalogue: Catalogue, wanted: np.ndarray) -> None:
        # torch-geometric 2.8 calls torch.jit.script while it is imported, and torch no longer has it.
        with patch("torch.jit.script", lambda unscripted: unscripted, create=True):
            from torch_geometric.nn import FastRGCNConv

        super().__init__()
        self.conv = FastRGCNConv(
            len(catalogue.iris), PAPER.vector_width, len(catalogue.relations), PAPER_BASES
        )
        heads, self.relations, tails = _long(catalogue.edges)
        self.edges, self.wanted = torch.stack([tails, heads]), wanted

    def forward(self, rows: np.ndarray) -> Tensor:
        return self.conv(None, self.edges, self.relations)[self.wanted[rows]]


def published_graph(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """KBRD's own graph: heads, relations and tails, and the entity of each of ReDial's films."""
    with gzip.open(folder / "edges.tsv.gz", "rt", encoding="utf-8") as file:
        heads, relations, tails = zip(
            *list(csv.reader(file, "excel-tab", quoting=csv.QUOTE_NONE))[1:], strict=True
        )
    with (folder / "item_map.tsv").open(encoding="utf-8") as file:
        items = [row["iri"] or row["redial_id"] for row in csv.DictReader(file, dialect="excel-tab")]
    ids = {name: number for number, name in enumerate(sorted({*heads, *tails, *items}))}
    triples = [[ids[head] for head in heads], list(map(int, relations)), [ids[tail] for tail in tails]]
    return np.array(triples), np.array([ids[item] for item in items])


def generated_graph() -> tuple[np.ndarray, np.ndarray]:
    """The size of KBRD's graph: films joined to people, and people to further entities, with a few hubs."""
    rng = np.random.default_rng(0)
    items, people, entities, near, far = 6_924, 34_000, 64_362, 75_000, 90_000
    heads = np.concatenate([rng.integers(items, size=near), rng.integers(items, people, size=far)])
    tails = np.concatenate(
        [
            items + (people - items) * rng.random(near) ** 1.5,
            people + (entities - people) * rng.random(far) ** 2,
        ]
    ).astype(np.int64)
    relation_of_tail = (35 * rng.random(entities) ** 2).astype(np.int64)
    return np.stack([heads, relation_of_tail[tails], tails]), np.arange(items)


def as_catalogue(triples: np.ndarray, item_entities: np.ndarray) -> Catalogue:
    """Mirrors the edges and drops rare relations, as the authors' code does."""
    edges = np.concatenate([triples, triples[::-1]], axis=1)
    edges = edges[:, np.bincount(edges[1])[edges[1]] > RARE_RELATION]
    relations, edges[1] = np.unique(edges[1], return_inverse=True)
    ids = [str(item) for item in range(len(item_entities))]
    iris = [str(entity) for entity in range(max(triples.max(), item_entities.max()) + 1)]
    named = [(str(relation), False) for relation in relations]
    return Catalogue(ids, ids, [None] * len(ids), item_entities, iris, iris, named, edges)


def random_dialogs(catalogue: Catalogue) -> list[Dialog]:
    drawn = np.random.default_rng(0).choice(catalogue.ids, (BATCH, MENTIONS_PER_CONTEXT + 1))
    dialogs = []
    for number, items in enumerate(drawn.tolist()):
        target, *named = (Mention(0, 0, None, item, marked=True) for item in items)
        turns = [Turn("seeker", "", tuple(named)), Turn("recommender", "", (target,))]
        dialogs.append(Dialog(str(number), "train", turns))
    return dialogs


if __name__ == "__main__":
    main(run)
