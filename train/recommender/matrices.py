"""Ragged and sparse arrays: building, reweighting, choosing the best, and saving.

Sparse arrays have float32 values and int32 indices, since SciPy copies both sides of a product whose types differ.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from scipy import sparse
from torch import Tensor

from train.saving import halved, widened, write_tensors

CELLS_AT_ONCE = 4_000_000
"""The most entries of a dense array that has a row for each of many things."""


class Ragged(NamedTuple):
    """Rows of different lengths, end to end."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, rows: Iterable[Iterable[int]]) -> Ragged:
        values, offsets = array("q"), array("q", [0])
        for row in rows:
            values.extend(row)
            offsets.append(len(values))
        return cls(np.array(values, np.int64), np.array(offsets, np.int64))

    @classmethod
    def grouped(cls, values: np.ndarray, rows: np.ndarray, count: int) -> Ragged:
        """From values that are sorted by their rows."""
        return cls(values, rows.searchsorted(np.arange(count + 1)))

    @property
    def rows(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def take(self, rows: np.ndarray) -> Ragged:
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = np.concatenate([[0], lengths.cumsum()])
        shifts = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Ragged(self.values.take(np.arange(offsets[-1]) + shifts), offsets)

    def counts(self, width: int) -> sparse.csr_array:
        """The values as columns: how often each row has each."""
        return self.matrix(self.values, np.ones(len(self.values), np.float32), width)

    def matrix(self, columns: np.ndarray, weights: np.ndarray, width: int) -> sparse.csr_array:
        entries = weights.astype(np.float32), columns.astype(np.int32), self.offsets.astype(np.int32)
        matrix = sparse.csr_array(entries, shape=(len(self.offsets) - 1, width))
        matrix.sum_duplicates()
        return matrix


def one_hot(columns: np.ndarray, width: int) -> sparse.csr_array:
    return Ragged(columns, np.arange(len(columns) + 1)).counts(width)


def rows_of(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each entry."""
    return Ragged(matrix.indices, matrix.indptr).rows


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The same entries with other values, less the zeros. SciPy's own functions would first sort every row."""
    entries = values.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()
    changed = sparse.csr_array(entries, shape=matrix.shape)
    changed.eliminate_zeros()
    return changed


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr)))


def scale_columns(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_values(matrix, matrix.data * factors[matrix.indices])


def unit_rows(matrix: sparse.csr_array, order: int) -> sparse.csr_array:
    """Rows of length 1 in the given norm. An empty row stays empty."""
    lengths = np.bincount(rows_of(matrix), abs(matrix.data) ** order, matrix.shape[0]) ** (1 / order)
    return scale_rows(matrix, 1 / lengths.clip(min=1e-12))


def column_counts(matrix: sparse.csr_array) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def inverse_frequency(matrix: sparse.csr_array) -> np.ndarray:
    """Each column's idf."""
    return np.log((matrix.shape[0] + 1) / (column_counts(matrix) + 1)).astype(np.float32)


def feature_matrix(rows: Iterable[Iterable[str]]) -> tuple[sparse.csr_array, list[str]]:
    """1 where a row has a feature, and the features of the columns, which are sorted."""
    ids: dict[str, int] = defaultdict(count().__next__)
    found = Ragged.of(map(ids.__getitem__, row) for row in rows)
    features = sorted(ids)
    columns = np.argsort([ids[feature] for feature in features])
    return Ragged(columns[found.values], found.offsets).counts(len(features)).sign(), features


def shared_columns(matrix: sparse.csr_array) -> sparse.csr_array:
    """Those that at least two rows have."""
    return matrix[:, column_counts(matrix) > 1]


def chunks(count: int, size: int) -> list[np.ndarray]:
    """The numbers below `count`, `size` at a time. There is at least one chunk."""
    return np.split(np.arange(count), range(size, count, size))


def largest(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    """Each row's `k` greatest entries."""
    lengths, kept = np.diff(matrix.indptr), np.zeros(matrix.nnz, bool)
    kept[np.repeat(lengths <= k, lengths)] = True
    crowded, width = np.flatnonzero(lengths > k), lengths.max(initial=k + 1)
    for part in chunks(len(crowded), max(1, CELLS_AT_ONCE // width)):
        rows = crowded[part]
        padded = np.full((len(rows), width), -np.inf, np.float32)
        padded[np.arange(width) < lengths[rows, None]] = matrix[rows].data
        kept[matrix.indptr[rows, None] + torch.from_numpy(padded).topk(k).indices.numpy()] = True
    offsets = np.concatenate([[0], lengths.clip(max=k).cumsum()])
    columns = matrix.indices[kept]
    return Ragged(columns, offsets).matrix(columns, matrix.data[kept], matrix.shape[1])


def top_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """The best `k` columns of one row of scores, best first, without masked ones."""
    k = min(k, len(scores))
    candidates = np.flatnonzero((scores >= np.partition(scores, -k)[-k]) & (scores > -np.inf))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


def as_bytes(tensors: Mapping[str, Tensor], endings: tuple[str, ...]) -> dict[str, Tensor]:
    """Tables whose names end so get a byte for each number: its share of the greatest in its row."""
    stored = dict(tensors)
    for name in (name for name in tensors if name.endswith(endings)):
        peaks = stored[f"{name}.peaks"] = tensors[name].abs().amax(1, keepdim=True)
        stored[name] = (127 * tensors[name] / peaks.clamp(min=1e-12)).round().to(torch.int8)
    return stored


def from_bytes(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor * (stored[f"{name}.peaks"] / 127) if tensor.dtype == torch.int8 else tensor
        for name, tensor in stored.items()
        if not name.endswith(".peaks")
    }


_INDEX_PARTS = ("indices", "indptr", "shape")


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Dense and compressed-row arrays as safetensors, in half precision and the narrowest integers."""
    dense: dict[str, np.ndarray] = {}
    for name, values in arrays.items():
        if sparse.issparse(values):
            dense[f"{name}.data"] = values.data
            for part in _INDEX_PARTS:
                numbers = np.asarray(getattr(values, part))
                dense[f"{name}.{part}"] = numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
        elif values is not None:
            dense[name] = values
    write_tensors(path, halved({name: torch.from_numpy(values) for name, values in dense.items()}))


def load_arrays(path: Path) -> dict[str, Any]:
    arrays = {name: tensor.numpy() for name, tensor in widened(load_file(path, backend="pread")).items()}
    for name in [key.removesuffix(".indptr") for key in arrays if key.endswith(".indptr")]:
        indices, indptr, shape = (arrays.pop(f"{name}.{part}").astype(np.int32) for part in _INDEX_PARTS)
        arrays[name] = sparse.csr_array((arrays.pop(f"{name}.data"), indices, indptr), shape=shape.tolist())
    return arrays
