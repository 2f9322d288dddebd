"""A release's tables, held in memory to search them, and their rows as the page shows them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kg.iri import full_title, iri_label, readable
from pipeline.release.manifest import read_manifest
from pipeline.server.site import Current, Site

type Row = dict[str, Any]
type Rows = Sequence[int] | np.ndarray

MOST_WORDS = 8


def matching(texts: pa.ChunkedArray | pa.Array, query: str) -> np.ndarray:
    """The numbers of the texts that hold every word of the query, in any case."""
    rows = np.arange(len(texts))
    for word in sorted(query.split(), key=len, reverse=True)[:MOST_WORDS]:
        found = pc.match_substring(texts, word, ignore_case=word.lower() != word.upper()).fill_null(False)
        rows, texts = rows[np.asarray(found)], texts.filter(found)
    return rows


def joined(*columns: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray:
    """Several columns as one to search."""
    return pc.binary_join_element_wise(*(column.cast(pa.string()).fill_null("") for column in columns), " ")


def take(table: pa.Table, rows: Rows) -> list[Row]:
    """Slices, because `Table.take` first joins all of a column's chunks."""
    return [table.slice(row, 1).to_pylist()[0] for row in rows]


class Tables:
    """Each table is read when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)[0]
        self.table = cache(lambda name: pq.read_table(folder / f"{name}.parquet"))


class Knowledge(Tables):
    @cached_property
    def titles(self) -> dict[str, str]:
        columns = (self.table("catalogue")[name].to_pylist() for name in ("item_id", "title", "year"))
        return {item: full_title(title, year) for item, title, year in zip(*columns, strict=True)}

    @cached_property
    def message_rows(self) -> np.ndarray:
        """For each mention, the row of its message."""
        messages, mentions = self.table("messages"), self.table("mentions")
        dialogs = messages["dialog_id"].unique()
        held, sought = (
            np.asarray(pc.index_in(table["dialog_id"], dialogs), np.int64) << 32
            | np.asarray(table["position"])
            for table in (messages, mentions)
        )
        order = np.argsort(held, kind="stable")
        return order[np.searchsorted(held, sought, sorter=order)]

    def messages(self, rows: Rows) -> list[Row]:
        """With their mentions."""
        inside, mentions = np.flatnonzero(np.isin(self.message_rows, rows)), defaultdict(list)
        found = take(self.table("mentions"), inside)
        labels = self.labels(mention["iri"] for mention in found)
        for number, mention in zip(inside, found, strict=True):
            label = self.titles.get(mention["item_id"]) or labels.get(mention["iri"])
            mentions[self.message_rows[number]].append(mention | {"row": int(number), "label": label})
        messages = zip(rows, take(self.table("messages"), rows), strict=True)
        return [
            message | {"mentions": sorted(mentions[row], key=itemgetter("start"))}
            for row, message in messages
        ]

    def labels(self, iris: Iterable[str | None]) -> dict[str, str]:
        """The release keeps only a part of the graph. Other entities are named by their IRIs."""
        sought = sorted({iri for iri in iris if iri})
        entities = self.table("entities")
        known = entities.filter(pc.is_in(entities["iri"], pa.array(sought, pa.string()))).to_pylist()
        return {iri: iri_label(iri) for iri in sought} | {entity["iri"]: entity["label"] for entity in known}

    def neighbours(self, iri: str, most: int) -> list[Row]:
        """By relation, with up to `most` entities of each. Inverse edges only mirror the others."""
        entities, edges = self.table("entities"), self.table("edges")
        number = pc.index(entities["iri"], iri).as_py()
        relations, groups = self.table("relations").to_pylist(), []
        for own, other in (("head", "tail"), ("tail", "head")):
            touching = edges.filter(pc.equal(edges[own], number))
            kinds, ends = np.asarray(touching["relation_id"]), np.asarray(touching[other])
            for kind in np.unique(kinds):
                if not relations[kind]["inverse"]:
                    name, found = _relation_name(relations[kind]["iri"]), ends[kinds == kind]
                    shown = take(entities.select(["iri", "label"]), found[:most])
                    groups.append(
                        {"relation": name, "incoming": own == "tail", "total": len(found), "entities": shown}
                    )
        return groups


def _relation_name(iri: str) -> str:
    from kg.adjacency.facets import PROPERTY_NAMES  # imports Dask, which would delay the start

    return PROPERTY_NAMES.get(iri_label(iri)) or readable(iri_label(iri))


class Profiles(Tables):
    @cached_property
    def searched(self) -> pa.ChunkedArray:
        return joined(*self.table("triples").select(["post", "response", "key", "value"]).columns)

    def triples(self, rows: Rows) -> list[Row]:
        """With each token's cosine, and whether the position label covers it."""
        triples, positions = take(self.table("triples"), rows), self.table("positions")
        ids = pa.array([triple["triple_id"] for triple in triples], pa.int64())
        labels = positions.filter(pc.is_in(positions["triple_id"], ids)).to_pylist()
        by_id = {label["triple_id"]: label for label in labels}
        return [_with_tokens(triple, by_id.get(triple["triple_id"])) for triple in triples]


def _with_tokens(triple: Row, label: Row | None) -> Row:
    words = triple["response_tokens"]
    span = range(label["position"], label["token_end"]) if label and label["position"] is not None else ()
    scored = enumerate(zip(words, label["cosines"] if label else [0.0] * len(words), strict=True))
    tokens = [
        {"text": text, "cosine": round(cosine, 2), "chosen": at in span} for at, (text, cosine) in scored
    ]
    shown = ("post", "response", "key", "value", "normalised", "origin", "confidence", "split")
    return {name: triple.get(name) for name in shown} | {
        "tokens": tokens,
        "doubtful": bool(label and label["doubtful"]),
    }


class Releases:
    """The site's two releases, as they are now."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._knowledge, self._profiles = Current(Knowledge), Current(Profiles)

    @property
    def knowledge(self) -> Knowledge:
        return self._knowledge.of(self.site.folder("knowledge"))

    @property
    def profiles(self) -> Profiles:
        return self._profiles.of(self.site.folder("profiles"))
