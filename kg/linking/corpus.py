"""The messages, read once for all that is learnt from them and found in them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from kg.languages.language import Language
from kg.languages.words import Words
from kg.linking.frames import rows_frame
from kg.linking.marks import MarkFinder

# Reading and linking a part takes some twenty times its size in memory for a moment.
PART_BYTES = 16_000_000


class Part(NamedTuple):
    """Whole dialogs. A text that several of their messages have is read once, and known by its number."""

    places: pa.Table  # each message's dialog_id and position
    numbers: np.ndarray  # of each message's text
    texts: pa.Array
    counted: (
        np.ndarray
    )  # whether a text is learnt from: it is in the training split, and in no earlier part's
    words: Words
    marks: pl.DataFrame  # number, start, end and item_id


def read_corpus(messages: pa.Table, language: Language, finder: MarkFinder) -> list[Part]:
    """Each dialog's messages must be adjacent, and count from position 0."""
    encoded = messages["text"].combine_chunks().dictionary_encode()
    codes, training = encoded.indices.to_numpy(), pc.equal(messages["split"], "train").to_numpy()
    is_counted = np.zeros(len(encoded.dictionary), bool)
    parts = []
    for start, end in _bounds(messages):
        distinct, numbers = np.unique(codes[start:end], return_inverse=True)
        before = is_counted[distinct]
        is_counted[codes[start:end][training[start:end]]] = True
        places, texts = (
            messages.select(["dialog_id", "position"])[start:end],
            encoded.dictionary.take(distinct),
        )
        listed = texts.to_pylist()
        counted = is_counted[distinct] & ~before
        marks = rows_frame(
            finder.find_all(listed), number=pl.Int64, start=pl.Int32, end=pl.Int32, item_id=pl.String
        )
        parts.append(Part(places, numbers, texts, counted, language.read_all(listed), marks))
    return parts


def dialog_starts(messages: pa.Table) -> np.ndarray:
    return np.flatnonzero(messages["position"].to_numpy() == 0)


def _bounds(messages: pa.Table) -> Iterator[tuple[int, int]]:
    starts, sizes = dialog_starts(messages), pc.binary_length(messages["text"]).to_numpy()
    _, firsts = np.unique(sizes.cumsum(dtype=np.int64)[starts] // PART_BYTES, return_index=True)
    return pairwise([*starts[firsts].tolist(), len(messages)])
