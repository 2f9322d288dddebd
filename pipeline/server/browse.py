"""Searches a release's dialogs, entities and triples for the page."""

from typing import Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from fastapi import APIRouter, Query

from pipeline.server.tables import Releases, matching, take

PAGE = 30
MOST_MESSAGES = 1_000
MOST_NEIGHBOURS = 60

Search = Annotated[str, Query(max_length=200)]
Start = Annotated[int, Query(ge=0, le=2**31)]


def browse_routes(releases: Releases) -> APIRouter:
    router = APIRouter(prefix="/browse")

    @router.get("/dialogs")
    def search_messages(q: Search = "", start: Start = 0) -> dict[str, Any]:
        """A title also finds the messages that write it as `@id`."""
        release = releases.knowledge
        is_found = np.zeros(len(release.table("messages")), bool)
        is_found[matching(release.table("messages")["text"], q)] = True
        catalogue = release.table("catalogue")
        items = catalogue["item_id"].take(matching(catalogue["title"], q))
        is_found[release.message_rows[np.asarray(pc.is_in(release.table("mentions")["item_id"], items))]] = (
            True
        )
        rows = np.flatnonzero(is_found)
        return {"total": len(rows), "rows": release.messages(rows[start : start + PAGE])}

    @router.get("/dialog")
    def show_dialog(id: str) -> dict[str, Any]:
        release = releases.knowledge
        rows = np.flatnonzero(pc.equal(release.table("messages")["dialog_id"], id))
        return {"total": len(rows), "rows": release.messages(rows[:MOST_MESSAGES])}

    @router.get("/entities")
    def search_entities(q: Search = "", start: Start = 0) -> dict[str, Any]:
        entities = releases.knowledge.table("entities")
        rows = _closest_first(entities["label"], q)
        return {"total": len(rows), "rows": take(entities, rows[start : start + PAGE])}

    @router.get("/items")
    def search_items(q: Search = "") -> dict[str, Any]:
        release = releases.knowledge
        rows = _closest_first(release.table("catalogue")["title"], q)
        ids = [item["item_id"] for item in take(release.table("catalogue"), rows[:PAGE])]
        return {
            "total": len(rows),
            "rows": [{"item_id": item, "label": release.titles[item]} for item in ids],
        }

    @router.get("/entity")
    def show_entity(iri: str) -> dict[str, Any]:
        release = releases.knowledge
        return {
            "iri": iri,
            "label": release.labels([iri]).get(iri),
            "mentions": pc.sum(pc.equal(release.table("mentions")["iri"], iri), min_count=0).as_py(),
            "neighbours": release.neighbours(iri, MOST_NEIGHBOURS),
        }

    @router.get("/triples")
    def search_triples(q: Search = "", start: Start = 0) -> dict[str, Any]:
        release = releases.profiles
        rows = matching(release.searched, q)
        return {"total": len(rows), "rows": release.triples(rows[start : start + PAGE])}

    return router


def _closest_first(names: pa.ChunkedArray, query: str) -> np.ndarray:
    """Of the names that hold the query, those that start with it, and of those the shortest."""
    rows = matching(names, query)
    if not query:
        return rows
    found = names.take(rows)
    starts = np.asarray(pc.starts_with(found, query, ignore_case=True))
    return rows[np.lexsort((np.asarray(pc.binary_length(found)), ~starts))]
