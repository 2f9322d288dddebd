"""Recall, MRR and NDCG from the rank of each target, with confidence intervals."""

import numpy as np

CUTOFFS = (1, 10, 50)


def target_ranks(scores: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The rank, from 1, of each target in its row of `scores`.

    Among equal scores the earlier column comes first, as in `top_columns`. A masked target has rank infinity.
    """
    candidates, own = scores[rows], scores[rows, columns][:, None]
    earlier = np.arange(scores.shape[1]) < columns[:, None]
    ranks = 1.0 + np.count_nonzero((candidates > own) | ((candidates == own) & earlier), axis=1)
    return np.where(np.isneginf(own[:, 0]), np.inf, ranks)


def top_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """The best `k` columns of one row of scores, best first, without masked ones."""
    k = min(k, len(scores))
    candidates = np.flatnonzero((scores >= np.partition(scores, -k)[-k]) & (scores > -np.inf))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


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
