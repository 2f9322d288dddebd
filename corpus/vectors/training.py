"""Trains word vectors by factoring positive pointwise mutual information (Levy, Goldberg and Dagan 2015)."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from threadpoolctl import threadpool_limits

from corpus.vectors.counting import count_neighbours, sampled_groups
from corpus.vectors.settings import VectorSettings
from corpus.vectors.table import WordVectors, unit_rows
from dialoom.core.errors import InputError

CONTEXTS = 10_000
CONTEXT_SMOOTHING = 0.75
SINGULAR_VALUE_POWER = 0.5
POWER_ITERATIONS = 3
OVERSAMPLING = 28


def train_vectors(pairs: Path, word_counts: pa.Table, settings: VectorSettings) -> WordVectors:
    """`word_counts` is from `count_words`. A word with no neighbours and no shared character is left out."""
    vocabulary = word_counts.filter(pc.greater_equal(word_counts["count"], settings.min_count))
    vocabulary = vocabulary.slice(0, settings.max_words).combine_chunks()
    too_small = InputError(f"{pairs}: too little text to train word vectors. Import more pairs.")
    if not len(vocabulary):
        raise too_small
    words = vocabulary["word"].chunk(0)
    groups = sampled_groups(pairs, settings.max_pairs)
    counts = count_neighbours(pairs, groups, words, min(CONTEXTS, len(words)), settings.window)
    if not counts.nnz:
        raise too_small
    # BLAS adds in another order on another number of threads, which would change the last bits.
    with threadpool_limits(1):
        matrix = unit_rows(_factor(positive_pmi(counts), settings.dimensions, settings.seed))
    matrix = unit_rows(matrix + settings.character_weight * _by_characters(words.to_pylist(), matrix))
    found = matrix.any(axis=1)
    return WordVectors(words.filter(found).to_pylist(), vocabulary["count"].to_numpy()[found], matrix[found])


def positive_pmi(counts: sparse.csr_array) -> sparse.csr_array:
    """max(0, log(P(context | word) / P(context))), where P(context) is flattened by CONTEXT_SMOOTHING."""
    smoothed = counts.sum(axis=0).astype(np.float64) ** CONTEXT_SMOOTHING
    values = counts.data.astype(np.float32)
    values /= np.repeat(counts.sum(axis=1).astype(np.float32), np.diff(counts.indptr))
    values /= (smoothed / smoothed.sum()).astype(np.float32)[counts.indices]
    np.log(np.maximum(values, 1, out=values), out=values)
    pmi = sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)
    pmi.eliminate_zeros()
    return pmi


def _factor(matrix: sparse.csr_array, dimensions: int, seed: int) -> np.ndarray:
    """U S^p of a randomised SVD, padded with zeros if the matrix has fewer directions."""
    width = min(dimensions + OVERSAMPLING, matrix.shape[1])
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    projected = matrix @ basis
    squares, directions = np.linalg.eigh((projected.T @ projected).astype(np.float64))
    largest = np.flatnonzero(squares > 1e-5 * squares[-1])[::-1][:dimensions]
    weights = directions[:, largest] * squares[largest] ** ((SINGULAR_VALUE_POWER - 1) / 2)
    return np.pad(projected @ weights.astype(np.float32), ((0, 0), (0, dimensions - len(largest))))


def _by_characters(words: list[str], matrix: np.ndarray) -> np.ndarray:
    """Each word as the mean of its Chinese characters, and each character as the mean of its words."""
    cells = [(row, ord(char)) for row, word in enumerate(words) for char in word if "㐀" <= char <= "鿿"]
    if not cells:
        return np.zeros_like(matrix)
    rows, codes = np.array(cells).T
    columns = np.unique(codes, return_inverse=True)[1]
    spelling = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, columns)), (len(words), columns.max() + 1)
    )
    # Without centring, the direction that all words share would be most of every mean.
    characters = unit_rows(spelling.T @ (matrix - matrix.mean(axis=0)))
    return unit_rows(spelling @ characters)
