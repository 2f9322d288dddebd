"""Mines and labels new pairs as the stages did the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from pydantic import BaseModel

from corpus.profiles.miner import Case, Finding, Miner
from corpus.profiles.personas import Personas
from corpus.profiles.positions import COLUMNS, PositionLabeller
from corpus.profiles.questions import Question, Reading
from corpus.profiles.schemas import TRIPLES
from corpus.profiles.settings import PositionSettings
from corpus.profiles.values import normalised
from corpus.text.preparer import Prepared, TextPreparer
from dialoom.core.errors import InputError

LABELLER_INPUT = pa.schema(TRIPLES.field(name) for name in COLUMNS)


class Pair(BaseModel):
    post: str
    response: str
    key: str | None = None


@dataclass(frozen=True)
class ProfileAnnotator:
    preparer: TextPreparer
    miner: Miner
    labeller: PositionLabeller
    personas: Personas

    @classmethod
    def load(cls, pairs: Path, mined: Path, vectors: Path, settings: PositionSettings) -> Self:
        labeller = PositionLabeller.load(mined, vectors, settings)
        return cls(TextPreparer.load(pairs), Miner.load(mined), labeller, Personas.load(mined))

    def annotate(self, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
        """For each pair, the key that it asks for and answers, and the value's span in the response as given.

        A pair's own `key` is taken as true. A value that nobody asked for is reported under "statement".
        """
        for pair in pairs:
            if pair.key is not None and pair.key not in self.miner.spec.keys:
                raise InputError(
                    f"unknown key '{pair.key}'. The spec has: {', '.join(self.miner.spec.keys)}."
                )
        posts = self.preparer.clean([pair.post for pair in pairs])
        readings = self.miner.read_posts(pa.array(posts, pa.string()))
        cleaned = self.preparer.clean([pair.response for pair in pairs])
        cases = [Case(post, readings.get(row), cleaned[row]) for row, post in enumerate(posts)]
        given = {row: _asking(pair.key, cases[row]) for row, pair in enumerate(pairs) if pair.key}
        others = {row: case for row, case in enumerate(cases) if row not in given}
        findings = dict(zip(others, self.miner.find([*others.values()]), strict=True))
        for row, ranked in zip(given, self.miner.ranked([*given.values()]), strict=True):
            findings[row] = ranked[0] if ranked else None
        responses = {
            row: self.preparer.prepare(pair.response)
            for row, pair in enumerate(pairs)
            if pair.key or findings[row]
        }
        triples = [
            _triple(row, pairs[row].key, findings[row], response) for row, response in responses.items()
        ]
        labels = self.labeller.label(pa.Table.from_pylist(triples, LABELLER_INPUT)).to_pylist()

        answers: list[dict[str, Any]] = [{"key": None, "start": None, "end": None} for _ in pairs]
        for triple, label in zip(triples, labels, strict=True):
            row = triple["triple_id"]
            finding = findings[row]
            if finding and finding.confidence == 1:  # the user's label
                label |= {
                    "position": 0,
                    "start": finding.claim.start,
                    "end": finding.claim.end,
                    "doubtful": False,
                }
            labelled = {"key": triple["key"], "start": None, "end": None, "doubtful": label["doubtful"]}
            if label["position"] is not None:
                start, end = responses[row].original_span(label["start"], label["end"])
                labelled |= {"start": start, "end": end, "value": pairs[row].response[start:end]}
                value = responses[row].text[label["start"] : label["end"]]
                labelled["normalised"] = normalised(self.miner.spec.keys[triple["key"]], value)
            labelled["confidence"] = finding and finding.confidence
            labelled["persona"] = self.personas.speaks_in(responses[row].text)
            answers[row] |= {"statement": labelled} if finding and finding.origin == "statement" else labelled
        return answers


def _asking(key: str, case: Case) -> Case:
    return case._replace(reading=Reading(key, [Question(key)], True, "given"), keys=())


def _triple(row: int, key: str | None, finding: Finding | None, response: Prepared) -> dict[str, Any]:
    triple = {"triple_id": row, "key": key, "response_tokens": response.tokens}
    if finding:
        triple |= {
            "key": finding.claim.key,
            "value_start": finding.claim.start,
            "value_end": finding.claim.end,
        }
    return triple
