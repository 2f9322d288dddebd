"""Scores rankers on held-out dialogs: recall, MRR and NDCG, with confidence intervals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from dialoom.core.errors import InputError
from train.loop import OnProgress, silently
from train.recommender.catalogue import Catalogue
from train.recommender.data import BATCH, Case, Context, find_cases
from train.recommender.settings import KbrdEvaluationSettings
from train.turns import Dialog

CUTOFFS = (1, 10, 50)


class Ranker(Protocol):
    """Whatever orders a catalogue for a conversation: a trained recommender, a baseline, or your own."""

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        """Higher is better, and -inf is never offered. [contexts, items], in the catalogue's order."""


class Popularity:
    """Items by the number of recommender turns that name them."""

    def __init__(self, catalogue: Catalogue, dialogs: Sequence[Dialog]) -> None:
        _require_known_items(dialogs, catalogue)
        turns = ((dialog, turn) for dialog in dialogs for turn in dialog.turns if turn.role == "recommender")
        columns = [catalogue.index[item] for dialog, turn in turns for item in dialog.targets(turn)]
        self.counts = np.bincount(np.array(columns, np.int64), minlength=len(catalogue)).astype(np.float32)

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        return np.tile(self.counts, (len(contexts), 1))


@dataclass(frozen=True)
class CopyContext:
    """The items that the dialog has named, latest first, and then the others by popularity."""

    catalogue: Catalogue
    popularity: Popularity

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        scores = self.popularity.scores(contexts) - self.popularity.counts.max()
        for row, context in enumerate(contexts):
            items = [mention.item_id for turn in context for mention in turn.mentions if mention.item_id]
            for place, item in enumerate(items, 1):
                scores[row, self.catalogue.index[item]] = place
        return scores


def baselines(catalogue: Catalogue, training_dialogs: Sequence[Dialog]) -> dict[str, Ranker]:
    popularity = Popularity(catalogue, training_dialogs)
    return {"popularity": popularity, "copy_context": CopyContext(catalogue, popularity)}


def evaluate_rankers(
    rankers: Mapping[str, Ranker],
    catalogue: Catalogue,
    dialogs: Sequence[Dialog],
    settings: KbrdEvaluationSettings | None = None,
    on_progress: OnProgress = silently,
) -> dict[str, Any]:
    """Metrics by case set (new_items, standard), masking and ranker."""
    settings = settings or KbrdEvaluationSettings()
    _require_known_items(dialogs, catalogue)
    cases = [case for case in find_cases(dialogs) if case.by_recommender]
    ranks = _ranks(rankers, catalogue, cases, on_progress)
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


def _require_known_items(dialogs: Sequence[Dialog], catalogue: Catalogue) -> None:
    mentions = (mention for dialog in dialogs for turn in dialog.turns for mention in turn.mentions)
    for mention in mentions:
        if mention.item_id and mention.item_id not in catalogue.index:
            raise InputError(
                f"The dialogs name item {mention.item_id}, which the recommender lacks. Train it on this release."
            )


def _ranks(
    rankers: Mapping[str, Ranker], catalogue: Catalogue, cases: list[Case], on_progress: OnProgress
) -> dict[tuple[str, str], list[float]]:
    ranks: dict[tuple[str, str], list[float]] = defaultdict(list)
    for start in range(0, len(cases), BATCH):
        batch = cases[start : start + BATCH]
        contexts = [case.context for case in batch]
        targets = [(row, catalogue.index[item]) for row, case in enumerate(batch) for item in case.items]
        rows, columns = np.array(targets).T
        named = catalogue.named(contexts)
        for system, ranker in rankers.items():
            scores = np.asarray(ranker.scores(contexts))
            if scores.shape != named.shape or np.isnan(scores).any():
                raise InputError(
                    f"The ranker '{system}' must give a number for each context and item, {named.shape}, and no NaN."
                )
            ranks["masked", system] += target_ranks(np.where(named, -np.inf, scores), rows, columns).tolist()
            ranks["unmasked", system] += target_ranks(scores, rows, columns).tolist()
        on_progress(start + len(batch), len(cases))
    return ranks


def target_ranks(scores: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The rank, from 1, of each target in its row of `scores`.

    Among equal scores the earlier column comes first, as in `top_columns`. A masked target has rank infinity.
    """
    candidates, own = scores[rows], scores[rows, columns][:, None]
    earlier = np.arange(scores.shape[1]) < columns[:, None]
    ranks = 1.0 + np.count_nonzero((candidates > own) | ((candidates == own) & earlier), axis=1)
    return np.where(np.isneginf(own[:, 0]), np.inf, ranks)


def _target_scores(ranks: np.ndarray) -> dict[str, np.ndarray]:
    """Each metric's value for each target. A target is a case of its own, so the ideal DCG is 1."""
    gains = {"recall": np.ones(len(ranks)), "mrr": 1 / ranks, "ndcg": 1 / np.log2(ranks + 1)}
    return {
        f"{name}@{k}": np.where(ranks <= k, gain, 0.0)
        for name, gain in gains.items()
        for k in CUTOFFS
        if k > 1 or name == "recall"  # at 1 the three are equal
    }


def ranking_metrics(ranks: np.ndarray, dialogs: np.ndarray, resamples: int, seed: int) -> dict[str, float]:
    """Each metric's mean over the targets, with the `_low` and `_high` ends of a 95% percentile interval.

    Whole dialogs are resampled, because the targets of one are not independent.
    """
    _, groups, sizes = np.unique(dialogs, return_inverse=True, return_counts=True)
    scores = _target_scores(ranks)
    sums = np.stack([np.bincount(groups, values) for values in scores.values()], axis=1)
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(resamples))
    lows, highs = np.percentile(
        [sums[drawn].sum(0) / sizes[drawn].sum() for drawn in draws], [2.5, 97.5], axis=0
    )
    return {
        name + suffix: round(float(value), 5)
        for name, mean, low, high in zip(scores, sums.sum(0) / len(ranks), lows, highs, strict=True)
        for suffix, value in (("", mean), ("_low", low), ("_high", high))
    }
