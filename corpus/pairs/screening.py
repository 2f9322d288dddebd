"""Step 2 of the import: clean a part's texts, and drop the pairs that fail on their own."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from corpus.hashing import MIXER, scramble
from corpus.pairs.reading import DETAIL_COLUMNS, read_part, write_part
from corpus.pairs.schema import PairSettings
from corpus.text import filters
from corpus.text.cleaning import clean_texts
from corpus.text.folding import code_points

MAX_RAW_CHARS = 20_000
LONG_RESPONSE_CHARS = 8
POST_END_LETTERS, RESPONSE_END_LETTERS = 5, 8


@dataclass(frozen=True)
class Screened:
    """`dropped` holds each reason's count and first places; `removed` counts pairs for each kind of removal."""

    path: Path
    rows: int
    dropped: dict[str, tuple[int, list[int]]]
    removed: np.ndarray


def screen_part(raw_path: Path, settings: PairSettings) -> Screened:
    """Write the kept rows ordered by the post's hash, so that step 4 finds each of its ranges in one piece."""
    raw = read_part(raw_path)
    post_column = raw["post"].chunk(0)
    posts, responses = post_column.indices.to_numpy(), raw["response_id"].to_numpy()
    oversized = pc.greater(pc.utf8_length(post_column.dictionary), MAX_RAW_CHARS)
    cleaned = clean_texts(pc.if_else(oversized, "", post_column.dictionary).to_pylist(), settings)
    texts = cleaned.batch.strings
    lengths = pc.utf8_length(texts).to_numpy()

    def either(flags: np.ndarray) -> np.ndarray:
        return flags[posts] | flags[responses]

    blocked_words = [word for word in clean_texts(settings.blocked_words, settings).batch.lines() if word]
    failures = {
        "too_long": either((lengths > settings.max_chars) | oversized.to_numpy(zero_copy_only=False)),
        "empty": either(lengths == 0),
        "obscene": either(filters.obscene(texts)) if settings.drop_obscene else False,
        "blocked_word": either(filters.holding_any(texts, blocked_words)),
        "unfilled_template": either(filters.unfilled_template(texts)),
        "service_message": either(filters.service_message(texts)),
        "no_words": either(filters.wordless(texts)),
        "not_chinese": ~either(filters.chinese(texts)),
    }
    kept = np.ones(len(raw), bool)
    dropped = {}
    for reason, fails in failures.items():
        if len(places := raw["place"].to_numpy()[kept & fails]):
            dropped[reason] = len(places), places[:3].tolist()
            kept &= np.logical_not(fails)

    hashes = np.fromiter(map(xxh3_64_intdigest, texts.view(pa.binary()).to_pylist()), np.uint64, len(texts))
    letters, post_ends, response_ends = _letter_hashes(texts, hashes)
    rows = np.flatnonzero(kept)
    rows = rows[np.argsort(hashes[posts[rows]], kind="stable")]
    distinct_posts = pa.array(posts[rows]).dictionary_encode()
    table = raw.select(["place", "thread", *DETAIL_COLUMNS]).take(rows)
    columns = {
        "post": pa.DictionaryArray.from_arrays(distinct_posts.indices, texts.take(distinct_posts.dictionary)),
        "response": texts.take(responses[rows]),
        "post_hash": hashes[posts[rows]],
        "response_hash": hashes[responses[rows]],
        "long_response": lengths[responses[rows]] >= LONG_RESPONSE_CHARS,
        "precedence": _precedence(table),
        "letters_key": letters[posts[rows]],
        "start_key": post_ends[0][posts[rows]] * MIXER + response_ends[0][responses[rows]],
        "end_key": post_ends[1][posts[rows]] * MIXER + response_ends[1][responses[rows]],
    }
    path = raw_path.with_suffix(".clean")
    write_part(pa.table(columns | dict(zip(table.column_names, table.columns, strict=True))), path)
    return Screened(path, len(rows), dropped, either(cleaned.removed).sum(axis=0))


def _letter_hashes(texts: pa.Array, fallback: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What near copies share: hashes of a text's letters, and of those at each end, as a post and as a response.

    Case, punctuation and emoticons don't count. A text that has nothing else gets its `fallback`.
    """
    bare = pc.replace_substring_regex(texts, r"\[[^\[\]]{1,8}\]", "")
    points = code_points("".join(bare.to_pylist()))
    values = _letter_values().take(points, mode="clip")
    letters = np.flatnonzero(values)
    ends = np.searchsorted(letters, np.cumsum(pc.utf8_length(bare).to_numpy()))
    starts = np.concatenate([[0], ends[:-1]])
    values = np.append(values[letters], np.uint64(0))
    # A stretch's hash is the sum over its first letter and each pair of neighbours.
    sums = np.append(np.uint64(0), np.cumsum(values[:-1] * (values[1:] >> np.uint64(1))))

    def stretch(first: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.where(first < end, values[first] + sums[end - 1] - sums[first], fallback)

    def at_both_ends(count: int) -> np.ndarray:
        opening = stretch(starts, np.minimum(starts + count, ends))
        return np.stack([opening, stretch(np.maximum(ends - count, starts), ends)])

    return stretch(starts, ends), at_both_ends(POST_END_LETTERS), at_both_ends(RESPONSE_END_LETTERS)


@cache
def _letter_values() -> np.ndarray:
    """For each code point below 65,536, a random number that its two cases share, or 0 if it is no letter or digit."""
    characters = np.arange(2**16, dtype=np.uint32).view("U1")
    lower = np.strings.lower(characters).astype("U1").view(np.uint32)
    return np.where(np.strings.isalnum(characters), scramble(lower.astype(np.uint64)), np.uint64(0))


def _precedence(table: pa.Table) -> np.ndarray:
    """Of duplicates the highest is kept: the one that knows most, and never the one that came first."""
    precedence = np.zeros(len(table), np.uint32)
    for name in set(DETAIL_COLUMNS) - {"dialog_id", "turn"}:
        column = table[name].combine_chunks().cast(pa.string()).dictionary_encode()
        ranks = [2**28 + xxh3_64_intdigest(value.encode()) % 2**24 for value in column.dictionary.to_pylist()]
        precedence += np.array([*ranks, 0], np.uint32)[column.indices.fill_null(-1).to_numpy()]
    # Among equals, a pair in a dialog wins over one that stands alone.
    in_dialog = (table["dialog_id"].fill_null(0).to_numpy() + table["turn"].to_numpy()).astype(np.uint64)
    return precedence.astype(np.uint64) << np.uint64(32) | in_dialog % np.uint64(2**32)
