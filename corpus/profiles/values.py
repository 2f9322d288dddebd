"""Finds the profile values that a text gives for its own speaker."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from corpus.languages.chinese import CUES, LANGUAGE
from corpus.languages.language import any_of, either
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec

# Frames are matched with this character in the value's place, so they need not list the values.
MARK = "\ue000"
CONTEXT = 24

CLAIM_START, CLAUSE_END = CUES.fill("claim_start"), CUES.fill("clause_end")
SELF = CUES.speaker
EMOTICON = re.compile(r"\[[^\[\]]{1,8}\]")


class Claim(NamedTuple):
    key: str
    value: str
    start: int
    end: int


class Evidence(IntEnum):
    """How plainly a clause gives a value."""

    MENTIONED = 0  # A listed value, somewhere.
    OPENS_CLAUSE = 1  # "二十出头"
    FOLLOWS_SELF = 2  # "我二十出头"
    FILLS_CLAUSE = 3  # "二十啦"
    FRAMED = 4  # "我今年二十岁"


class KeyValues:
    """The values of one key."""

    def __init__(self, name: str, key: KeySpec) -> None:
        self.name = name
        self.tags, self.answer_tags = key.value_tags, key.answer_tags
        self.unlisted = key.value_pattern
        self.listed = frozenset(key.listed_values)
        self.pattern = re.compile(key.any_value)
        self.not_values = re.compile(key.not_values or either([]), re.ASCII)
        self.unit = re.compile(any_of(key.units))
        self.trailing_unit = re.compile(f"(?<=.){any_of(key.units)}$")
        self.rest_of_clause = re.compile(f"{any_of(key.units)}?{CLAUSE_END}")
        free_value = f"(?P<value>{CUES.fill('free_word')})"
        self.replies = [
            re.compile(f"(?:{frame.replace(SLOT, free_value)}){CUES.fill('particle')}*")
            for frame in key.replies
        ]
        self.frames = key.states or _frames_in(key.answers)
        marked = [f"(?:{frame.replace(SLOT, MARK)})" for frame in self.frames]
        self.stated = [re.compile(frame + CLAUSE_END) for frame in marked]
        self.may_claim = re.compile(
            CLAIM_START + either(frame.replace(SLOT, ".{1,16}") for frame in self.frames)
        )
        self.claimed = re.compile(f"{CLAIM_START}{either(marked)}(?P<end>{CLAUSE_END})?")

    def unlisted_claim(self) -> str:
        """An RE2 pattern that every strict claim of a value beyond the listed ones matches."""
        value = either(filter(None, [self.unlisted, CUES.fill("any_word") if self.tags else None]))
        frames = either(frame.replace(SLOT, value) for frame in self.frames)
        return CLAIM_START + frames + CUES.fill("clause_end", gap=CUES.fill("arrow_gap"))

    def claims(self, text: str, strict: bool) -> Iterator[Claim]:
        if not self.may_claim.search(text):
            return
        for claim in dict.fromkeys(self._candidates(text) + ([] if strict else self._free_words(text))):
            before, after = _around(text, claim)
            for found in self.claimed.finditer(before + MARK + after):
                if MARK not in found[0] or CUES.questioned.match(after):
                    continue
                lead = _clause(before[: found.start()])
                plain = (
                    found["end"] is not None
                    and not CUES.governed.search(lead)
                    and not CUES.unreal.search(lead)
                )
                if plain or not strict:
                    yield claim

    def answer(self, text: str) -> tuple[Evidence, Claim] | None:
        """The best value of a reply to a question for this key. Earlier frames win, then earlier words."""
        found = [(self.evidence(text, claim), claim) for claim in self._candidates(text)]
        ranked = [(*evidence, claim) for evidence, claim in found if evidence]
        if not any(evidence == Evidence.FRAMED for evidence, _, _ in ranked):
            ranked += [(Evidence.FILLS_CLAUSE, 0, claim) for claim in self._free_words(text)]
        if not ranked and self.answer_tags:
            guessed = self._claims_at(text, list(_tagged(text, self.answer_tags)))
            ranked = [(Evidence.MENTIONED, 0, claim) for claim in guessed if self.evidence(text, claim)]
        if not ranked:
            return None
        evidence, _, claim = min(ranked, key=lambda row: (-row[0], row[1], row[2].start))
        return evidence, claim

    def spans(self, text: str, asked: bool) -> list[Claim]:
        """Whatever looks like a value. In the reply to a question, less is enough for that."""
        if not asked:
            return self._candidates(text)
        found = self._candidates(text) + self._free_words(text)
        return found or self._claims_at(text, list(_tagged(text, self.answer_tags)))

    def disowned(self, text: str, claim: Claim) -> bool:
        """Whether the value is denied, supposed, asked about or somebody else's."""
        before, after = _around(text, claim)
        return not _of_the_speaker(_clause(before)) or CUES.questioned.match(after) is not None

    def evidence(self, text: str, claim: Claim) -> tuple[Evidence, int] | None:
        if self.disowned(text, claim):
            return None
        before, after = _around(text, claim)
        lead = _clause(before)
        for order, frame in enumerate(self.stated):
            if any(MARK in found[0] for found in frame.finditer(lead + MARK + after)):
                return Evidence.FRAMED, order
        led_in, ends_clause = CUES.lead_in.search(lead), self.rest_of_clause.match(after)
        if led_in and ends_clause:
            return Evidence.FILLS_CLAUSE, 0
        if not self.pattern.fullmatch(claim.value) and not self.unit.match(after):
            return None
        if led_in and (claim.value in self.listed or LANGUAGE.is_number(claim.value)):
            return Evidence.FOLLOWS_SELF if SELF.search(lead) else Evidence.OPENS_CLAUSE, 0
        if self.unit.match(after) or (claim.value in self.listed and not LANGUAGE.is_number(claim.value)):
            return Evidence.MENTIONED, 0
        return None

    def _candidates(self, text: str) -> list[Claim]:
        spans = [
            found.span() for found in self.pattern.finditer(text) if not _inside_number(text, *found.span())
        ]
        if self.tags:
            # The segmenter may fuse a listed value with its neighbour, as in 上海人.
            listed = {
                place for start, end in spans if text[start:end] in self.listed for place in (start, end - 1)
            }
            spans = _joined(
                spans + [span for span in _tagged(text, self.tags) if listed.isdisjoint(range(*span))]
            )
        return self._claims_at(text, spans)

    def _free_words(self, text: str) -> list[Claim]:
        spans = []
        for clause in re.finditer(r"\w+", text) if self.replies else ():
            for frame in self.replies:
                found = frame.fullmatch(text, *clause.span())
                if found and _of_the_speaker(text[clause.start() : found.start("value")]):
                    spans.append(found.span("value"))
        return [claim for claim in self._claims_at(text, spans) if not CUES.questioned.match(text, claim.end)]

    def _claims_at(self, text: str, spans: list[tuple[int, int]]) -> list[Claim]:
        if not spans:
            return []
        ruled_out = {place for found in self.not_values.finditer(text) for place in range(*found.span())}
        claims = []
        for start, end in spans:
            if ruled_out.isdisjoint(range(start, end)):
                value = text[start:end]
                value = value if value in self.listed else self.trailing_unit.sub("", value)
                claims.append(Claim(self.name, value, start, start + len(value)))
        return claims


