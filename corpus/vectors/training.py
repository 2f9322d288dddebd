"""Trains word vectors by factoring positive pointwise mutual information (Levy, Goldberg and Dagan 2015)."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

import dask
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse
from threadpoolctl import threadpool_limits

from corpus.languages.chinese import CUES
from corpus.vectors.settings import VectorSettings
from corpus.vectors.table import WordVectors, read_word2vec, unit_rows
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile


def embed_words(
    pairs: Path, settings: VectorSettings, word2vec: InputFile | None = None
) -> tuple[WordVectors, dict[str, int]]:
    """Vectors for the words of a pairs.parquet, and how many words were left out for each reason."""
    counts = count_words(pairs, sampled_groups(pairs, settings.max_pairs))
    if word2vec:
        vectors, in_file = read_word2vec(word2vec, counts, settings.max_words)
        dropped = {"unusable_or_past_max_words": in_file - len(vectors.words)}
    else:
        vectors = train_vectors(pairs, counts, settings)
        frequent = len(counts.filter(pc.greater_equal(counts["count"], settings.min_count)))
        vocabulary = min(frequent, settings.max_words)
        dropped = {
            "rare": len(counts) - frequent,
            "past_max_words": frequent - vocabulary,
            "no_context": vocabulary - len(vectors.words),
        }
    return vectors, {reason: count for reason, count in dropped.items() if count}


CONTEXTS = 10_000
CONTEXT_SMOOTHING = 0.75
SINGULAR_VALUE_POWER = 0.5
POWER_ITERATIONS = 3
OVERSAMPLING = 28
MOST_THREADS = 4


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
        basis = np.linalg.qr(_by_columns(lambda some: matrix.T @ (matrix @ some), basis)).Q
    projected = _by_columns(lambda some: matrix @ some, basis)
    squares, directions = np.linalg.eigh((projected.T @ projected).astype(np.float64))
    largest = np.flatnonzero(squares > 1e-5 * squares[-1])[::-1][:dimensions]
    weights = directions[:, largest] * squares[largest] ** ((SINGULAR_VALUE_POWER - 1) / 2)
    return np.pad(projected @ weights.astype(np.float32), ((0, 0), (0, dimensions - len(largest))))


def _by_columns(product: Callable[[np.ndarray], np.ndarray], dense: np.ndarray) -> np.ndarray:
    """A sparse product adds up each column alone, so sharing them among threads changes no bit."""
    workers = min(dask.config.get("num_workers", None) or 1, MOST_THREADS)
    with ThreadPoolExecutor(workers) as threads:
        return np.hstack(list(threads.map(product, np.array_split(dense, workers, axis=1))))


def _by_characters(words: list[str], matrix: np.ndarray) -> np.ndarray:
    """Each word as the mean of its Chinese characters, and each character as the mean of its words."""
    cells = [(row, ord(char)) for row, word in enumerate(words) for char in word if CUES.letter.match(char)]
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


# Counts are held for this many row groups at once.
GROUPS_AT_ONCE = 4


def sampled_groups(pairs: Path, max_pairs: int) -> list[int]:
    """The first row groups. Rows are in the order of a hash, so these are a random sample of the posts."""
    metadata = pq.read_metadata(pairs)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    return [group for group, first in enumerate(accumulate(sizes[:-1], initial=0)) if first < max_pairs]


def count_words(pairs: Path, groups: Sequence[int]) -> pa.Table:
    """Columns word and count, the most frequent first, and ties in the words' order."""
    counts = dask.compute(*(dask.delayed(_count_words)(pairs.absolute(), group) for group in groups))
    table = pa.concat_tables(counts).group_by("values").aggregate([("counts", "sum")])
    table = pa.table({"word": table["values"], "count": table["counts_sum"]})
    return table.sort_by([("count", "descending"), ("word", "ascending")])


def count_neighbours(
    pairs: Path, groups: Sequence[int], words: pa.Array, contexts: int, window: int
) -> sparse.csr_array:
    """[words, contexts], where the contexts are the first words. Nearer neighbours count for more.

    The counts are integers, so their sum doesn't depend on the order of adding.
    """
    total = sparse.csr_array((len(words), contexts), dtype=np.int32)
    shared_words = dask.delayed(words, traverse=False)
    for start in range(0, len(groups), GROUPS_AT_ONCE):
        tasks = [
            dask.delayed(_count_neighbours)(pairs.absolute(), group, shared_words, contexts, window)
            for group in groups[start : start + GROUPS_AT_ONCE]
        ]
        total += sum(dask.compute(*tasks))
    return total


def _sentences(pairs: Path, group: int) -> pa.ListArray:
    """Each training response, and each post once however many responses it has."""
    table = pq.ParquetFile(pairs).read_row_group(group, ["split", "post", "post_tokens", "response_tokens"])
    training = pc.equal(table["split"], "train").to_numpy()
    post_ids = table["post"].combine_chunks().dictionary_encode().indices.to_numpy()
    new_post = np.diff(post_ids, prepend=-1) != 0
    posts, responses = (
        table["post_tokens"].filter(training & new_post),
        table["response_tokens"].filter(training),
    )
    return pa.concat_arrays([posts.combine_chunks(), responses.combine_chunks()])


def _count_words(pairs: Path, group: int) -> pa.Table:
    return pa.Table.from_struct_array(pc.value_counts(_sentences(pairs, group).flatten()))


def _count_neighbours(
    pairs: Path, group: int, words: pa.Array, contexts: int, window: int
) -> sparse.csr_array:
    sentences = _sentences(pairs, group)
    ids = pc.index_in(sentences.flatten(), words).fill_null(-1).to_numpy()
    sentence_ids = pc.list_parent_indices(sentences).to_numpy()[ids >= 0]
    ids = ids[ids >= 0].astype(np.int64)

    # Word, context and weight in one integer: sorting those is far quicker than SciPy's summing of duplicates.
    keys = []
    for distance in range(1, window + 1):
        together = sentence_ids[distance:] == sentence_ids[:-distance]
        left, right = ids[:-distance][together], ids[distance:][together]
        for word, context in ((left, right), (right, left)):
            keys.append(((word * contexts + context) << 5 | window + 1 - distance)[context < contexts])
    packed = np.concatenate(keys)
    packed.sort()
    cells = packed >> 5
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    counts = np.add.reduceat(packed & 31, starts).astype(np.int32)
    cells = cells[starts]
    row_starts = np.searchsorted(cells, np.arange(len(words) + 1) * contexts).astype(np.int32)
    return sparse.csr_array((counts, (cells % contexts).astype(np.int32), row_starts), (len(words), contexts))
