"""Answers requests for recommendations, as plain data and as text."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from train.recommender.contexts import BATCH
from train.recommender.explain import graph_paths
from train.recommender.metrics import top_columns
from train.recommender.recommender import Recommender
from train.turns import TurnsRequest


class Request(TurnsRequest, frozen=True):
    k: int | None = Field(default=None, ge=1)


def answer(
    recommender: Recommender, requests: Sequence[Request], k: int = 10, explain: bool = False
) -> list[dict[str, Any]]:
    """The best items that each conversation has not named. A score is the probability of being named next."""
    catalogue, answers = recommender.catalogue, []
    for start in range(0, len(requests), BATCH):
        batch = requests[start : start + BATCH]
        contexts = [recommender.link(request.turns) for request in batch]
        log_probs = recommender.item_log_probs(contexts, mask_named=True).numpy()
        for request, context, scores in zip(batch, contexts, log_probs, strict=True):
            columns = top_columns(scores, request.k or k).tolist()
            items: list[dict[str, Any]] = [
                {"id": catalogue.ids[c], "title": catalogue.titles[c], "score": round(math.exp(scores[c]), 6)}
                for c in columns
            ]
            answers.append({"items": items})
            if explain:
                attended = recommender.attention(context)
                answers[-1]["attention"] = [
                    {
                        "iri": catalogue.iris[e],
                        "label": catalogue.labels[e],
                        "weight": round(w, 4),
                        "disliked": d,
                    }
                    for e, w, d in attended
                ]
                for item, column in zip(items, columns, strict=True):
                    item["paths"] = graph_paths(catalogue, attended, column)
    return answers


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
