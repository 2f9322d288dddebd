"""Fits the weights with which the networks' logits and the signals are added up."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from train.recommender.catalogue import Catalogue
from train.recommender.data import Contexts, Examples
from train.recommender.recommender import blended
from train.recommender.signals import Values

PRIOR_WEIGHTS = {
    "network": 0.6,
    "popularity": 0.15,
    "trend": 0.3,
    "followed": 0.1,
    "similar_cases": 0.3,
    "liked_together": 0.3,
    "liked_nearby": 0.2,
    "named_with": 1.0,
    "graph_edge": 4.0,
    "graph_match": 0.5,
    "graph_path": 0.3,
    "title": 0.5,
    "year": 0.5,
    "era": 0.1,
    "description": 1.5,
    "rare_path": 0.3,
    "peers": 0.15,
    "meaning": 0.3,
    "unlearnt": -1.0,
}
"""Rounded from the validation splits of ReDial and INSPIRED. A small validation split hardly moves them."""
PRIOR_STRENGTH = 10.0
RIVALS = 200
SAMPLED = 100
FEWEST_CASES, MOST_CASES = 300, 5_000
MOST_SCORES = 100_000_000
"""So few weights need few cases, and each case is scored against every item and every training case."""


def fit_blend(
    evidence: Callable[[Contexts], Iterator[tuple[str, Values]]],
    valid: Examples,
    catalogue: Catalogue,
    seed: int,
) -> dict[str, float]:
    """The weights that make the targets most likely.

    The softmax runs over each target's strongest rivals and a sample that stands for the other items.
    """
    if not len(valid):
        return PRIOR_WEIGHTS
    rng, most = np.random.default_rng(seed), min(max(MOST_SCORES // len(catalogue), FEWEST_CASES), MOST_CASES)
    if len(valid) > most:
        valid = valid.take(np.sort(rng.choice(len(valid), most, replace=False)))
    features, offsets = [], []
    for batch in valid.batches(catalogue.batch):
        values, shape, rows = dict(evidence(batch.contexts)), (len(batch), len(catalogue)), batch.targets.rows
        logits = blended(values.items(), PRIOR_WEIGHTS, shape).numpy()
        logits[batch.contexts.named(catalogue).coords] = -np.inf
        columns, batch_offsets = _candidates(logits[rows], batch.targets.values, rng)
        dense = (
            np.broadcast_to(v, shape) if isinstance(v, np.ndarray) else v.toarray() for v in values.values()
        )
        features.append(np.stack([value[rows[:, None], columns] for value in dense], -1, dtype=np.float32))
        offsets.append(batch_offsets)
    prior = torch.tensor([PRIOR_WEIGHTS[name] for name in values])
    fitted = _most_likely(torch.from_numpy(np.vstack(features)), torch.from_numpy(np.vstack(offsets)), prior)
    return {name: round(weight, 3) for name, weight in zip(values, fitted.tolist(), strict=True)}


def _most_likely(features: Tensor, offsets: Tensor, prior: Tensor) -> Tensor:
    """Newton's method, with steps halved until they help. `features` are [targets, candidates, signals]."""
    features = features - features[:, :1]

    def loss(weights: Tensor) -> Tensor:
        surprise = (features @ weights + offsets).logsumexp(1).double().sum()
        return surprise + PRIOR_STRENGTH * (weights - prior).square().sum() / 2

    weights = prior
    for _ in range(30):
        weighted = features * (features @ weights + offsets).softmax(1)[..., None]
        means = weighted.sum(1)
        hessian = weighted.flatten(0, 1).T @ features.flatten(0, 1) - means.T @ means
        gradient = means.sum(0) + PRIOR_STRENGTH * (weights - prior)
        step, before = (
            torch.linalg.solve(hessian + PRIOR_STRENGTH * torch.eye(len(prior)), gradient),
            loss(weights),
        )
        while step.abs().max() > 1e-3 and loss(weights - step) > before:
            step /= 2
        weights = weights - step
        if step.abs().max() <= 1e-2:
            break
    return weights


def _candidates(
    logits: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Columns for each target, itself first, and the log of how many items each stands for. Overwrites `logits`."""
    count, items = logits.shape
    rows = np.arange(count)[:, None]
    columns, offsets = [targets[:, None]], [np.zeros((count, 1))]
    logits[rows, columns[0]] = -np.inf
    rivals = torch.from_numpy(logits).topk(min(RIVALS, items), sorted=False).indices.numpy()
    for chosen, stands_for in ((rivals, 1), (rng.integers(items, size=(count, SAMPLED)), items / SAMPLED)):
        columns.append(chosen)
        offsets.append(np.where(np.isneginf(logits[rows, chosen]), -np.inf, np.log(stands_for)))
        logits[rows, chosen] = -np.inf
    return np.hstack(columns), np.hstack(offsets, dtype=np.float32)
