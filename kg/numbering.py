"""Texts as numbers. Millions of rows are then compared, sorted and joined in little time and memory."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

type Texts = pa.Array | pa.ChunkedArray


def numbered(*columns: Texts) -> tuple[pa.Array, list[np.ndarray]]:
    """The distinct texts, in the order in which they first come, and each column as indices into them."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    encoded = pa.chunked_array(chunks, pa.string()).dictionary_encode().chunks
    numbers = np.concatenate([np.empty(0, np.int32), *(chunk.indices.to_numpy() for chunk in encoded)])
    texts = encoded[-1].dictionary if encoded else pa.array([], pa.string())
    return texts, np.split(numbers, np.cumsum([len(column) for column in columns[:-1]], dtype=int))


def ranked(*columns: Texts) -> tuple[pa.Array, list[np.ndarray]]:
    """Like `numbered`, but the texts are sorted."""
    texts, numbers = numbered(*columns)
    order = pc.sort_indices(texts).to_numpy()
    ranks = np.empty(len(texts), np.int32)
    ranks[order] = np.arange(len(texts))
    return texts.take(order), [ranks[column] for column in numbers]


def row_keys(*columns: np.ndarray) -> np.ndarray:
    """One number for each row, which sorts as the row does. The columns hold no negative numbers."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if int(keys.max(initial=0)) * size >= 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys *= size
        keys += column
    return keys


def sorted_distinct(*columns: np.ndarray) -> np.ndarray:
    """Where each distinct row first stands, in the rows' sorted order."""
    return np.unique(row_keys(*columns), return_index=True)[1]
