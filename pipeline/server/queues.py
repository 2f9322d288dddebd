"""What there is to review, in order, as cards: what a row claims, and the cells that each verdict on it would save."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.tables import value_counts
from kg.linking import overrides
from pipeline.release.precision import is_typed
from pipeline.report.releases import is_doubtful
from pipeline.server.decisions import Cells, DecisionFile, as_cell
from pipeline.server.tables import Knowledge, Profiles, Row, Rows, joined, take

REVIEWED_LABELS = "review.csv"
UNKNOWN_DOUBT = 0.5  # releases of format 1 have no confidence
MOST_CANDIDATES = 5


class Queue(Hashable, Protocol):
    table: pa.Table
    order: np.ndarray  # the table's rows that can be reviewed, most pressing first
    searched: pa.Array | pa.ChunkedArray  # a text for each of `order`

    def cards(self, rows: Rows) -> list[Row]: ...


def choice(label: str, cells: Cells, note: str | None = None) -> Row:
    return {"label": label, "cells": cells, "note": note}


class CatalogueQueue:
    """Ambiguous items, then those that the report calls doubtful, then the rest; in each, the most named first."""

    input, stage = "overrides", "link-entities"

    def __init__(self, release: Knowledge) -> None:
        self.release, self.table = release, release.table("item_links")
        self.counts = value_counts(release.table("mentions")["item_id"])
        links = self.table.to_pylist()
        ranks = [
            (row["status"] != "ambiguous", not is_doubtful(row), -self.counts[row["item_id"]])
            for row in links
        ]
        self.order = np.array(sorted(range(len(links)), key=ranks.__getitem__), int)
        titles = pa.array([release.titles[row["item_id"]] for row in links], pa.string())
        self.searched = joined(titles, self.table["item_id"], self.table["iri"]).take(self.order)

    @staticmethod
    def file(place: Path) -> DecisionFile:
        return DecisionFile(
            place, overrides.COLUMNS, ("item_id",), ("item_id", "iri"), overrides.load_overrides
        )

    def cards(self, rows: Rows) -> list[Row]:
        links = take(self.table, rows)
        names = self.release.labels(iri for link in links for iri in (link["iri"], *link["runners_up"]))
        return [self._card(link, names) for link in links]

    def _card(self, link: Row, names: dict[str, str]) -> Row:
        iri, others = link["iri"], zip(link["runners_up"], link["runner_up_scores"], strict=True)
        return {
            "key": {"item_id": link["item_id"]},
            "title": self.release.titles[link["item_id"]],
            "claim": names[iri] if iri else "not in the graph",
            "iri": iri,
            "notes": [
                link["status"],
                f"score {link['score']:.2f}",
                f"named {_times(self.counts[link['item_id']])}",
            ],
            "accept": choice(names[iri] if iri else "not in the graph", {"iri": iri or ""}),
            "reject": choice("not in the graph", {"iri": ""}),
            "candidates": [
                choice(names[other], {"iri": other}, f"{score:.2f} · {other}") for other, score in others
            ],
        }


class MentionQueue:
    """The linker's guesses. A name's doubt is summed over its uses, and each name is shown once before any twice."""

    input, stage = "corrections", "link-entities"

    def __init__(self, release: Knowledge) -> None:
        self.release, self.table = release, release.table("mentions")
        rows = np.flatnonzero(is_typed(self.table))
        typed, texts = (
            self.table.take(rows),
            release.table("messages")["text"].take(release.message_rows[rows]),
        )
        spans = zip(
            texts.to_pylist(), *(typed[name].to_pylist() for name in ("start", "end", "iri")), strict=True
        )
        names = [(text[start:end].casefold(), iri) for text, start, end, iri in spans]
        order, counts = _by_summed_doubt(names, _doubts(typed))
        self.counts = dict(zip(rows.tolist(), counts.tolist(), strict=True))
        self.order, self.searched = rows[order], joined(texts, typed["iri"]).take(order)

    @staticmethod
    def file(place: Path) -> DecisionFile:
        columns = overrides.CORRECTION_COLUMNS
        return DecisionFile(
            place, columns, ("text", "words"), ("words", "item_id"), overrides.load_corrections
        )

    def cards(self, rows: Rows) -> list[Row]:
        messages = self.release.messages(self.release.message_rows[np.asarray(rows, int)])
        return [self._card(row, message) for row, message in zip(rows, messages, strict=True)]

    def _card(self, row: int, message: Row) -> Row:
        mention = next(mention for mention in message["mentions"] if mention["row"] == row)
        words, item_id = as_cell(message["text"][mention["start"] : mention["end"]]), mention["item_id"]
        nothing = {"item_id": "", "iri": ""}
        notes = [mention["kind"], f"linked so {_times(self.counts[row])}", *_confidence(mention)]
        return {
            "key": {"text": as_cell(message["text"]), "words": words},
            "title": words,
            "claim": mention["label"],
            "iri": mention["iri"],
            "notes": notes,
            "message": message | {"focus": int(row)},
            "accept": choice(
                mention["label"], nothing | ({"item_id": item_id} if item_id else {"iri": mention["iri"]})
            ),
            "reject": choice("no name", nothing),
            "candidates": [
                choice(self.release.titles[other], nothing | {"item_id": other})
                for other in mention.get("alternatives") or ()
            ],
        }


class TripleQueue:
    """Ordered as the mentions are, with equal responses counted together."""

    input, stage = "labels", "mine-profiles"

    def __init__(self, release: Profiles) -> None:
        self.release, self.table = release, release.table("triples")
        claims = joined(*self.table.select(["key", "value", "response"]).columns).to_pylist()
        positions = release.table("positions")
        unplaced = pc.is_in(self.table["triple_id"], positions.filter(positions["doubtful"])["triple_id"])
        self.order, self.counts = _by_summed_doubt(claims, _doubts(self.table) * (1 + np.asarray(unplaced)))
        self.searched = release.searched.take(self.order)

    @staticmethod
    def file(place: Path) -> DecisionFile:
        from corpus.profiles import labels  # slow to import, and needed by one view only

        key = ("post", "response", "key")
        return DecisionFile(place / REVIEWED_LABELS, labels.COLUMNS, key, key, has_siblings=True)

    def cards(self, rows: Rows) -> list[Row]:
        return [self._card(row, triple) for row, triple in zip(rows, self.release.triples(rows), strict=True)]

    def _card(self, row: int, triple: Row) -> Row:
        likeliest = sorted(triple["tokens"], key=lambda token: -token["cosine"])
        others = {
            t["text"]: t["cosine"] for t in likeliest if t["text"].isalnum() and t["text"] != triple["value"]
        }
        return {
            "key": {name: as_cell(triple[name]) for name in ("post", "response", "key")},
            "title": triple["response"],
            "claim": f"{triple['key']}: {triple['value']}",
            "notes": [triple["origin"], f"said {_times(self.counts[row])}", *_confidence(triple)],
            "triple": triple,
            "accept": choice(triple["value"], {"states": "yes", "value": triple["value"]}),
            "reject": choice(f"not the speaker's {triple['key']}", {"states": "no", "value": ""}),
            "candidates": [
                choice(text, {"states": "yes", "value": text}, f"{cosine:.2f}")
                for text, cosine in list(others.items())[:MOST_CANDIDATES]
            ],
        }


def _doubts(table: pa.Table) -> np.ndarray:
    if "confidence" not in table.column_names:
        return np.full(len(table), UNKNOWN_DOUBT)
    return 1 - np.asarray(table["confidence"], float)


def _by_summed_doubt(names: Sequence[Hashable], doubts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of the rows, and for each row how many share its name."""
    numbers: dict[Hashable, int] = {}
    groups = np.array([numbers.setdefault(name, len(numbers)) for name in names], int)
    counts, summed = np.bincount(groups)[groups], np.bincount(groups, doubts)[groups]
    together, turns = np.lexsort((-doubts, groups)), np.empty(len(groups), int)
    turns[together] = np.arange(len(groups)) - np.searchsorted(groups[together], groups[together])
    return np.lexsort((-counts, -summed, turns)), counts


def _confidence(row: dict[str, Any]) -> list[str]:
    return [] if row.get("confidence") is None else [f"confidence {row['confidence']:.2f}"]


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"
