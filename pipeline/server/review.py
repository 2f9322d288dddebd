"""The page's review and measure views: cards to judge, and the saving of each verdict."""

from functools import lru_cache, partial
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from dialoom.core.records import parse_id
from dialoom.core.requests import BaseRequest
from pipeline.execution.serving import MAX_TEXT_CHARACTERS
from pipeline.release import precision
from pipeline.release.precision import Kind, Sample, read_verdicts
from pipeline.server.browse import PAGE, Search, Start
from pipeline.server.decisions import DecisionFile
from pipeline.server.errors import RefusalError
from pipeline.server.queues import CatalogueQueue, MentionQueue, Queue, TripleQueue
from pipeline.server.reruns import Reruns
from pipeline.server.site import Current
from pipeline.server.tables import Releases, Row, matching

QUEUES: dict[Kind, type[CatalogueQueue | MentionQueue | TripleQueue]] = {
    "catalogue": CatalogueQueue,
    "mentions": MentionQueue,
    "triples": TripleQueue,
}
Cells = dict[str, Annotated[str, Field(max_length=10 * MAX_TEXT_CHARACTERS)]]
type Verdict = Literal["right", "wrong", "unsure"]


class Decision(BaseRequest):
    """A null `decision` removes the row. `was` is what the page last saw there."""

    key: Cells
    decision: Cells | None
    was: Cells | None


class Judgement(BaseRequest):
    sample: int
    row: str
    verdict: Verdict | None
    was: Verdict | None


class Reviewer:
    def __init__(self, releases: Releases, reruns: Reruns) -> None:
        self.releases, self.site, self.reruns = releases, releases.site, reruns
        self._queues = {kind: Current(partial(self._new_queue, kind)) for kind in QUEUES}
        self._sample = lru_cache(2 * len(QUEUES))(
            lambda kind, queue, number: Sample(kind, queue.table, number)
        )

    def cards(self, kind: Kind, q: Search = "", start: Start = 0, decided: bool = False) -> dict[str, Any]:
        """A page of the cards that match, and where the next page starts."""
        queue, refusal = self._queue(kind), self._why_read_only(kind)
        rows, cards = queue.order[matching(queue.searched, q)], list[Row]()
        file = None if refusal else self._decisions(kind)
        saved = file.read() if file else {}
        while len(cards) < PAGE and start < len(rows):
            for card in queue.cards(rows[start : start + PAGE]):
                decision = saved.get(file.key_of(card["key"])) if file else None
                everywhere = kind == "mentions" and ("", card["key"]["words"]) in saved
                if decided or not (decision or everywhere):
                    cards.append(card | {"decision": decision})
            start += PAGE
        paging = {"cards": cards, "total": len(rows), "next": start if start < len(rows) else None}
        return paging | {"read_only": refusal} | self._saving(QUEUES[kind].input, file)

    def decide(self, kind: Kind, given: Decision) -> dict[str, Any]:
        file = self._decisions(kind)
        decided = file.columns.keys() - set(file.key)
        if given.key.keys() != set(file.key) or (
            given.decision is not None and given.decision.keys() != decided
        ):
            raise RefusalError(
                400, f"Expected the key {', '.join(file.key)} and a decision on {', '.join(decided)}."
            )
        if (item := (given.key | (given.decision or {})).get("item_id")) and not self._is_item(item, file):
            raise RefusalError(400, f"The catalogue has no item {item!r:.40}.")
        file.save(given.key, given.decision, given.was)
        return self._saving(QUEUES[kind].input, file)

    def measurement(self, kind: Kind) -> dict[str, Any]:
        """The figure so far, and the next row to judge. A sample whose rows have changed gives way to a new one."""
        file, queue = self._verdicts(kind), self._queue(kind)
        number, verdicts = read_verdicts(file.path if file.path.exists() else None).get(kind, (1, {}))
        outdated = self._sample(kind, queue, number).has_changed(verdicts)
        if outdated:
            number, verdicts = number + 1, {}
        sample = self._sample(kind, queue, number)
        unjudged = (place for place in range(len(sample.rows)) if sample.id_at(place) not in verdicts)
        cards = [
            queue.cards([int(sample.rows[at])])[0] | {"row": sample.id_at(at)} for at in islice(unjudged, 1)
        ]
        found = sample.precision(verdicts)
        return self._saving(_verdict_input(kind), file) | {
            "sample": number,
            "rows": len(sample.rows),
            "judged": len(verdicts),
            "outdated": outdated,
            "precision": found and found.model_dump() | {"sentence": found.sentence},
            "card": next(iter(cards), None),
        }

    def judge(self, kind: Kind, given: Judgement) -> dict[str, Any]:
        queue = self._queue(kind)
        is_current = given.sample == self.measurement(kind)["sample"]
        if (
            not is_current
            or (place := (sample := self._sample(kind, queue, given.sample)).place_of(given.row)) is None
        ):
            raise RefusalError(409, "The release has been rebuilt, and this row has changed. Look again.")
        card = queue.cards([int(sample.rows[place])])[0]
        self._verdicts(kind).save(
            {"kind": kind, "sample": str(given.sample), "row": given.row},
            given.verdict and {"verdict": given.verdict},
            given.was and {"verdict": given.was},
            notes={"text": card["title"], "claim": card["claim"]},
        )
        return self.measurement(kind)

    def _queue(self, kind: Kind) -> Queue:
        return self._queues[kind].of(self.site.folder("profiles" if kind == "triples" else "knowledge"))

    def _new_queue(self, kind: Kind, _folder: object) -> Queue:
        if kind == "triples":
            return TripleQueue(self.releases.profiles)
        return (CatalogueQueue if kind == "catalogue" else MentionQueue)(self.releases.knowledge)

    def _is_item(self, cell: str, file: DecisionFile) -> bool:
        """Undoing may bring back an id as the user wrote it."""
        return parse_id(cell, str(file.path), "item id") in self.releases.knowledge.titles

    def _why_read_only(self, kind: Kind) -> str | None:
        if QUEUES[kind].stage in self.reruns.stages():
            return None
        return "This release was made elsewhere, so no stage here would read a decision. Serve its workspace."

    def _require_writable(self, kind: Kind) -> None:
        if refusal := self._why_read_only(kind):
            raise RefusalError(409, refusal)

    def _decisions(self, kind: Kind) -> DecisionFile:
        self._require_writable(kind)
        return QUEUES[kind].file(self.site.input(QUEUES[kind].input))

    def _verdicts(self, kind: Kind) -> DecisionFile:
        self._require_writable(kind)
        path, key = self.site.input(_verdict_input(kind)), ("kind", "sample", "row")
        return DecisionFile(path, precision.COLUMNS, key, key, read_verdicts, notes=("text", "claim"))

    def _saving(self, name: str, file: DecisionFile | None) -> dict[str, Any]:
        """Where verdicts go, and what DVC will do about them."""
        if file is None:
            return {}
        needs_upgrade = not self.reruns.readers(name)
        return {
            "file": self.reruns.shown(file.path),
            "needs_upgrade": needs_upgrade,
            "pending": self.reruns.pending(),
        }


def _verdict_input(kind: Kind) -> str:
    return "judged_triples" if kind == "triples" else "judged_links"


def review_routes(reviewer: Reviewer) -> APIRouter:
    router = APIRouter()
    router.get("/review/{kind}")(reviewer.cards)
    router.put("/review/{kind}")(reviewer.decide)
    router.get("/measure/{kind}")(reviewer.measurement)
    router.put("/measure/{kind}")(reviewer.judge)
    return router
