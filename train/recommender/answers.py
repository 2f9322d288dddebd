"""Answers requests for recommendations, as plain data and as text."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import Field

from kg.iri import iri_label
from train.conversation.choosing import Choice, Wishes, choose
from train.conversation.composing import Composer
from train.recommender.catalogue import Catalogue
from train.recommender.recommender import Attended, Item, Recommender

PATHS_PER_ITEM = 3


class Request(Wishes, frozen=True):
    k: int | None = Field(default=None, ge=1)


def answer(
    recommender: Recommender, requests: Sequence[Request], k: int = 10, explain: bool = False
) -> list[dict[str, Any]]:
    """The best items that meet each request's demands and that its conversation has not named."""
    choices = choose(recommender, requests, [request.k or k for request in requests])
    return [
        as_data(recommender, choice, choice.items, explain or request.explain)
        for request, choice in zip(requests, choices, strict=True)
    ]


def as_data(recommender: Recommender, choice: Choice, items: Sequence[Item], explain: bool) -> dict[str, Any]:
    """The state and why each item fits. `explain` adds the items' facts, their graph paths and the attention."""
    catalogue, composer = recommender.catalogue, Composer(recommender.listener, choice)
    columns = [catalogue.index[item.id] for item in items]
    listed = [item._asdict() | {"fits": composer.fits(at)} for item, at in zip(items, columns, strict=True)]
    data = {"items": listed} | composer.state_as_data()
    if explain:
        attended = recommender.attention(choice.context)
        for item, column in zip(listed, columns, strict=True):
            item |= {
                "facts": composer.facts_as_data(column),
                "paths": graph_paths(catalogue, attended, column),
            }
        data["attention"] = [
            {
                "iri": catalogue.iris[entity],
                "label": catalogue.labels[entity],
                "weight": round(weight, 4),
                "disliked": disliked,
            }
            for entity, weight, disliked in attended
        ]
    return data


def readable(answer: dict[str, Any]) -> str:
    lines = []
    explains = "attention" in answer
    if explains:
        lines += [f"{want['stance'].capitalize()}: {want['text']}" for want in answer["state"]["wants"]]
        for name in ("liked", "disliked", "seen"):
            if items := answer["state"][name]:
                lines.append(f"{name.capitalize()}: {', '.join(item['title'] for item in items)}")
        lines.append("Attention:" if answer["attention"] else "No entity was recognised in the conversation.")
        for mention in answer["attention"]:
            lines.append(
                f"  {mention['weight']:5.2f}  {mention['label']}{' (disliked)' * mention['disliked']}"
            )
    lines += [
        f"No item meets everything, so this was set aside: {want['text']}" for want in answer["loosened"]
    ]
    for rank, item in enumerate(answer["items"], 1):
        lines.append(f"{rank:2}. {item['title']}  {item['score']:.1%}")
        lines += [f"      {reason}" for reason in (item["fits"] + item["paths"] if explains else ())]
    return "\n".join(lines if answer["items"] else [*lines, "No item is left that fits."])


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
    head, relation, _ = catalogue.edges[:, catalogue.edge_between(int(start), int(end))]
    iri, inverse = catalogue.relations[relation]
    name = iri_label(iri)
    return f"-{name}->" if (head == start) != inverse else f"<-{name}-"