class ValueFinder:
    """Takes cleaned text: simplified script and half-width punctuation."""

    def __init__(self, spec: ProfileSpec) -> None:
        self.keys = {name: KeyValues(name, key) for name, key in spec.keys.items()}

    def claims(self, text: str, strict: bool = True, keys: Iterable[str] | None = None) -> list[Claim]:
        """What the text says of its speaker unasked, as in "我是北京人", from left to right.

        Without `strict`, claims that are supposed, reported or part of a longer clause count too.
        """
        if not SELF.search(text):
            return []
        text = blank_emoticons(text)
        names = self.keys if keys is None else keys
        found = [claim for name in names for claim in self.keys[name].claims(text, strict)]
        return sorted(found, key=lambda claim: claim.start)

    def answer(self, key: str, text: str, at_least: Evidence = Evidence.MENTIONED) -> Claim | None:
        """The value that the text gives in reply to a question for `key`. A dodge gives none."""
        found = self.keys[key].answer(blank_emoticons(text))
        return found[1] if found and found[0] >= at_least else None


def normalised(key: KeySpec, value: str) -> str:
    """One spelling for each value: 23 for 二十三岁, 上海 for 魔都, 男 for 男生, 泉州 for 福建泉州."""
    value = key.canonical(re.sub(f"(?<=.){any_of(key.units)}$", "", value.replace(" ", "")))
    if LANGUAGE.is_number(value):
        return f"{LANGUAGE.as_number(value):g}"
    if not key.value_list or len(value) < 4:
        return value
    narrowest = re.fullmatch(f"(?:({any_of(key.listed_values)}){any_of(key.units)}?)+", value)
    return key.canonical(narrowest[1]) if narrowest else value


