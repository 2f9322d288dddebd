"""A training step of the paper's recommender, with our R-GCN and with torch-geometric's two.

Only the graph layer differs: the peers also get our attention, item-only scores, mixed precision and fused Adam.
Each runs in a process of its own, which gives its peak memory. RGCNConv is timed on one step, the others on
the best of several.
"""

import csv
import gzip
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.harness import Result, main, seconds
from train.devices import reduced_precision
from train.recommender.catalogue import Catalogue
from train.recommender.data import prepare
from train.recommender.network import PAPER_BASES, build_network
from train.recommender.settings import RecommenderSettings
from train.recommender.training import RankingTask
from train.turns import Dialog, Mention, Turn

BATCH = 1024
MENTIONS_PER_CONTEXT = 4
RARE_RELATION = 1000
STEPS = {"dialoom": 30, "FastRGCNConv": 5, "RGCNConv": 1}
SETTINGS = RecommenderSettings(variant="paper", device="cpu")


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    costs = {}
    for layer in STEPS:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            costs[layer] = process.submit(step_cost, layer, data).result()
    for peer in ("FastRGCNConv", "RGCNConv"):
        yield Result("Recommender step", "s", costs["dialoom"][0], peer, costs[peer][0])
    yield Result(
        "Recommender step, peak memory", "GB", costs["dialoom"][1], "FastRGCNConv", costs["FastRGCNConv"][1]
    )


def step_cost(layer: str, data: Path | None) -> tuple[float, float]:
    """Seconds for a step, and the peak GB of this process."""
    catalogue = as_catalogue(*(published_graph(data / "kbrd-graph") if data else generated_graph()))
    training = prepare(random_dialogs(catalogue), catalogue, SETTINGS)
    network = build_network(training, training.examples, SETTINGS)
    if layer != "dialoom":
        network.encoder = PeerLayer(layer, catalogue, network.user.entity_rows >= 0)
    examples = training.examples
    task = RankingTask(network, catalogue, examples, examples, BATCH, mask_named=False)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    precision = reduced_precision(SETTINGS, cpu_bfloat16=True)

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cpu", precision, enabled=precision is not None):
            loss = task.loss(np.arange(BATCH))
        loss.backward()
        optimizer.step()

    # Adam allocates its state in its first step, which no timing should include.
    for parameter in network.parameters():
        parameter.grad = torch.zeros_like(parameter)
    optimizer.step()
    return seconds(step, STEPS[layer]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


class PeerLayer(nn.Module):
    def __init__(self, name: str, catalogue: Catalogue, wanted: Tensor) -> None:
        # torch-geometric 2.8 calls torch.jit.script while it is imported, and torch no longer has it.
        with patch("torch.jit.script", lambda unscripted: unscripted, create=True):
            import torch_geometric.nn

        super().__init__()
        layer = getattr(torch_geometric.nn, name)
        self.conv = layer(
            len(catalogue.iris), SETTINGS.width, len(catalogue.relations), num_bases=PAPER_BASES
        )
        heads, self.relations, tails = torch.from_numpy(catalogue.edges)
        self.edges, self.wanted = torch.stack([tails, heads]), wanted

    def forward(self) -> Tensor:
        with torch.autocast("cpu", enabled=False):  # float32, like our layer
            return self.conv(None, self.edges, self.relations)[self.wanted]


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
