"""Reads pairs from a release as token ids, a bounded window of row groups at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from train.profile.settings import ProfileBotSettings
from train.profile.vocabulary import END, UNKNOWN, Vocabulary

WINDOW_PAIRS = 500_000
TOKEN_COLUMNS = ["post_tokens", "response_tokens"]
Pair = tuple[list[int], list[int]]


def row_groups(release: Path, split: str, rng: np.random.Generator | None = None) -> Iterator[pa.Table]:
    """The split's tokens in each row group: in file order, or in an order drawn from `rng`."""
    with pq.ParquetFile(release / "pairs.parquet") as file:
        for group in rng.permutation(file.num_row_groups).tolist() if rng else range(file.num_row_groups):
            table = file.read_row_group(group, ["split", *TOKEN_COLUMNS])
            yield table.filter(pc.field("split") == split)


def count_words(release: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for table in row_groups(release, "train"):
        for column in TOKEN_COLUMNS:
            words, numbers = pc.value_counts(pc.list_flatten(table[column])).flatten()
            counts.update(dict(zip(words.to_pylist(), numbers.to_pylist(), strict=True)))
    return counts


class PairStream:
    """The pairs of a split whose reply is short enough and has no unknown character."""

    def __init__(
        self, release: Path, split: str, vocabulary: Vocabulary, settings: ProfileBotSettings
    ) -> None:
        self.release, self.split, self.vocabulary, self.settings = release, split, vocabulary, settings

    def count_reply_tokens(self) -> tuple[int, np.ndarray]:
        """The number of pairs, and how often each token id occurs in their replies."""
        pairs, counts = 0, np.zeros(len(self.vocabulary), np.int64)
        for replies in self.replies():
            pairs += len(replies)
            counts += np.bincount(replies.flatten().to_numpy(), minlength=len(counts))
        counts[END] = pairs
        return pairs, counts

    def replies(self) -> Iterator[pa.ListArray]:
        for table in row_groups(self.release, self.split):
            yield self._encode(table)["reply"].combine_chunks()

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[list[Pair]]:
        """One shuffled pass. Only the batch being used exists as Python objects."""
        for window in self._windows(rng):
            order = rng.permutation(len(window))
            for start in range(0, len(order), size):
                posts, replies = window.take(order[start : start + size]).to_pydict().values()
                yield list(zip(posts, replies, strict=True))

    def sample(self, size: int, seed: int) -> list[Pair]:
        return next(self.batches(size, np.random.default_rng(seed)), [])

    def _windows(self, rng: np.random.Generator) -> Iterator[pa.Table]:
        tables: list[pa.Table] = []
        for table in row_groups(self.release, self.split, rng):
            tables.append(self._encode(table))
            if sum(map(len, tables)) >= WINDOW_PAIRS:
                yield pa.concat_tables(tables).combine_chunks()
                tables = []
        if tables:
            yield pa.concat_tables(tables).combine_chunks()

    def _encode(self, table: pa.Table) -> pa.Table:
        posts, replies = (self._ids(table[column].combine_chunks()) for column in TOKEN_COLUMNS)
        lengths = pc.list_value_length(replies).to_numpy()
        usable = (lengths > 0) & (lengths <= self.settings.reply_tokens)
        usable[pc.list_parent_indices(replies).to_numpy()[replies.values.to_numpy() == UNKNOWN]] = False
        return pa.table({"post": posts, "reply": replies}).filter(usable)

    def _ids(self, texts: pa.ListArray) -> pa.ListArray:
        """Spells each distinct word once, and joins the spellings of each text's words."""
        words = texts.flatten().dictionary_encode()
        spellings = pa.array(map(self.vocabulary.spell, words.dictionary.to_pylist()), pa.list_(pa.int32()))
        spelt = spellings.take(words.indices)
        offsets = texts.offsets.to_numpy()
        return pa.ListArray.from_arrays(spelt.offsets.take(offsets - offsets[0]), spelt.values)
