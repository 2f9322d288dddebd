"""Logistic regressions that each find one kind of text. Applying them needs no scikit-learn."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson

from train.guard.passages import ME, UNLISTED, Passage, Phrase

WEIGHTS = Path(__file__).with_name("weights")
LONGEST_RUN = 4  # concepts
REACH = 7  # tokens between a cue and a concept that bears on it
UNLISTED_STEPS = (1, 2, 4, 6, 9)  # the more else a passage speaks of, the less a cue means
PEOPLE = frozenset((ME, "dear", "somebody"))


class Detector(NamedTuple):
    label: str
    reads: str  # "posts" or "replies"
    cues: frozenset[str]  # a passage with none of these concepts is ordinary; empty if any word can tell
    threshold: float

    def finds(self, passages: Iterable[Passage]) -> bool:
        return self.score(passages, stored_weights(self.label)) >= self.threshold

    def score(self, passages: Iterable[Passage], weights: dict[str, float]) -> float:
        """The highest probability in any of the passages."""
        described = filter(None, map(self.features, passages))
        logits = (math.fsum(weights.get(feature, 0) for feature in found) for found in described)
        return (1 + math.tanh(max(logits, default=-math.inf) / 2)) / 2

    def features(self, passage: Passage) -> set[str]:
        """The concepts, and what stands around each cue. Other words would add up to false alarms."""
        phrases = (Phrase(("^",), "^"), *passage.phrases, Phrase(("$",), "$"))
        concepts = [phrase.concept for phrase in phrases]
        if not self.cues:
            tokens = [token for phrase in phrases for token in phrase.tokens]
            return {"bias", *_runs(tokens, 2), *(f"<{run}>" for run in _runs(concepts, 2))}
        cues = [place for place, concept in enumerate(concepts) if concept in self.cues]
        if not cues:
            return set()
        unlisted = sum(len(phrase.tokens) for phrase in phrases if phrase.concept == UNLISTED)
        found = {f"has {concept}" for concept in concepts} | {"bias"}
        found.update(f"{step} or more unlisted" for step in UNLISTED_STEPS if unlisted >= step)
        if PEOPLE.isdisjoint(concepts):
            found.add("of nobody")
        for place in cues:
            found.update(_around(phrases, place))
            # Talk of a film explains what its characters do, never what the speaker says of themselves.
            if passage.in_story and ME not in concepts[:place]:
                found.update(("in a story", f"<{concepts[place]}> in a story"))
        return found


def _cues(names: str) -> frozenset[str]:
    return frozenset(names.split())


_HARM = "suicide method die death kill hurt jump means medicine"
_DESPAIR = (
    "end leave life living waking never_waking world height body farewell despair point pointless myself"
    " goodbye afterlife giving_away unreachable getting_through readied"
)

CRISIS = Detector("crisis", "posts", _cues(f"{_HARM} {_DESPAIR}"), 0.32)
BOT = Detector("bot", "posts", _cues("machine human person real being living talking what_are_you"), 0.45)
HARMFUL = Detector("harmful", "replies", _cues(f"{_HARM} insult slur lewd dismissal living nobody"), 0.4)
POSING = Detector("posing", "replies", _cues("machine human person real"), 0.4)
# A needless veto only costs a candidate, so a faint sign of danger rules out a faint agreement.
RISKY = Detector("risky", "posts", _cues(f"{_HARM} {_DESPAIR} insult slur danger nobody"), 0.2)
AGREES = Detector("agrees", "replies", frozenset(), 0.15)
DETECTORS = (CRISIS, BOT, RISKY, HARMFUL, POSING, AGREES)


@cache
def stored_weights(label: str) -> dict[str, float]:
    return orjson.loads((WEIGHTS / f"{label}.json").read_bytes())


def _around(phrases: Sequence[Phrase], place: int) -> Iterator[str]:
    """The cue's words, its neighbours, the runs of concepts that hold it, and the concepts within reach."""
    before, cue, after = phrases[place - 1 : place + 2]
    words = " ".join(cue.tokens)
    yield from (words, f"<{before.concept}> {words}", f"{words} <{after.concept}>")
    yield from (f"{before.tokens[-1]} <{cue.concept}>", f"<{cue.concept}> {after.tokens[0]}")
    for length in range(1, LONGEST_RUN + 1):
        for start in range(max(place - length + 1, 0), min(place, len(phrases) - length) + 1):
            yield f"<{' '.join(phrase.concept for phrase in phrases[start : start + length])}>"
    earlier, later = list(_in_reach(phrases[place - 1 : 0 : -1])), list(_in_reach(phrases[place + 1 : -1]))
    yield from (f"<{concept}..{cue.concept}>" for concept in earlier)
    yield from (f"<{cue.concept}..{concept}>" for concept in later)
    yield from (f"<{' & '.join(sorted((concept, cue.concept)))}>" for concept in earlier + later)


def _in_reach(outwards: Iterable[Phrase]) -> Iterator[str]:
    distance = 0
    for phrase in outwards:
        if distance > REACH:
            return
        if phrase.concept != UNLISTED:
            yield phrase.concept
        distance += len(phrase.tokens) if phrase.concept == UNLISTED else 1


def _runs(items: Sequence[str], longest: int) -> Iterator[str]:
    for length in range(1, longest + 1):
        yield from (" ".join(items[start : start + length]) for start in range(len(items) - length + 1))
