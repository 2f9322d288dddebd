"""Counts words, and words near each other, in the training pairs: one Dask task a row group."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import dask
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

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
