"""What the report shows of a release. Rows are chosen by position alone, so they are repeatable and not picked."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from dialoom.core.tables import value_counts
from kg.iri import full_title, iri_label


def spread(count: int, most: int) -> list[int]:
    """At most `most` positions, evenly spaced below `count`."""
    taken = min(count, most)
    return [step * count // taken for step in range(taken)]


def evenly[T](rows: Sequence[T], most: int) -> list[T]:
    return [rows[position] for position in spread(len(rows), most)]


def rows_with(path: Path, column: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    """The rows of a Parquet file whose `column` is one of `values`. The file is streamed."""
    return ds.dataset(path).to_table(filter=ds.field(column).isin(values)).to_pylist() if values else []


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
    times_named = value_counts(of_items["item_id"])
    doubtful = [
        item | {"title": titles[item["item_id"]], "mentions": times_named[item["item_id"]]}
        for item in items
        if is_doubtful(item)
    ]
    doubtful.sort(key=lambda item: (item["status"] != "ambiguous", -item["mentions"], item["item_id"]))
    statuses = Counter(item["status"] for item in items)
    return Links(
        items_by_status={status: statuses[status] for status in ("linked", "ambiguous", "absent")},
        mentions_by_kind=value_counts(mentions["kind"]),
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
        if not written:  # the corpus annotates the message, and the text does not spell the title
            shown = f" [{titles.get(mention['item_id'], '')}]"
        pieces += [Piece(text[done : mention["start"]]), Piece(shown, mention["kind"], mention["iri"])]
        done = mention["end"]
    return [*pieces, Piece(text[done:])]


def _title(item: dict[str, Any]) -> str:
    return full_title(item["title"], item["year"])


def is_doubtful(item: dict[str, Any]) -> bool:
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


HUBS = 10


class Graph(NamedTuple):
    entities: int
    edges: int
    edges_by_relation: dict[str, int]
    entities_by_degree: dict[str, int]
    hubs: dict[str, int]


def summarise_graph(release: Path) -> Graph:
    """Inverse edges only mirror the others, so they are not counted."""
    relations = [
        row for row in pq.read_table(release / "relations.parquet").to_pylist() if not row["inverse"]
    ]
    labels = pq.read_table(release / "entities.parquet", columns=["label"])["label"]
    forward = [relation["relation_id"] for relation in relations]
    degrees = np.zeros(len(labels), np.int64)
    for batch in pq.ParquetFile(release / "edges.parquet").iter_batches(1 << 20):
        counted = np.isin(batch["relation_id"].to_numpy(), forward)
        for end in ("head", "tail"):
            degrees += np.bincount(batch[end].to_numpy()[counted], minlength=len(labels))
    by_relation: Counter[str] = Counter()
    for relation in relations:
        by_relation[iri_label(relation["iri"])] += relation["edges"]
    hubs: dict[str, int] = {}
    for entity in np.argsort(-degrees, kind="stable")[:HUBS]:
        hubs.setdefault(labels[entity].as_py(), int(degrees[entity]))
    return Graph(len(labels), by_relation.total(), by_relation, degree_histogram(degrees), hubs)


def degree_histogram(degrees: np.ndarray) -> dict[str, int]:
    """Entities in bins that double: 0, 1, 2–3, 4–7 and so on."""
    counts = np.bincount(np.frexp(degrees)[1])
    return {
        f"{2 ** (n - 1):,}–{2**n - 1:,}" if n > 1 else str(n): int(count) for n, count in enumerate(counts)
    }


SURE_PER_KEY, DOUBTFUL_PER_KEY = 3, 1


class Token(NamedTuple):
    text: str
    cosine: float
    chosen: bool


class Labelled(NamedTuple):
    key: str
    value: str
    post: str
    tokens: list[Token]
    margin: float | None
    doubtful: bool


class Triples(NamedTuple):
    by_key: dict[str, int]
    doubtful_by_key: dict[str, int]
    samples: list[Labelled]


def summarise_triples(release: Path) -> Triples:
    triples, positions = release / "triples.parquet", release / "positions.parquet"
    keys = pq.read_table(triples, columns=["triple_id", "key"])
    doubted = pq.read_table(positions, columns=["triple_id", "doubtful"]).filter(pc.field("doubtful"))
    by_key, doubtful_by_key, chosen = {}, {}, []
    for key in sorted(keys["key"].unique().to_pylist()):
        ids = keys.filter(pc.field("key") == key)["triple_id"]
        doubtful = pc.is_in(ids, doubted["triple_id"])
        by_key[key], doubtful_by_key[key] = len(ids), pc.sum(doubtful).as_py()
        chosen += _some(ids.filter(pc.invert(doubtful)), SURE_PER_KEY) + _some(
            ids.filter(doubtful), DOUBTFUL_PER_KEY
        )
    texts, labels = (
        {row["triple_id"]: row for row in rows_with(path, "triple_id", chosen)}
        for path in (triples, positions)
    )
    return Triples(by_key, doubtful_by_key, [_labelled(texts[triple], labels[triple]) for triple in chosen])


def _some(ids: pa.ChunkedArray, most: int) -> list[int]:
    return [ids[position].as_py() for position in spread(len(ids), most)]


def _labelled(triple: dict[str, Any], label: dict[str, Any]) -> Labelled:
    span = range(0) if label["position"] is None else range(label["position"], label["token_end"])
    scored = zip(triple["response_tokens"], label["cosines"], strict=True)
    tokens = [Token(text, cosine, position in span) for position, (text, cosine) in enumerate(scored)]
    return Labelled(
        triple["key"], triple["value"], triple["post"], tokens, label["margin"], label["doubtful"]
    )
