"""Texts as sparse rows of hashed character n-grams."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse


def ngram_matrix(texts: Sequence[str], buckets: int) -> sparse.csr_array:
    """[texts, buckets]: 1 for each hashed character and pair of characters, a text's start and end included."""
    joined = "\n".join(["", *(text.replace("\n", " ") for text in texts), ""])
    codes = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    singles, pairs = codes[:-1] * 7919, (codes[:-1] * 1_000_003 + codes[1:]) % (2**31 - 1) * 48_271 >> 7
    columns = np.stack([singles, pairs], 1).ravel() % buckets
    starts = 2 * np.flatnonzero(codes == ord("\n"))
    matrix = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(texts), buckets))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def inverse_frequencies(ngrams: sparse.csr_array) -> np.ndarray:
    return np.log((ngrams.shape[0] + 2) / (ngrams.sum(0) + 1), dtype=np.float32)


def unit_rows(ngrams: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """With each column's weight in place of its ones, and each row scaled to length 1."""
    values = weights[ngrams.indices]
    lengths = np.sqrt(np.add.reduceat(values**2, ngrams.indptr[:-1]))
    values /= np.repeat(lengths, np.diff(ngrams.indptr))
    return sparse.csr_array((values, ngrams.indices, ngrams.indptr), ngrams.shape)
