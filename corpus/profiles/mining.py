"""Mines an imported corpus on Dask, one row group to a task."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from corpus.pairs.schema import PAIRS_FILE
from corpus.profiles.labels import Label
from corpus.profiles.miner import Finding, Miner
from corpus.profiles.personas import Personas
from corpus.profiles.questions import Question, Reading
from corpus.profiles.schemas import (
    PERSONA_PAIRS,
    PERSONA_PAIRS_FILE,
    POST_LABELS,
    POST_LABELS_FILE,
    TRIPLES,
    TRIPLES_FILE,
)
from corpus.profiles.settings import MiningSettings
from corpus.profiles.spec import ProfileSpec
from corpus.profiles.teaching import MAX_TRAINING_PAIRS
from corpus.profiles.values import agree, normalised
from corpus.text.preparer import TextPreparer
from dialoom.core.tables import written_by

SPEAKER_COLUMNS = ["speaker_gender", "speaker_city"]
# The token columns are most of the file. Segmenting the few mined rows again is faster than reading them.
COLUMNS = ["pair_id", "split", "post", "response", "given_key", "given_positive", *SPEAKER_COLUMNS]
GROUPS_AT_ONCE = 32
TRIPLES_PER_GROUP = 10_000
EXAMPLES_PER_REASON = 5


@dataclass
class MiningCounts:
    pairs: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    figures: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    held_out: dict[str, float | None] | None = None

    @property
    def triples(self) -> int:
        return self.pairs - self.dropped.total()


@dataclass(frozen=True)
class Part:
    """What one row group gave."""

    pairs: int
    labels: pa.Table
    triples: pa.Table
    dropped: dict[str, int]
    examples: dict[str, list[str]]


def mine_profiles(
    pairs: Path, spec: ProfileSpec, settings: MiningSettings, out: Path, labels: Sequence[Label] = ()
) -> MiningCounts:
    """Write post labels, triples and the miner to the folder `out`, from the folder of an imported corpus."""
    file = pq.ParquetFile(written_by("import-pairs", pairs / PAIRS_FILE))
    # The import orders pairs by a hash, so the first ones are a fair sample.
    sample = pa.table(next(file.iter_batches(MAX_TRAINING_PAIRS, columns=["post", "response"])))
    counts = MiningCounts()
    miner = Miner.fit(spec, settings, sample, [label for label in labels if not label.held_out])
    if held_out := [label for label in labels if label.held_out]:
        counts.held_out = miner.measure(held_out)
        miner = miner.taught(sample, labels)
    miner.save(out)

    triples, last_post = [TRIPLES.empty_table()], None
    shared = dask.delayed(miner, traverse=False)
    with pq.ParquetWriter(out / POST_LABELS_FILE, POST_LABELS, compression="zstd") as writer:
        for wave in batched(range(file.num_row_groups), GROUPS_AT_ONCE, strict=False):
            for part in dask.compute(
                *(dask.delayed(mine_group)(shared, pairs.resolve(), group) for group in wave)
            ):
                # Pairs of one post are adjacent, and may lie on both sides of a row group's end.
                repeated = len(part.labels) > 0 and part.labels["post"][0] == last_post
                posts = part.labels[int(repeated) :]
                if len(posts):
                    writer.write_table(posts)
                    last_post = posts["post"][-1]
                triples.append(part.triples)
                _count(counts, part, posts)
    _write_triples(pa.concat_tables(triples), ds.dataset(pairs / PAIRS_FILE), counts, out)
    return counts


def _write_triples(triples: pa.Table, pairs: ds.Dataset, counts: MiningCounts, out: Path) -> None:
    """Without those of another bot's persona, which only all the triples together give away."""
    personas = Personas.find(pairs, triples)
    personas.save(out)
    pq.write_table(
        pairs.to_table(["pair_id"], filter=personas.rows()).cast(PERSONA_PAIRS), out / PERSONA_PAIRS_FILE
    )
    foreign = personas.rows() & (pc.field("confidence") < 1)
    if len(dropped := triples.filter(foreign)):
        counts.dropped["another_bots_persona"] = len(dropped)
        counts.examples["another_bots_persona"] = _shown(dropped[:EXAMPLES_PER_REASON])
    triples = triples.filter(~foreign)
    triples = triples.set_column(
        0, TRIPLES.field("triple_id"), pa.array(np.arange(len(triples)))
    ).combine_chunks()
    pq.write_table(triples, out / TRIPLES_FILE, TRIPLES_PER_GROUP, compression="zstd")
    counts.figures["triples_per_key"].update(triples["key"].to_pylist())
    counts.figures["triples_per_origin"].update(triples["origin"].to_pylist())
    counts.figures["contradictions"].update(triples["key"].filter(triples["contradiction"]).to_pylist())


