"""Reads what mining found from a release: labelled posts, and triples with their positions."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpus.profiles.grammar import ADVERB, SPEAKER
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec
from train.profile.consistency import takes_a_side
from train.profile.phrasing import CLAUSE_END, PHRASING

MOST_ROWS = 100_000
LONGEST_FRAME = 10  # characters around the value
LEAST_NAME_CLAIMS = 3
FILLER = re.compile(f"{SPEAKER}|{ADVERB}|[了{''.join(PHRASING.particles)}]")


class LabelledPost(NamedTuple):
    tokens: list[str]
    key: str | None  # None unless the post asks for the listener's value


class Frame(NamedTuple):
    """A reply with its value cut out."""

    key: str
    before: str
    after: str
    post: list[str] | None = None  # None if the reply suits any question for the key


def _sample(table: pa.Table, limit: int, seed: int) -> list[dict]:
    return table.take(np.sort(np.random.default_rng(seed).permutation(len(table))[:limit])).to_pylist()


def labelled_posts(release: Path, split: str, limit: int = MOST_ROWS, seed: int = 0) -> list[LabelledPost]:
    """Posts on the topic of some key, whether or not they ask for it."""
    table = pq.read_table(
        release / "post_labels.parquet",
        columns=["post_tokens", "key", "positive"],
        filters=pc.field("split") == split,
    )
    rows = _sample(table, limit, seed)
    return [LabelledPost(row["post_tokens"], row["key"] if row["positive"] else None) for row in rows]


def example_frames(spec: ProfileSpec) -> list[Frame]:
    return [
        Frame(name, *answer.partition(SLOT)[::2]) for name, key in spec.keys.items() for answer in key.answers
    ]


def mined_frames(release: Path, split: str, spec: ProfileSpec) -> list[Frame]:
    """The triples with a sure position, cut down to what stays true and fluent with any other value."""
    columns = ["triple_id", "key", "origin", "response", "post_tokens"]
    triples = pq.read_table(release / "triples.parquet", columns=columns, filters=pc.field("split") == split)
    sure = pq.read_table(
        release / "positions.parquet", columns=["triple_id", "start", "end"], filters=~pc.field("doubtful")
    )
    places = pc.index_in(triples["triple_id"], sure["triple_id"])
    for column in ("start", "end"):
        triples = triples.append_column(column, sure[column].take(places))
    frames = []
    for row in _sample(triples.filter(places.is_valid()), MOST_ROWS, 0):
        before, after = _own_clause(row["response"][: row["start"]], row["response"][row["end"] :])
        if _fits_any_value(spec.keys[row["key"]], before, after) and not takes_a_side(before + SLOT + after):
            frames.append(
                Frame(row["key"], before, after, row["post_tokens"] if row["origin"] == "answer" else None)
            )
    return frames


def _fits_any_value(key: KeySpec, before: str, after: str) -> bool:
    """Whether the words that carry meaning are those of the spec's answers. "我爱弹…" suits only instruments."""
    if not key.answers:
        return len(before + after) <= LONGEST_FRAME
    known = {_gist(*_own_clause(*answer.split(SLOT))) for answer in key.answers}
    return _gist(before, after) in known - {("", "")}


def _gist(before: str, after: str) -> tuple[str, str]:
    return FILLER.sub("", before), FILLER.sub("", after)


def _own_clause(before: str, after: str) -> tuple[str, str]:
    """Other clauses go on about the speaker's own value or life: "我是四川人,爱吃辣"."""
    return CLAUSE_END.split(before)[-1], CLAUSE_END.split(after)[0]


def corpus_names(release: Path) -> list[str]:
    """Names that the corpus's speakers often give as their own. A corpus of a bot's replies has one."""
    table = pq.read_table(release / "triples.parquet", columns=["value"], filters=pc.field("key") == "name")
    counts = Counter(table["value"].to_pylist())
    return sorted(name for name, claims in counts.items() if claims >= LEAST_NAME_CLAIMS and len(name) > 1)
