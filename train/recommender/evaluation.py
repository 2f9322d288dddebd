"""Scores a recommender and two baselines on held-out dialogs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from dialoom.core.errors import InputError
from train.progress import OnProgress, silently
from train.recommender.cases import Case, find_cases
from train.recommender.catalogue import Catalogue
from train.recommender.contexts import BATCH
from train.recommender.metrics import ranking_metrics, target_ranks
from train.recommender.recommender import Recommender
from train.recommender.settings import KbrdEvaluationSettings
from train.turns import Dialog


def evaluate_recommendations(
    recommender: Recommender,
    dialogs: Sequence[Dialog],
    training_dialogs: Sequence[Dialog],
    settings: KbrdEvaluationSettings,
    on_progress: OnProgress = silently,
) -> dict[str, Any]:
    """Metrics by case set (new_items, standard), masking and system. The baselines count `training_dialogs`."""
    named = (
        m.item_id for d in (*dialogs, *training_dialogs) for t in d.turns for m in t.mentions if m.item_id
    )
    if unknown := next((item for item in named if item not in recommender.catalogue.index), None):
        raise InputError(
            f"The dialogs name item {unknown}, which the recommender lacks. Train it on this release."
        )
    cases = [case for case in find_cases(dialogs) if case.by_recommender]
    ranks = _ranks(recommender, cases, _popularity(training_dialogs, recommender.catalogue), on_progress)
    dialog_of = np.array([case.dialog for case in cases for _ in case.items])
    new = np.array([item in case.new_items for case in cases for item in case.items], bool)
    report: dict[str, Any] = {}
    for name, keep, turns in [
        ("new_items", new, sum(bool(case.new_items) for case in cases)),
        ("standard", np.ones_like(new), len(cases)),
    ]:
        report[name] = {"turns": turns, "targets": int(keep.sum())}
        for (masking, system), found in ranks.items() if turns else ():
            report[name].setdefault(masking, {})[system] = ranking_metrics(
                np.array(found)[keep], dialog_of[keep], settings.resamples, settings.seed
            )
    return report


def _ranks(
    recommender: Recommender,
    cases: list[Case],
    popularity: np.ndarray,
    on_progress: OnProgress,
) -> dict[tuple[str, str], list[float]]:
    catalogue = recommender.catalogue
    ranks: dict[tuple[str, str], list[float]] = defaultdict(list)
    for start in range(0, len(cases), BATCH):
        batch = cases[start : start + BATCH]
        contexts = [case.context for case in batch]
        rows, columns = np.array(
            [(row, catalogue.index[i]) for row, case in enumerate(batch) for i in case.items]
        ).T
        named = recommender.named(contexts).numpy()
        for system, scores in {
            "model": recommender.item_log_probs(contexts).numpy(),
            "popularity": np.broadcast_to(popularity, named.shape),
            "copy_context": _copy_context(batch, popularity, catalogue),
        }.items():
            ranks["masked", system] += target_ranks(np.where(named, -np.inf, scores), rows, columns).tolist()
            ranks["unmasked", system] += target_ranks(scores, rows, columns).tolist()
        on_progress(start + len(batch), len(cases))
    return ranks


def _popularity(dialogs: Sequence[Dialog], catalogue: Catalogue) -> np.ndarray:
    """How many recommender turns name each item."""
    turns = ((dialog, turn) for dialog in dialogs for turn in dialog.turns if turn.role == "recommender")
    columns = [catalogue.index[item] for dialog, turn in turns for item in dialog.targets(turn)]
    return np.bincount(np.array(columns, np.int64), minlength=len(catalogue)).astype(np.float32)


def _copy_context(cases: list[Case], popularity: np.ndarray, catalogue: Catalogue) -> np.ndarray:
    """The items that the dialog has named, latest first, and then the others by popularity."""
    scores = np.tile(popularity - popularity.max(), (len(cases), 1))
    for row, case in enumerate(cases):
        items = [mention.item_id for turn in case.context for mention in turn.mentions if mention.item_id]
        for place, item in enumerate(items, 1):
            scores[row, catalogue.index[item]] = place
    return scores
