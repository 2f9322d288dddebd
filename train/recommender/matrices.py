"""Ragged and sparse arrays: building, reweighting, choosing the best, and saving."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse


class Ragged(NamedTuple):
    """Rows of different lengths, end to end."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], dtype: np.dtype | type = np.int64) -> Ragged:
        values = np.array([value for row in rows for value in row], dtype)
        return cls(values, np.cumsum([0, *map(len, rows)]))

    @property
    def rows(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def take(self, rows: np.ndarray) -> Ragged:
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = np.concatenate([[0], lengths.cumsum()])
        shifts = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Ragged(self.values[np.arange(offsets[-1]) + shifts], offsets)

    def counts(self, width: int) -> sparse.csr_array:
        """The values as columns: how often each row has each."""
        return self.matrix(self.values, np.ones(len(self.values)), width)

    def matrix(self, columns: np.ndarray, weights: np.ndarray, width: int) -> sparse.csr_array:
        entries = weights.astype(np.float32), (self.rows, columns)
        return sparse.csr_array(entries, shape=(len(self.offsets) - 1, width))


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return sparse.diags_array(factors.astype(np.float32), format="csr") @ matrix


def scale_columns(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return matrix @ sparse.diags_array(factors.astype(np.float32), format="csr")


def unit_rows(matrix: sparse.csr_array, order: int) -> sparse.csr_array:
    """Rows of length 1 in the given norm. An empty row stays empty."""
    lengths = abs(matrix).power(order).sum(1) ** (1 / order)
    return scale_rows(matrix, 1 / lengths.clip(min=1e-12))


def inverse_frequency(matrix: sparse.csr_array) -> np.ndarray:
    """Each column's idf."""
    rows, columns = matrix.shape
    return np.log((rows + 1) / (np.bincount(matrix.indices, minlength=columns) + 1)).astype(np.float32)


def shared_features(rows: Sequence[set[str]], at_least: int) -> sparse.csr_array:
    """1 where a row has a feature, with a column for each feature that `at_least` rows have."""
    counts = Counter(feature for row in rows for feature in row)
    ids = {
        feature: column for column, feature in enumerate(sorted(f for f in counts if counts[f] >= at_least))
    }
    return Ragged.of([sorted(ids[f] for f in row if f in ids) for row in rows]).counts(len(ids))


def top_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """The best `k` columns of one row of scores, best first, without masked ones."""
    k = min(k, len(scores))
    candidates = np.flatnonzero((scores >= np.partition(scores, -k)[-k]) & (scores > -np.inf))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


_CSR_PARTS = ("data", "indices", "indptr", "shape")


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Dense and compressed-row arrays, as safetensors."""
    dense: dict[str, np.ndarray] = {}
    for name, array in arrays.items():
        if sparse.issparse(array):
            dense |= {f"{name}.{part}": np.array(getattr(array, part)) for part in _CSR_PARTS}
        elif array is not None:
            dense[name] = array
    path.write_bytes(save(dense))


def load_arrays(path: Path) -> dict[str, Any]:
    arrays = load_file(path)
    for name in [key.removesuffix(".indptr") for key in arrays if key.endswith(".indptr")]:
        *entries, shape = (arrays.pop(f"{name}.{part}") for part in _CSR_PARTS)
        arrays[name] = sparse.csr_array(tuple(entries), shape=tuple(shape))
    return arrays
