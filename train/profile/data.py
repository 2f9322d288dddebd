"""Reads a release: pairs as token ids, a bounded window at a time, and the posts and triples that mining found."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from train.profile.settings import ProfileBotSettings
from train.vocabulary import UNKNOWN_TOKEN, Vocabulary, most_frequent

# <withhold> is unused, and keeps the ids of format 1.
MARKS = ("<pad>", UNKNOWN_TOKEN, "<start>", "<end>", "<withhold>", "<no post>")
PAD, UNKNOWN, START, END, _, NO_POST = range(len(MARKS))
WORD_SHARE = 0.65  # of the vocabulary; characters fill the rest
WINDOW_PAIRS = 500_000
PERSONA_PAIRS, PERSONAS = "persona_pairs.parquet", "personas.json"
TOKEN_COLUMNS = ["post_tokens", "response_tokens"]
# Replies learnt without their post give P(reply), against which relevance is measured when chatting.
POSTLESS_SHARE = 0.06
VALIDATION_PAIRS = 2000
MOST_ROWS = 100_000
LEAST_NAME_CLAIMS = 3
type Pair = tuple[list[int], list[int]]


def profile_vocabulary(keys: Sequence[str], words: Sequence[str]) -> Vocabulary:
    """Marks first, then one slot for the value of each profile key, then words and characters."""
    return Vocabulary([*MARKS, *(f"<value of {key}>" for key in keys), *words], spell_out=True)


def choose_words(counts: Mapping[str, int], size: int) -> list[str]:
    """The frequent words, then the characters that best spell the others."""
    words = most_frequent(counts, int(size * WORD_SHARE), least=2)
    kept = set(words)
    characters: Counter[str] = Counter()
    for word, count in counts.items():
        for character in set(word) - kept:
            characters[character] += count
    return words + most_frequent(characters, size - len(words))


def row_groups(
    release: Path, split: str, rng: np.random.Generator | None = None, columns: Sequence[str] = TOKEN_COLUMNS
) -> Iterator[pa.Table]:
    """The split's pairs in each row group: in file order, or in an order drawn from `rng`.

    Those in which mining found another bot's persona are left out.
    """
    wanted, read = pc.field("split") == split, ["split", *columns]
    if (release / PERSONA_PAIRS).exists():
        wanted &= ~pc.field("pair_id").isin(pq.read_table(release / PERSONA_PAIRS)["pair_id"])
        read.append("pair_id")
    with pq.ParquetFile(release / "pairs.parquet") as file:
        for group in rng.permutation(file.num_row_groups).tolist() if rng else range(file.num_row_groups):
            yield file.read_row_group(group, read).filter(wanted)


def pair_texts(release: Path, split: str, limit: int) -> tuple[list[str], list[str]]:
    """Posts and their replies. A release's rows are in hash order, so the first are a fair sample."""
    posts: list[str] = []
    replies: list[str] = []
    for table in row_groups(release, split, columns=["post", "response"]):
        posts += table["post"][: limit - len(posts)].to_pylist()
        replies += table["response"][: limit - len(replies)].to_pylist()
        if len(posts) == limit:
            break
    return posts, replies


