"""Answers requests for recommendations, as plain data and as text."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import Field

from train.recommender.catalogue import Catalogue
from train.recommender.data import BATCH, Context
from train.recommender.recommender import Attended, Recommender
from train.turns import TurnsRequest

PATHS_PER_ITEM = 3


class Request(TurnsRequest, frozen=True):
    k: int | None = Field(default=None, ge=1)


def answer(
    recommender: Recommender, requests: Sequence[Request], k: int = 10, explain: bool = False
) -> list[dict[str, Any]]:
    """The best items that each conversation has not named. A score is the probability of being named next."""
    answers = []
    for start in range(0, len(requests), BATCH):
        batch = requests[start : start + BATCH]
        contexts = [recommender.link(request.turns) for request in batch]
        log_probs = recommender.item_log_probs(contexts, mask_named=True).numpy()
        for request, context, scores in zip(batch, contexts, log_probs, strict=True):
            items = [item._asdict() for item in recommender.best_items(scores, request.k or k)]
            answers.append(_explained(recommender, context, items) if explain else {"items": items})
    return answers


def _explained(recommender: Recommender, context: Context, items: list[dict[str, Any]]) -> dict[str, Any]:
    catalogue, attended = recommender.catalogue, recommender.attention(context)
    return {
        "items": [
            item | {"paths": graph_paths(catalogue, attended, catalogue.index[item["id"]])} for item in items
        ],
        "attention": [
            {
                "iri": catalogue.iris[entity],
                "label": catalogue.labels[entity],
                "weight": round(weight, 4),
                "disliked": disliked,
            }
            for entity, weight, disliked in attended
        ],
    }


def readable(answer: dict[str, Any]) -> str:
    lines = []
    if "attention" in answer:
        lines.append("Attention:" if answer["attention"] else "No entity was recognised in the conversation.")
        for mention in answer["attention"]:
            lines.append(
                f"  {mention['weight']:5.2f}  {mention['label']}{' (disliked)' * mention['disliked']}"
            )
    for rank, item in enumerate(answer["items"], 1):
        lines.append(f"{rank:2}. {item['title']}  {item['score']:.1%}")
        lines += [f"      {path}" for path in item.get("paths", ())]
    return "\n".join(lines if answer["items"] else [*lines, "The conversation has named every item."])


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
