"""Step 2 of the import: clean a part's texts, and drop the pairs that fail on their own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from corpus.pairs.parts import read_part, write_part
from corpus.pairs.reading import DETAIL_COLUMNS
from corpus.pairs.settings import PairSettings
from corpus.text import filters
from corpus.text.cleaning import clean_texts

MAX_RAW_CHARS = 20_000
LONG_RESPONSE_CHARS = 8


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
    texts = pa.array(cleaned.texts, pa.string())
    lengths = pc.utf8_length(texts).to_numpy()

    def either(flags: np.ndarray) -> np.ndarray:
        return flags[posts] | flags[responses]

    blocked_words = [word for word in clean_texts(settings.blocked_words, settings).texts if word]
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
            kept &= ~fails

    hashes = np.fromiter(map(xxh3_64_intdigest, map(str.encode, cleaned.texts)), np.uint64, len(texts))
    rows = np.flatnonzero(kept)
    rows = rows[np.argsort(hashes[posts[rows]], kind="stable")]
    distinct_posts = pa.array(posts[rows]).dictionary_encode()
    table = raw.select(["place", "dialog", *DETAIL_COLUMNS]).take(rows)
    columns = {
        "post": pa.DictionaryArray.from_arrays(distinct_posts.indices, texts.take(distinct_posts.dictionary)),
        "response": texts.take(responses[rows]),
        "post_hash": hashes[posts[rows]],
        "response_hash": hashes[responses[rows]],
        "long_response": lengths[responses[rows]] >= LONG_RESPONSE_CHARS,
        "precedence": _precedence(table),
    }
    path = raw_path.with_suffix(".clean")
    write_part(pa.table(columns | dict(zip(table.column_names, table.columns, strict=True))), path)
    return Screened(path, len(rows), dropped, either(cleaned.removed).sum(axis=0))


def _precedence(table: pa.Table) -> np.ndarray:
    """Of duplicates the highest is kept: the one that knows most, and never the one that came first."""
    precedence = np.zeros(len(table), np.uint32)
    for name in DETAIL_COLUMNS:
        column = table[name].combine_chunks().cast(pa.string()).dictionary_encode()
        ranks = [2**28 + xxh3_64_intdigest(value.encode()) % 2**24 for value in column.dictionary.to_pylist()]
        precedence += np.array([*ranks, 0], np.uint32)[column.indices.fill_null(-1).to_numpy()]
    return precedence
