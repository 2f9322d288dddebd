"""Fits the weights of the networks' logits and of each signal on validation cases."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from train.recommender.contexts import Contexts, Examples

PRIOR_WEIGHTS = {
    "network": 0.7,
    "popularity": 0.15,
    "trend": 0.35,
    "followed": 0.7,
    "similar_cases": 0.25,
    "graph_edge": 4.0,
    "graph_path": 0.4,
    "title": 0.6,
    "year": 0.5,
    "meaning": 0.3,
}
"""Rounded from ReDial's validation split. A small validation split hardly moves them."""
PRIOR_STRENGTH = 10.0
RIVALS = 200
SAMPLED = 100
MOST_CASES = 5_000
"""Enough for ten weights. Each is compared with every training case, so all of them would take quadratic time."""


def fit_blend(
    evidence: Callable[[Contexts], Iterator[tuple[str, np.ndarray]]], valid: Examples, seed: int
) -> dict[str, float]:
    """The weights that make the targets most likely. `evidence` starts with the network's masked logits.

    The softmax runs over each target's strongest rivals and a sample that stands for the other items.
    """
    if not len(valid):
        return PRIOR_WEIGHTS
    rng = np.random.default_rng(seed)
    if len(valid) > MOST_CASES:
        valid = valid.take(np.sort(rng.choice(len(valid), MOST_CASES, replace=False)))
    feature_batches, offset_batches = [], []
    for batch in valid.batches():
        values = dict(evidence(batch.contexts))
        rows, shape = batch.targets.rows, values["network"].shape
        columns, batch_offsets = _candidates(values["network"][rows], batch.targets.values, rng)
        gathered = [np.broadcast_to(value, shape)[rows[:, None], columns] for value in values.values()]
        feature_batches.append(np.nan_to_num(np.stack(gathered), neginf=0))
        offset_batches.append(batch_offsets)
    features, offsets = np.concatenate(feature_batches, 1, dtype=float), np.concatenate(offset_batches)
    prior = np.array([PRIOR_WEIGHTS[name] for name in values])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probs = log_softmax(np.einsum("f,ftc->tc", weights, features) + offsets, axis=1)
        pull = PRIOR_STRENGTH * (weights - prior)
        gradient = np.einsum("tc,ftc->f", np.exp(log_probs), features) - features[:, :, 0].sum(1)
        return pull @ (weights - prior) / 2 - log_probs[:, 0].sum(), gradient + pull

    fitted = minimize(loss_and_gradient, prior, jac=True, method="BFGS", options={"gtol": 0.1}).x
    return dict(zip(values, fitted.round(3).tolist(), strict=True))


def _candidates(
    logits: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Columns for each target, itself first, and the log of how many items each stands for."""
    count, items = logits.shape
    rows, others = np.arange(count)[:, None], logits.copy()
    columns, offsets = [targets[:, None]], [np.zeros((count, 1))]
    others[rows, columns[0]] = -np.inf
    rivals = np.argpartition(-others, min(RIVALS, items - 1), axis=1)[:, :RIVALS]
    for chosen, stands_for in ((rivals, 1), (rng.integers(items, size=(count, SAMPLED)), items / SAMPLED)):
        columns.append(chosen)
        offsets.append(np.where(np.isneginf(others[rows, chosen]), -np.inf, np.log(stands_for)))
        others[rows, chosen] = -np.inf
    return np.hstack(columns), np.hstack(offsets)
