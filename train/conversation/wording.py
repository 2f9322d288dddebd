"""What a language's files say: its cue words, its names for relations, its replies, and examples of each act."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator

from dialoom.core.yaml_files import read_yaml, validate
from kg.languages.choice import language_for
from kg.languages.language import Language, key_of, prefixes_of

FOLDER = Path(__file__).with_name("languages")
FILES = {"en": ("english.yaml", "english_acts.txt"), "zh": ("chinese.yaml", "chinese_acts.txt")}
# What stands for an item, a facet and a range of years in the examples of acts.
PLACEHOLDERS = {"xitem": "item", "xfacet": "facet", "xyears": "years"}
RIDGE = 0.3
LEAST_ACT_SCORE = 0.3


def _split_list(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split(",")]


type Listed = Annotated[list[str], BeforeValidator(_split_list)]


class Role(BaseModel, frozen=True, extra="forbid"):
    """Relations that mean the same, the words that ask for them, and how to state one."""

    relations: Listed
    words: Listed = []
    stated_by: Listed = []  # words by which a description states it
    phrase: str | None = None
    sentence: str | None = None


class Aspect(BaseModel, frozen=True, extra="forbid"):
    """What people ask about although no relation holds it, and what comes nearest if the description is silent."""

    words: Listed
    stated_by: Listed = []
    nearest: Literal["genre", "description"] | None = None


class Phrases[Meaning]:
    """Finds known phrases in folded words. A phrase is given as its folded words, joined by spaces."""

    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        self.meanings = {key_of(phrase): meaning for phrase, meaning in meanings.items()}
        self.prefixes = prefixes_of(meanings)

    def at(self, words: Sequence[str], start: int, stop: int) -> Iterator[tuple[int, Meaning]]:
        """The end and the meaning of each phrase that begins at `start`, shortest first."""
        key = ""
        for end in range(start, stop):
            key += words[end]
            if key not in self.prefixes:
                return
            if key in self.meanings:
                yield end + 1, self.meanings[key]


class Wording(BaseModel, frozen=True, extra="forbid"):
    code: str
    cues: dict[str, Listed]
    ordinals: dict[int, Listed]
    numbers: dict[str, int]
    year_patterns: dict[str, re.Pattern[str]]
    roles: dict[str, Role]
    aspects: dict[str, Aspect]
    synonyms: list[Listed]
    endings: Listed
    definition: str
    sentence_end: re.Pattern[str]
    replies: dict[str, list[str]]
    harmless: dict[str, Listed]

    @property
    def language(self) -> Language:
        return language_for(self.code)

    @cached_property
    def tags(self) -> dict[str, frozenset[str]]:
        """Each folded cue's tags."""
        tags = defaultdict(set)
        listed = [*self.cues.items(), *(("ordinal", phrases) for phrases in self.ordinals.values())]
        for tag, phrases in [*listed, *(("relation", role.words) for role in self.roles.values())]:
            for phrase in self.folded(phrases):
                tags[phrase].add(tag)
        return {phrase: frozenset(found) for phrase, found in tags.items()}

    @cached_property
    def acts(self) -> ActReader:
        return ActReader(self)

    def aspect_in(self, words: Sequence[str]) -> Aspect | None:
        found = (aspect for at in range(len(words)) for _, aspect in self._aspects.at(words, at, len(words)))
        return next(found, None)

    @cached_property
    def _aspects(self) -> Phrases[Aspect]:
        return Phrases({words: each for each in self.aspects.values() for words in self.folded(each.words)})

    def folded(self, phrases: Iterable[str]) -> list[str]:
        return [self.language.fold_name(phrase) for phrase in phrases]

    def say(self, key: str, variant: int = 0, **values: object) -> str:
        wordings = self.replies[key]
        return wordings[variant % len(wordings)].format(**values)

    def listing(self, names: Sequence[str], last: str = "and") -> str:
        head = self.say("comma").join(names[:-1])
        return self.say(last).join([head, names[-1]]) if head else names[-1]


@cache
def wording_for(code: str) -> Wording:
    path = FOLDER / FILES[code][0]
    return validate(Wording, read_yaml(path), path)


class ActReader:
    """Tells what a clause does: request, ask, reject, thank and so on.

    A ridge regression on words and cue tags. It is fitted when first used, which takes a tenth of a second.
    """

    def __init__(self, wording: Wording) -> None:
        self.cues = Phrases(wording.tags)
        acts, examples = zip(*_read_examples(wording), strict=True)
        described = [self._features(words) for words in examples]
        self.acts = sorted(set(acts))
        self.columns = {feature: at for at, feature in enumerate(sorted(set().union(*described)))}
        rows = np.zeros((len(examples), len(self.columns)), np.float32)
        for row, features in zip(rows, described, strict=True):
            row[[self.columns[feature] for feature in features]] = len(features) ** -0.5
        wanted = np.equal.outer(acts, self.acts).astype(np.float32)
        self.weights = rows.T @ np.linalg.solve(rows @ rows.T + RIDGE * np.eye(len(rows), dtype="f4"), wanted)

    def __call__(self, words: Sequence[str]) -> str:
        """The act of a clause's folded words, which have PLACEHOLDERS for names and may end in "?"."""
        features = self._features(words)
        known = sorted(self.columns[feature] for feature in features if feature in self.columns)
        scores = self.weights[known].sum(0) * ((len(features) + len(known)) / 2) ** -0.5
        return self.acts[scores.argmax()] if scores.max() >= LEAST_ACT_SCORE else "other"

    def _features(self, words: Sequence[str]) -> set[str]:
        tags, at = [], 0
        while at < len(words):
            *_, (at, found) = (at + 1, frozenset([words[at]])), *self.cues.at(words, at, len(words))
            if found != {"filler"}:
                tags.append(found)
        features = {*words, *(f"{one} {two}" for one, two in pairwise(["^", *words, "$"]))}
        features.update(f"<{tag}>" for found in tags for tag in found)
        for before, after in pairwise([{"^"}, *tags, {"$"}]):
            features.update(f"<{one} {two}>" for one in before for two in after)
        return features


def _read_examples(wording: Wording) -> Iterator[tuple[str, list[str]]]:
    """A line `[act]` heads that act's examples, which bars and line breaks part."""
    act = ""
    for line in (FOLDER / FILES[wording.code][1]).read_text("utf-8").splitlines():
        if line.startswith("["):
            act = line.strip("[]")
        elif line and not line.startswith("#"):
            for example in map(str.strip, line.split("|")):
                yield act, wording.language.read(example).words + ["?"] * example.endswith(("?", "？"))
