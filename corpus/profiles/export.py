"""A profile release as chat conversations, for fine-tuning a larger model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpus.pairs.schema import PAIRS_FILE
from corpus.profiles.personas import Personas
from corpus.profiles.schemas import TRIPLES_FILE
from corpus.profiles.spec import ProfileSpec
from corpus.profiles.values import normalised
from dialoom.core.tables import written_by

Pair = dict[str, Any]


def conversations(release: Path, split: str, everything: bool = False) -> Iterator[list[dict[str, str]]]:
    """The messages of each conversation, after a system message with what is known of the responder.

    Without `everything`, only those whose responder has a known value.
    """
    spec = ProfileSpec.load(release)
    triples = pq.read_table(release / TRIPLES_FILE, columns=["pair_id", "key", "value"]).to_pylist()
    stated = {
        row["pair_id"]: {row["key"]: normalised(spec.keys[row["key"]], row["value"])} for row in triples
    }
    for pairs in _runs(_ordered_pairs(release, split, None if everything else list(stated))):
        # What the responder says outranks the corpus's own profile, and their first word a later one.
        profile = {
            key: pairs[0][f"speaker_{key}"] for key in ("gender", "city") if pairs[0][f"speaker_{key}"]
        }
        for pair in reversed(pairs):
            profile |= stated.get(pair["pair_id"], {})
        if profile or everything:
            system = "\n".join(f"{key}: {value}" for key, value in sorted(profile.items()))
            turns = [
                turn for pair in pairs for turn in (("user", pair["post"]), ("assistant", pair["response"]))
            ]
            opening = [("system", system)] if profile else []
            yield [{"role": role, "content": text} for role, text in opening + turns]


def _ordered_pairs(release: Path, split: str, stating: list[int] | None) -> Iterator[Pair]:
    """Each speaker's replies in a dialog follow each other. A release of format 1 has only lone pairs.

    Given the pairs that state a value, only the dialogs with one of them or with a speaker's profile are read.
    """
    path = written_by("import-pairs", release / PAIRS_FILE)
    columns = [name for name in pq.read_schema(path).names if not name.endswith("_tokens")]
    table = pq.read_table(
        path, columns=columns, filters=(pc.field("split") == split) & ~Personas.load(release).rows()
    )
    if stating is not None:
        known = pc.field("pair_id").isin(pa.array(stating, pa.int64()))
        known |= pc.field("speaker_gender").is_valid() | pc.field("speaker_city").is_valid()
        if "dialog_id" in columns:
            known |= pc.field("dialog_id").isin(table.filter(known)["dialog_id"].drop_null().unique())
        table = table.filter(known)
    if "turn" in columns:
        table = table.append_column("speaker", pc.bit_wise_and(table["turn"], pa.scalar(1, pa.int32())))
        table = table.sort_by([(name, "ascending") for name in ("dialog_id", "speaker", "turn")])
    for batch in table.to_batches(10_000):
        yield from batch.to_pylist()


def _runs(pairs: Iterator[Pair]) -> Iterator[list[Pair]]:
    """A run ends with its dialog, and where a pair was dropped."""
    run: list[Pair] = []
    for pair in pairs:
        same_dialog = run and pair.get("dialog_id") is not None and pair["dialog_id"] == run[-1]["dialog_id"]
        if run and not (same_dialog and pair["turn"] == run[-1]["turn"] + 2):
            yield run
            run = []
        run.append(pair)
    if run:
        yield run
