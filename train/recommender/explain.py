"""Says what a recommendation rests on: the attention over mentions, and graph paths to the item."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from train.recommender.catalogue import Catalogue

PATHS_PER_ITEM = 3


class Attended(NamedTuple):
    """An entity that the dialog named. A dislike has a negative weight, an entity without a vector has 0."""

    entity: int
    weight: float
    disliked: bool


def graph_paths(catalogue: Catalogue, attended: Sequence[Attended], column: int) -> list[str]:
    """The most telling paths of one or two edges from the liked entities to an item.

    Direct edges come first, then paths through the entities with the fewest neighbours.
    """
    graph, item = catalogue.neighbours, int(catalogue.item_entities[column])
    degrees, around_item = np.diff(graph.indptr), catalogue.around(item)
    paths: list[tuple[int, float, list[int]]] = []
    for start, weight, disliked in attended:
        if disliked:
            continue
        if start in around_item:
            paths.append((0, -weight, [start, item]))
        shared = np.setdiff1d(np.intersect1d(catalogue.around(start), around_item), [start, item])
        paths += [(degrees[middle], -weight, [start, middle, item]) for middle in shared]
    return [_describe(catalogue, path) for *_, path in sorted(paths)[:PATHS_PER_ITEM]]


def _describe(catalogue: Catalogue, path: list[int]) -> str:
    steps = [f" {_arrow(catalogue, a, b)} {catalogue.labels[b]}" for a, b in pairwise(path)]
    return catalogue.labels[path[0]] + "".join(steps)


def _arrow(catalogue: Catalogue, start: int, end: int) -> str:
    """The predicate between two neighbours, pointing the way that the source states it."""
    heads, relations, tails = catalogue.edges
    edge = np.argmax(((heads == start) & (tails == end)) | ((heads == end) & (tails == start)))
    iri, inverse = catalogue.relations[relations[edge]]
    name = re.split("[/#]", iri)[-1]
    return f"-{name}->" if (heads[edge] == start) != inverse else f"<-{name}-"