def count_words(release: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for table in row_groups(release, "train"):
        for column in TOKEN_COLUMNS:
            words, numbers = pc.value_counts(pc.list_flatten(table[column])).flatten()
            counts.update(dict(zip(words.to_pylist(), numbers.to_pylist(), strict=True)))
    return counts


def drop_some_posts(pairs: list[Pair]) -> list[Pair]:
    kept = len(pairs) - int(POSTLESS_SHARE * len(pairs))
    return pairs[:kept] + [([], reply) for _, reply in pairs[kept:]]


class PairStream:
    """The pairs of a split whose reply is short enough and has no unknown character."""

    def __init__(
        self, release: Path, split: str, vocabulary: Vocabulary, settings: ProfileBotSettings
    ) -> None:
        self.release, self.split, self.vocabulary, self.settings = release, split, vocabulary, settings
        self._kept: list[pa.Table] = []

    def count_reply_tokens(self) -> tuple[int, np.ndarray]:
        """The number of pairs, and how often each token id occurs in their replies."""
        pairs, counts = 0, np.zeros(len(self.vocabulary), np.int64)
        for replies in self.replies():
            pairs += len(replies)
            counts += np.bincount(replies.flatten().to_numpy(), minlength=len(counts))
        counts[END] = pairs
        return pairs, counts

    def replies(self) -> Iterator[pa.ListArray]:
        return (table["reply"].combine_chunks() for table in self._tables())

    def first_window(self) -> pa.Table:
        return next(self._windows())

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[list[Pair]]:
        """One shuffled pass. A batch has posts of about one length, so the encoder takes few steps."""
        for window in self._windows(rng):
            order = rng.permutation(len(window))
            lengths = pc.list_value_length(window["post"]).to_numpy().clip(max=self.settings.post_tokens)
            order = order[lengths[order].argsort(kind="stable")]
            for start in rng.permutation(range(0, len(order), size)):
                yield _pairs(window, rng.permutation(order[start : start + size]))

    def sample(self, size: int, seed: int) -> list[Pair]:
        rng = np.random.default_rng(seed)
        return next(
            (_pairs(window, rng.permutation(len(window))[:size]) for window in self._windows(rng)), []
        )

    def _tables(self, rng: np.random.Generator | None = None) -> Iterator[pa.Table]:
        """A table for each row group. Those of a split that fits in one window are read only once."""
        if self._kept:
            order = rng.permutation(len(self._kept)) if rng else range(len(self._kept))
            yield from (self._kept[group] for group in order)
            return
        tables: list[pa.Table] = []
        pairs = 0
        for table in map(self._encode, row_groups(self.release, self.split, rng)):
            pairs += len(table)
            tables = [*tables, table] if pairs <= WINDOW_PAIRS and not rng else []
            yield table
        self._kept = tables

    def _windows(self, rng: np.random.Generator | None = None) -> Iterator[pa.Table]:
        tables: list[pa.Table] = []
        for table in self._tables(rng):
            tables.append(table)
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
        spellings = pa.array(
            (self.vocabulary.encode([word]) for word in words.dictionary.to_pylist()), pa.list_(pa.int32())
        )
        spelt = spellings.take(words.indices)
        offsets = texts.offsets.to_numpy()
        return pa.ListArray.from_arrays(spelt.offsets.take(offsets - offsets[0]), spelt.values)


def _pairs(window: pa.Table, rows: np.ndarray) -> list[Pair]:
    posts, replies = window.take(rows).to_pydict().values()
    return list(zip(posts, replies, strict=True))


class LabelledPost(NamedTuple):
    tokens: list[str]
    key: str | None  # None unless the post asks for the listener's value


def sampled_rows(table: pa.Table, limit: int, seed: int) -> list[dict]:
    return table.take(np.sort(np.random.default_rng(seed).permutation(len(table))[:limit])).to_pylist()


def labelled_posts(release: Path, split: str, limit: int = MOST_ROWS, seed: int = 0) -> list[LabelledPost]:
    """Posts on the topic of some key, whether or not they ask for it."""
    table = pq.read_table(
        release / "post_labels.parquet",
        columns=["post_tokens", "key", "positive"],
        filters=pc.field("split") == split,
    )
    rows = sampled_rows(table, limit, seed)
    return [LabelledPost(row["post_tokens"], row["key"] if row["positive"] else None) for row in rows]


def corpus_names(release: Path) -> list[str]:
    """Names that the corpus's speakers often give as their own. A corpus of a bot's replies has one."""
    table = pq.read_table(release / "triples.parquet", columns=["value"], filters=pc.field("key") == "name")
    counts = Counter(table["value"].to_pylist())
    names = {name for name, claims in counts.items() if claims >= LEAST_NAME_CLAIMS and len(name) > 1}
    if (release / PERSONAS).exists():
        names.update(json.loads((release / PERSONAS).read_bytes())["names"])
    return sorted(names)
