"""Scores another system's predictions on our cases, and compares two systems' ranks with a paired test."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ValidationError

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from train.recommender.catalogue import Catalogue
from train.recommender.data import Case
from train.recommender.evaluation import dialog_sums, intervals, rank_targets, ranks_of

SIGN_FLIPS = 9_999


class _Listed(BaseModel, coerce_numbers_to_str=True):
    id: str


class _Prediction(BaseModel, coerce_numbers_to_str=True):
    id: str
    items: list[str | _Listed]


def case_requests(cases: Sequence[Case]) -> Iterator[dict[str, Any]]:
    """The cases as `recommend --jsonl` takes them. They hold no target."""
    for case in cases:
        yield {"id": case.id, "turns": [{"role": turn.role, "text": turn.text} for turn in case.context]}


def read_predictions(path: Path) -> dict[str, list[str]]:
    """Each case's item ids, best first, from JSON Lines."""
    predictions = {}
    with InputFile(path).open_text() as stream:
        lines = list(stream)
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            prediction = _Prediction.model_validate_json(line)
        except ValidationError:
            raise InputError(
                f'{path}, line {number}: expected {{"id": CASE, "items": [ITEM_ID, ...]}}, with the best item first.'
            ) from None
        if prediction.id in predictions:
            raise InputError(
                f"{path}, line {number}: case {prediction.id} comes a second time. Keep one line."
            )
        predictions[prediction.id] = [item if isinstance(item, str) else item.id for item in prediction.items]
    return predictions


def rank_predictions(
    predictions: Mapping[str, Sequence[str]], catalogue: Catalogue, cases: Sequence[Case], system: str
) -> pa.Table:
    """The RANKS of the targets in the lists. An item that a list lacks is a miss."""
    known = {case.id for case in cases}
    for stray, fault in (
        (predictions.keys() - known, "is no test case of this release"),
        (known - predictions.keys(), "has no prediction"),
    ):
        if stray:
            raise InputError(
                f"Case {min(stray)} {fault} ({len(stray):,} such). Answer each line that `dialoom evaluate cases` "
                "prints, if need be with an empty list of items."
            )
    return rank_targets(system, partial(_listed_scores, predictions, catalogue), catalogue, cases)


def _listed_scores(
    predictions: Mapping[str, Sequence[str]], catalogue: Catalogue, cases: Sequence[Case]
) -> np.ndarray:
    scores = np.full((len(cases), len(catalogue)), -np.inf, np.float32)
    for row, case in enumerate(cases):
        for place, item in enumerate(dict.fromkeys(predictions[case.id])):
            if item not in catalogue.index:
                raise InputError(
                    f"Case {case.id}: {item!r:.60} is no item. Give the ids of the release's catalogue."
                )
            scores[row, catalogue.index[item]] = -place
    return scores


def compare_ranks(
    first: pa.Table,
    second: pa.Table,
    masking: str,
    new_only: bool = True,
    resamples: int = 1000,
    seed: int = 0,
) -> dict[str, dict[str, float]]:
    """For each metric: both means, the second less the first with its 95% interval, and a two-sided p.

    Each table holds one system's RANKS. p is from a paired randomisation test that swaps whole dialogs.
    """
    key = ["case", "item_id"]
    first, second = (
        (table.filter(pc.field("new")) if new_only else table).sort_by([(name, "ascending") for name in key])
        for table in (first, second)
    )
    if not len(first) or first.select(key) != second.select(key):
        raise InputError(
            f"The two runs must share their targets, but these {len(first):,} and {len(second):,} differ. "
            "Evaluate both on one release that has test dialogs."
        )
    dialogs = first["dialog_id"].to_numpy()
    names, of_first, sizes = dialog_sums(ranks_of(first, masking), dialogs)
    _, of_second, _ = dialog_sums(ranks_of(second, masking), dialogs)
    differences = of_second - of_first
    low, high = intervals(differences, sizes, resamples, seed)
    figures = {
        "first": of_first.sum(0) / len(dialogs),
        "second": of_second.sum(0) / len(dialogs),
        "difference": differences.sum(0) / len(dialogs),
        "low": low,
        "high": high,
        "p": _sign_flip_p(differences, seed),
    }
    return {
        metric: {name: round(float(values[column]), 5) for name, values in figures.items()}
        for column, metric in enumerate(names)
    }


def _sign_flip_p(differences: np.ndarray, seed: int) -> np.ndarray:
    """How often swapping the systems in a random half of the dialogs gives a difference as large."""
    rng, observed = np.random.default_rng(seed), abs(differences.sum(0)) - 1e-9
    flipped = (rng.choice([-1.0, 1.0], len(differences)) @ differences for _ in range(SIGN_FLIPS))
    return (1 + np.sum([abs(total) >= observed for total in flipped], axis=0)) / (1 + SIGN_FLIPS)
