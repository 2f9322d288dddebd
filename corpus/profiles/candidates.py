"""Proposes the spans of a response that could be a profile value, and describes each for the learnt model."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpus.languages.chinese import CUES, LANGUAGE
from corpus.languages.language import any_of, either
from corpus.profiles.features import SHORT_POST, Context, context_of
from corpus.profiles.matching import KeyScreen, rows_with
from corpus.profiles.questions import QuestionFinder, Reading, about_another
from corpus.profiles.spec import KeySpec, ProfileSpec
from corpus.profiles.values import Claim, Evidence, KeyValues, blank_emoticons

# A bare number this far outside the key's listed values is something else, as 95 is a year and no age.
LOWEST, HIGHEST = 0.4, 1.3
MAX_RESPONSE_CHARACTERS = 1000

Taught = tuple[tuple[str, tuple[str, ...]], ...]


class Candidate(NamedTuple):
    claim: Claim
    asked: bool
    known: bool  # a listed value or a number, and no guess from a part of speech or a pattern
    vote: bool | None  # the patterns' verdict, which is a weak label; None where they have none
    context: Context


class Proposer:
    """Takes cleaned text. Its patterns are slow to compile, so a process makes each proposer once: use `of`."""

    def __init__(self, spec_json: str, taught: Taught) -> None:
        self.finder, self.made_of = _finder(spec_json), (spec_json, taught)
        self.keys, more = {}, dict(taught)
        for name, key in self.finder.spec.keys.items():
            values = self.finder.values.keys[name]
            if name in more:
                key = key.model_copy(update={"values": [*key.values, *more[name]]})
                values = KeyValues(name, key)
            self.keys[name] = _KeyProposer(key, values)
        self.order = {name: number for number, name in enumerate(self.keys)}
        measured = {name: either(key.measured) for name, key in self.keys.items() if key.measured}
        self.triggers = KeyScreen({name: key.words for name, key in self.keys.items()}, measured)
        all_values = {name: key.values for name, key in self.keys.items()}
        claims = {name: one.unlisted_claim() for name, one in all_values.items() if one.unlisted or one.tags}
        self.claims = KeyScreen({}, claims, at_once=1)

    @staticmethod
    def of(spec: ProfileSpec, taught: Mapping[str, Sequence[str]]) -> Proposer:
        """`taught` holds further values of each key, from the user's labels."""
        return _proposer(spec.model_dump_json(), tuple((key, tuple(taught[key])) for key in sorted(taught)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _proposer, self.made_of

    def possible_keys(self, responses: pa.Array) -> dict[int, list[str]]:
        """By row, the keys that a response may have a candidate for, though its post asks for none."""
        found = self.triggers.keys_by_row(responses, np.arange(len(responses)))
        for row, keys in self.claims.keys_by_row(
            responses, rows_with(responses, CUES.speaker.pattern)
        ).items():
            found.setdefault(row, []).extend(keys)
        return found

    def candidates(
        self, post: str, reading: Reading | None, response: str, keys: Collection[str] | None = None
    ) -> list[Candidate]:
        """For all keys, or for `keys` and those that the post asks for."""
        response = blank_emoticons(response[:MAX_RESPONSE_CHARACTERS])
        questions = {question.key: question for question in (reading.questions if reading else ())}
        names = self.keys if keys is None else sorted({*keys, *questions}, key=self.order.__getitem__)
        stated = self.finder.values.claims(response, keys=names)
        found: list[Candidate] = []
        for name in names:
            key, voted = self.keys[name], [claim for claim in stated if claim.key == name]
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


@lru_cache(3)
def _proposer(spec_json: str, taught: Taught) -> Proposer:
    return Proposer(spec_json, taught)


@lru_cache(2)
def _finder(spec_json: str) -> QuestionFinder:
    return QuestionFinder(ProfileSpec.model_validate_json(spec_json))


class _KeyProposer:
    def __init__(self, key: KeySpec, values: KeyValues) -> None:
        self.values = values
        self.is_place = any(map(CUES.place_tag.fullmatch, key.value_tags))
        numbers = [LANGUAGE.as_number(value) for value in key.values if LANGUAGE.is_number(value)]
        self.range = (min(numbers) * LOWEST, max(numbers) * HIGHEST) if numbers and key.units else None
        self.words = [value for value in key.listed_values if not LANGUAGE.is_number(value)]
        number = CUES.fill("number")
        self.measured = [number + any_of(key.units), CUES.fill("claim_start") + number] if numbers else []
        self.trigger = re.compile(either([any_of(self.words), *self.measured]))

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
                kind = self._kind(claim.value)
                facts = f"kind={kind}", f"echo={echo}", f"ruled_out={vote is False}"
                context = context_of(claim, post, response, asking, facts)
                yield Candidate(claim, asked or asking in ("hint", "short"), kind != "other", vote, context)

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