def mine_group(miner: Miner, pairs: Path, group: int) -> Part:
    table = pq.ParquetFile(pairs / PAIRS_FILE, read_dictionary=["post"]).read_row_group(group, COLUMNS, False)
    posts = table["post"].combine_chunks()
    post_of = posts.indices.to_numpy()
    readings = miner.read_posts(posts) | _given_readings(table, miner.spec)

    asking = [row for row, reading in readings.items() if reading.questions]
    cases = miner.worth_reading(table, readings)
    findings = {row: found for row, found in zip(cases, miner.find([*cases.values()]), strict=True) if found}

    reasons = np.zeros(len(table), np.int8)
    reasons[list(readings)], reasons[asking], reasons[list(findings)] = 1, 2, -1
    names = ("off_topic", "not_asking_the_listener", "no_value_in_reply")
    dropped = {name: np.flatnonzero(reasons == code) for code, name in enumerate(names) if code in reasons}
    preparer = TextPreparer.load(pairs)
    return Part(
        len(table),
        _label_table(table, _one_per_post(readings, findings, post_of), preparer),
        _triple_table(table, findings, miner.spec, preparer),
        {name: len(rows) for name, rows in dropped.items()},
        {name: _shown(table.take(rows[:EXAMPLES_PER_REASON])) for name, rows in dropped.items()},
    )


def _given_readings(table: pa.Table, spec: ProfileSpec) -> dict[int, Reading]:
    """Labels that came with the corpus replace ours, unless they are for a key that the spec lacks."""
    rows = np.flatnonzero(table["given_positive"].is_valid())
    keys, labels = (table[name].take(rows).to_pylist() for name in ("given_key", "given_positive"))
    return {
        row: Reading(
            key if key in spec.keys else None, [Question(key)] if positive else [], positive, "given"
        )
        for row, key, positive in zip(rows.tolist(), keys, labels, strict=True)
        if key in spec.keys or not positive
    }


def _one_per_post(
    readings: dict[int, Reading], findings: dict[int, Finding], post_of: np.ndarray
) -> dict[int, Reading]:
    """Each post's first sure reading. A post that somebody answered with their own value is no negative."""
    answered = {post_of[row] for row, finding in findings.items() if finding.origin == "answer"}
    firsts: dict[int, int] = {}
    for row, reading in sorted(readings.items()):
        if reading.positive or (reading.positive is False and post_of[row] not in answered):
            firsts.setdefault(post_of[row], row)
    return {row: readings[row] for row in firsts.values()}


def _columns(table: pa.Table, rows: list[int], names: list[str]) -> dict[str, list[Any]]:
    picked = table.select(names).take(pa.array(rows, pa.int64()))
    return {name: picked[name].cast(TRIPLES.field(name).type).to_pylist() for name in names}


def _label_table(table: pa.Table, readings: dict[int, Reading], preparer: TextPreparer) -> pa.Table:
    columns = _columns(table, list(readings), ["pair_id", "split", "post"])
    columns["post_tokens"] = preparer.segment(columns["post"])
    for name in ("key", "positive", "labelled_by"):
        columns[name] = [getattr(reading, name) for reading in readings.values()]
    return pa.table(columns, POST_LABELS)


def _triple_table(
    table: pa.Table, findings: dict[int, Finding], spec: ProfileSpec, preparer: TextPreparer
) -> pa.Table:
    columns = _columns(table, list(findings), ["pair_id", "split", "post", "response", *SPEAKER_COLUMNS])
    claims = [finding.claim for finding in findings.values()]
    nobody = [None] * len(claims)
    own = [columns.get(f"speaker_{claim.key}", nobody)[row] for row, claim in enumerate(claims)]
    columns |= {
        "triple_id": nobody,
        "key": [claim.key for claim in claims],
        "value": [claim.value for claim in claims],
        "normalised": [normalised(spec.keys[claim.key], claim.value) for claim in claims],
        "confidence": [finding.confidence for finding in findings.values()],
        "value_start": [claim.start for claim in claims],
        "value_end": [claim.end for claim in claims],
        "origin": [finding.origin for finding in findings.values()],
        "post_tokens": preparer.segment(columns["post"]),
        "response_tokens": preparer.segment(columns["response"]),
        "contradiction": [
            bool(value) and not agree(spec.keys[claim.key], claim.value, value)
            for claim, value in zip(claims, own, strict=True)
        ],
    }
    return pa.table(columns, TRIPLES)


def _shown(pairs: pa.Table) -> list[str]:
    return [
        f"{pair['post']} -> {pair['response']}" for pair in pairs.select(["post", "response"]).to_pylist()
    ]


def _count(counts: MiningCounts, part: Part, labels: pa.Table) -> None:
    counts.pairs += part.pairs
    counts.dropped.update(part.dropped)
    for reason, examples in part.examples.items():
        counts.examples[reason] = (counts.examples[reason] + examples)[:EXAMPLES_PER_REASON]
    positive = labels.filter(labels["positive"])
    for name, column in {
        "positive_posts": positive["key"],
        "positive_posts_labelled_by": positive["labelled_by"],
        "negative_posts": labels["key"].filter(pc.invert(labels["positive"])).fill_null("no_key"),
    }.items():
        counts.figures[name].update(column.to_pylist())