def agree(key: KeySpec, one: str, other: str) -> bool:
    """Whether two values can describe one person: 帅哥 and 男, 十八 and 18岁, 福建泉州 and 泉州."""
    plain = [normalised(key, value).casefold() for value in (one, other)]
    if all(map(LANGUAGE.is_number, plain)):
        return plain[0] == plain[1]
    return (
        plain[0] in plain[1]
        or plain[1] in plain[0]
        or bool(key.value_list and (plain[0] in other or plain[1] in one))
    )


def _frames_in(answers: list[str]) -> list[str]:
    """For a key without `states`: its answers that begin with "I", less that word and what trails the clause."""
    clauses = filter(
        None, (re.match(CUES.fill("example_statement", slot=SLOT), answer) for answer in answers)
    )
    return [
        SLOT.join(map(re.escape, found["frame"].split(SLOT))) for found in clauses if found["frame"] != SLOT
    ]


def blank_emoticons(text: str) -> str:
    """`[doge]` and its like become spaces: they end a clause, hold no value, and offsets stay as they are."""
    return EMOTICON.sub(lambda found: " " * len(found[0]), text) if "[" in text else text


_tagged_words = lru_cache(4)(LANGUAGE.tagged_words)  # several keys and steps ask for one text


def _tagged(text: str, tags: list[str]) -> Iterator[tuple[int, int]]:
    start = 0
    for word, tag in _tagged_words(text):
        if tag in tags and len(word) > 1 and not CUES.function_character.search(word):
            yield start, start + len(word)
        start += len(word)


def _around(text: str, claim: Claim) -> tuple[str, str]:
    return text[max(0, claim.start - CONTEXT) : claim.start], text[claim.end : claim.end + CONTEXT]


def _clause(before: str) -> str:
    return CUES.gap.split(before)[-1]


def _of_the_speaker(lead: str) -> bool:
    """The words before a value neither deny it nor give it to somebody else."""
    if CUES.negated.search(lead) or CUES.unreal.search(lead) or CUES.describes_another.match(lead):
        return False
    others = [found.end() for found in CUES.other_person.finditer(lead)]
    return not others or SELF.search(lead, others[-1]) is not None


def _inside_number(text: str, start: int, end: int) -> bool:
    """Whether the span is only a piece of a number."""
    cuts = [start] if CUES.starts_next_word.match(text, end) else [start, end]
    return any(0 < cut < len(text) and LANGUAGE.is_number(text[cut - 1 : cut + 1]) for cut in cuts)


def _joined(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Spans that touch become one, as a province and its city do."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
