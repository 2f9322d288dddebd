"""Fits a logistic regression by Newton's method. Importing scikit-learn would take longer than the fitting does."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

TOLERANCE = 5e-4  # of the first gradient's length
RESIDUAL_SHARE = 0.1  # what a step's conjugate gradients may leave unsolved
DIAGONAL_SHARE = 0.01  # of the curvature in their preconditioner
MAX_STEPS, MAX_CONJUGATE_STEPS = 50, 100


def fit_regression(
    features: sparse.csr_array, labels: np.ndarray, importance: np.ndarray, classes: int, penalty: float
) -> np.ndarray:
    """The weights that minimise sum(importance * cross-entropy) + penalty * sum(weights**2) / 2.

    They are [features, classes], or [features, 1] for the second of two classes. One thread and rounding keep the
    machine out of them.
    """
    features, importance = features.astype(np.float32), importance.astype(np.float32)[:, None]
    targets = (labels[:, None] == np.arange(classes))[:, classes == 2 :].astype(np.float32)
    scaled = features.power(2).T
    weights = np.zeros((features.shape[1], targets.shape[1]), np.float32)
    logits = np.zeros_like(targets)

    def loss(weights: np.ndarray, logits: np.ndarray) -> float:
        entropies = _log_sums(logits) - (targets * logits).sum(axis=1, keepdims=True)
        return (importance * entropies).sum(dtype=float) + penalty * (weights**2).sum(dtype=float) / 2

    def curvature(direction: np.ndarray) -> np.ndarray:
        change = features @ direction
        change -= np.einsum("rc,rc->r", change, chances)[:, None]
        return features.T @ (weighted * change) + penalty * direction

    first, lowest = 0.0, loss(weights, logits)
    with threadpool_limits(1):
        for _ in range(MAX_STEPS):
            chances = np.exp(logits - _log_sums(logits))
            weighted = importance * chances
            gradient = features.T @ (weighted - importance * targets) + penalty * weights
            length = float(np.linalg.norm(gradient))
            first = first or length
            if length <= TOLERANCE * first:
                break
            diagonal = penalty + DIAGONAL_SHARE * (scaled @ (weighted * (1 - chances)))
            step = _solve(curvature, -gradient, diagonal)
            change = features @ step
            for size in 0.5 ** np.arange(10, dtype=np.float32):
                if (reached := loss(weights + size * step, logits + size * change)) < lowest:
                    break
            else:
                break
            weights, logits, lowest = weights + size * step, logits + size * change, reached
    return weights.round(3) + 0


def _log_sums(logits: np.ndarray) -> np.ndarray:
    """[rows, 1]. A single column stands against a class whose logit is 0."""
    if logits.shape[1] == 1:
        return np.logaddexp(0, logits)
    highest = logits.max(axis=1, keepdims=True)
    return highest + np.log(np.exp(logits - highest).sum(axis=1, keepdims=True))


def _solve(times: Callable[[np.ndarray], np.ndarray], wanted: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """Roughly the x with times(x) = wanted, by preconditioned conjugate gradients."""
    solution, residual, direction = np.zeros_like(wanted), wanted.copy(), wanted / diagonal
    size = first = np.vdot(residual, direction)
    for _ in range(MAX_CONJUGATE_STEPS):
        image = times(direction)
        length = size / np.vdot(direction, image)
        solution += length * direction
        residual -= length * image
        scaled = residual / diagonal
        size, last = np.vdot(residual, scaled), size
        if size <= RESIDUAL_SHARE**2 * first:
            break
        direction = scaled + size / last * direction
    return solution
