"""What the report shows of a knowledge release's links."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.report.sampling import evenly, rows_with

SAMPLE_DIALOGS = 6
MOST_MESSAGES = 30
MOST_DOUBTFUL = 100
# A linked item is doubtful below this score, or when its runner-up comes this close.
SURE_SCORE, SURE_MARGIN = 0.6, 0.2


class Piece(NamedTuple):
    """A stretch of a message. One with a `kind` is a mention."""

    text: str
    kind: str | None = None
    iri: str | None = None


class Links(NamedTuple):
    items_by_status: dict[str, int]
    mentions_by_kind: dict[str, int]
    coverage: dict[str, tuple[int, int]]  # part and whole
    dialogs: dict[str, list[tuple[str, list[Piece]]]]
    doubtful: list[dict[str, Any]]
    doubtful_count: int


def summarise_links(release: Path) -> Links:
    titles = {row["item_id"]: _title(row) for row in pq.read_table(release / "catalogue.parquet").to_pylist()}
    items = pq.read_table(release / "item_links.parquet").to_pylist()
    mentions = pq.read_table(release / "mentions.parquet")
    dialog_ids = pq.read_table(release / "messages.parquet", columns=["dialog_id"])["dialog_id"].unique()
    of_items, linked = (mentions.filter(pc.field(column).is_valid()) for column in ("item_id", "iri"))
    times_named = _counts(of_items["item_id"])
    doubtful = [
        item | {"title": titles[item["item_id"]], "mentions": times_named[item["item_id"]]}
        for item in items
        if _is_doubtful(item)
    ]
    doubtful.sort(key=lambda item: (item["status"] != "ambiguous", -item["mentions"], item["item_id"]))
    statuses = Counter(item["status"] for item in items)
    return Links(
        items_by_status={status: statuses[status] for status in ("linked", "ambiguous", "absent")},
        mentions_by_kind=_counts(mentions["kind"]),
        coverage={
            "catalogue items are linked": (statuses["linked"], len(items)),
            "mentions of items reach the graph": (len(of_items) - of_items["iri"].null_count, len(of_items)),
            "dialogs have a link": (len(linked["dialog_id"].unique()), len(dialog_ids)),
        },
        dialogs=_dialogs(release, evenly(dialog_ids.to_pylist(), SAMPLE_DIALOGS), titles),
        doubtful=doubtful[:MOST_DOUBTFUL],
        doubtful_count=len(doubtful),
    )


def marked_up(text: str, mentions: list[dict[str, Any]], titles: dict[str, str]) -> list[Piece]:
    """The message cut at its mentions, with each `@id` replaced by its title."""
    pieces, done = [], 0
    for mention in sorted(mentions, key=lambda mention: mention["start"]):
        written = text[mention["start"] : mention["end"]]
        shown = titles.get(mention["item_id"], written) if mention["marked"] else written
        pieces += [Piece(text[done : mention["start"]]), Piece(shown, mention["kind"], mention["iri"])]
        done = mention["end"]
    return [*pieces, Piece(text[done:])]


def _title(item: dict[str, Any]) -> str:
    return f"{item['title']} ({item['year']})" if item["year"] else item["title"]


def _counts(column: pa.ChunkedArray) -> Counter[str]:
    return Counter({row["values"]: row["counts"] for row in column.value_counts().to_pylist()})


def _is_doubtful(item: dict[str, Any]) -> bool:
    if item["overridden"]:
        return False
    if item["status"] != "linked":
        return bool(item["iri"] or item["runners_up"])
    return (
        item["score"] < SURE_SCORE or item["score"] - max(item["runner_up_scores"], default=0) < SURE_MARGIN
    )


def _dialogs(
    release: Path, ids: list[str], titles: dict[str, str]
) -> dict[str, list[tuple[str, list[Piece]]]]:
    mentions = rows_with(release / "mentions.parquet", "dialog_id", ids)
    dialogs: dict[str, list[tuple[str, list[Piece]]]] = {dialog_id: [] for dialog_id in ids}
    for message in rows_with(release / "messages.parquet", "dialog_id", ids):
        if len(shown := dialogs[message["dialog_id"]]) < MOST_MESSAGES:
            own = [m for m in mentions if all(m[key] == message[key] for key in ("dialog_id", "position"))]
            shown.append((message["role"], marked_up(message["text"], own, titles)))
    return dialogs
