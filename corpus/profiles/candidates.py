"""Proposes the spans of a response that could be a profile value, and describes each for the learnt model."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.languages.chinese import CUES, LANGUAGE
from corpus.languages.language import any_of, either
from corpus.profiles.questions import QuestionFinder, Reading, about_another
from corpus.profiles.spec import KeySpec
from corpus.profiles.values import Claim, Evidence, KeyValues, blank_emoticons

LONGEST_CONTEXT = 5
SHORT_POST = 12
# A bare number this far outside the key's listed values is something else, as 95 is a year and no age.
LOWEST, HIGHEST = 0.4, 1.3
MAX_RESPONSE_CHARACTERS = 1000


class Candidate(NamedTuple):
    claim: Claim
    asked: bool
    vote: bool | None  # the patterns' verdict, which is a weak label; None where they have none
    features: list[str]


class Proposer:
    """Takes cleaned text. `taught` holds further values of each key, from the user's labels."""

    def __init__(self, finder: QuestionFinder, taught: dict[str, list[str]]) -> None:
        self.finder = finder
        self.keys = {
            name: _KeyProposer(name, key.model_copy(update={"values": key.values + taught.get(name, [])}))
            for name, key in finder.spec.keys.items()
        }

    def may_hold_value(self, responses: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """False for the responses that have no candidate unless their post asks for one."""
        # RE2 is many times slower on one pattern of them all.
        patterns = [
            one for key in self.keys.values() for one in (key.trigger.pattern, key.values.unlisted_claim())
        ]
        return np.any([pc.match_substring_regex(responses, pattern) for pattern in patterns], axis=0)

    def candidates(self, post: str, reading: Reading | None, response: str) -> list[Candidate]:
        response = blank_emoticons(response[:MAX_RESPONSE_CHARACTERS])
        stated = self.finder.values.claims(response)
        questions = {question.key: question for question in (reading.questions if reading else ())}
        found: list[Candidate] = []
        for name, key in self.keys.items():
            voted = [claim for claim in stated if claim.key == name]
            if name in questions:
                asking = "clear" if questions[name].needs == Evidence.MENTIONED else "guess"
                answer = self.finder.values.answer(name, response, questions[name].needs)
                voted = [answer] if answer else voted
            elif voted or key.trigger.search(response):
                asking = self._hint(post, reading, name)
            else:
                continue
            found += key.candidates(post, asking, response, voted)
        return found

    def _hint(self, post: str, reading: Reading | None, key: str) -> str:
        """How near a post that the patterns take for no question comes to asking for the key."""
        if not reading or key not in reading.topics:
            return "none"
        if self.finder.hints_at(post, key):
            return "hint"
        return (
            "short"
            if len(post) <= SHORT_POST and CUES.asking.search(post) and not about_another(post)
            else "topic"
        )


class _KeyProposer:
    def __init__(self, name: str, key: KeySpec) -> None:
        self.name, self.values = name, KeyValues(name, key)
        self.is_place = any(map(CUES.place_tag.fullmatch, key.value_tags))
        numbers = [LANGUAGE.as_number(value) for value in key.values if LANGUAGE.is_number(value)]
        self.range = (min(numbers) * LOWEST, max(numbers) * HIGHEST) if numbers and key.units else None
        words = any_of(value for value in key.listed_values if not LANGUAGE.is_number(value))
        number = CUES.fill("number")
        measured = [number + any_of(key.units), CUES.fill("claim_start") + number] if numbers else []
        self.trigger = re.compile(either([words, *measured]))

    def candidates(
        self, post: str, asking: str, response: str, voted: Sequence[Claim]
    ) -> Iterator[Candidate]:
        asked = asking in ("clear", "guess")
        claims = self.values.spans(response, asked)
        triggered = [found.span() for found in self.trigger.finditer(response)]
        for claim in dict.fromkeys([*voted, *claims]):
            wanted = asked or claim in voted or any(start <= claim.end - 1 < end for start, end in triggered)
            if wanted and not self._is_another_quantity(claim, response, post):
                vote = self._vote(claim, response, claim in voted)
                echo = "same" if claim.value in post else "other" if self.trigger.search(post) else "none"
                facts = [f"kind={self._kind(claim.value)}", f"echo={echo}", f"ruled_out={vote is False}"]
                features = _features(claim, post, response, asking, facts)
                yield Candidate(claim, asked or asking in ("hint", "short"), vote, features)

    def _vote(self, claim: Claim, response: str, chosen: bool) -> bool | None:
        visiting = self.is_place and CUES.visiting.match(response, claim.end)
        if visiting or self.values.disowned(response, claim):
            return False
        evidence = self.values.evidence(response, claim) if chosen else None
        return True if chosen and (evidence is None or evidence[0] > Evidence.MENTIONED) else None

    def _kind(self, value: str) -> str:
        return "number" if LANGUAGE.is_number(value) else "listed" if value in self.values.listed else "other"

    def _is_another_quantity(self, claim: Claim, response: str, post: str) -> bool:
        if not self.range or not LANGUAGE.is_number(claim.value):
            return False
        number, (lowest, highest) = LANGUAGE.as_number(claim.value), self.range
        if self.values.unit.match(response, claim.end):
            return number < lowest
        dated = (
            CUES.date_unit.match(response, claim.end) or CUES.asks_year.search(post) or claim.value[0] == "0"
        )
        return bool(dated) or not lowest <= number <= highest


def _features(claim: Claim, post: str, response: str, asking: str, facts: list[str]) -> list[str]:
    """The value itself is left out, so that what is learnt holds for any other. Most features come twice: for
    all keys, which lets a new key borrow from the rest, and for this one."""
    before = _plain(CUES.gap.split(response[: claim.start])[-1])
    after = CUES.gap.split(response[claim.end :], maxsplit=1)[0]
    words = _neighbouring_words(before, claim.value, after)
    asks = CUES.questioned.match(response, claim.end) is not None
    before, after = f"^{before}", f"{_plain(after)}$"
    lefts = [before[-size:] for size in range(1, min(len(before), LONGEST_CONTEXT) + 1)]
    rights = [after[:size] for size in range(1, min(len(after), LONGEST_CONTEXT - 1) + 1)]
    subject = re.findall(f"I|{CUES.other_person.pattern}", before)[-1:]
    shared = [
        "bias",
        *facts,
        f"asks={asks}",
        *words,
        f"since_I={min(len(before) - before.rfind('I'), 7) if 'I' in before else None}",
        f"subject={subject and subject[0] == 'I'}",
        *(f"{left}_" for left in lefts),
        *(f"_{right}" for right in rights),
        *(f"{left}_{right}" for left in lefts[:3] for right in rights[:2]),
        *(f"post={asking} {fact}" for fact in ["", *facts, f"{lefts[0]}_", f"_{rights[0]}"]),
    ]
    own = [
        *(f"before:{gram}" for gram in _ngrams(before[-8:])),
        *(f"after:{gram}" for gram in _ngrams(after[:8])),
        *(f"post:{gram}" for gram in _ngrams(_plain(post)[-SHORT_POST:]) if asking not in ("none", "clear")),
        *(
            f"reply:{gram}"
            for gram in _ngrams(response[: claim.start][-20:] + "_" + response[claim.end :][:20])
        ),
        f"value:{claim.value}",
    ]
    return [*shared, *(f"{claim.key} {feature}" for feature in shared + own)]


def _neighbouring_words(before: str, value: str, after: str) -> list[str]:
    """The parts of speech on both sides, and whether the value is only a piece of a longer word."""
    before, after = before[-8:], after[:6]
    start, end, place = len(before), len(before) + len(value), 0
    left, right, pieces = "^", "$", []
    for word, tag in LANGUAGE.tagged_words(before + value + after):
        first, place = place, place + len(word)
        if first < start < place or first < end < place:
            pieces.append("joined_left" if first < start else "joined_right")
        if place <= start:
            left = tag
        elif first >= end:
            right = tag
            break
    return [f"tag {left}_", f"tag _{right}", *pieces]


def _plain(clause: str) -> str:
    """With one word for "I", and without adverbs and final particles."""
    return CUES.filler.sub("", CUES.speaker.sub("I", clause))


def _ngrams(text: str) -> list[str]:
    return list(dict.fromkeys([*text, *map("".join, pairwise(text))]))
