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
REMARK = "remark"
RIDGE = 0.3
LEAST_ACT_SCORE = 0.3


def _split_list(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split(",")]


type Listed = Annotated[list[str], BeforeValidator(_split_list)]


class Role(BaseModel, frozen=True, extra="forbid"):
    """Relations that mean the same, the words that ask for them, and how to state one."""

    relations: Listed
    words: Listed = []
    asked_by: Listed = []  # words that ask for it together, wherever they stand in a question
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

    def at(self, words: Sequence[str], start: int, stop: int) -> list[tuple[int, Meaning]]:
        """The end and the meaning of each phrase that begins at `start`, shortest first."""
        key, found = "", []
        for end in range(start, stop):
            key += words[end]
            if key not in self.prefixes:
                break
            if key in self.meanings:
                found.append((end + 1, self.meanings[key]))
        return found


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
    present: Listed
    absent: Listed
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
        return ActReader(self, [(act, words) for act, words in _read_examples(self) if act != REMARK])

    @cached_property
    def later_acts(self) -> ActReader:
        """For when there is an item to make remarks on."""
        return ActReader(
            self, [("other" if act == REMARK else act, words) for act, words in _read_examples(self)]
        )

    def roles_asked(self, words: Sequence[str]) -> list[tuple[str, ...]]:
        return [
            (role,)
            for role, said in self.roles.items()
            if any(set(phrase.split()) <= set(words) for phrase in self.folded(said.asked_by))
        ]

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

    def __init__(self, wording: Wording, labelled: Iterable[tuple[str, list[str]]]) -> None:
        self.cues = Phrases(wording.tags)
        acts, examples = zip(*labelled, strict=True)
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
        known = sorted(map(self.columns.__getitem__, self.columns.keys() & features))
        scores = self.weights.take(known, 0).sum(0)
        best, length = scores.argmax(), ((len(features) + len(known)) / 2) ** 0.5
        return self.acts[best] if scores[best] >= LEAST_ACT_SCORE * length else "other"

    def _features(self, words: Sequence[str]) -> set[str]:
        tags, at = [], 0
        while at < len(words):
            *_, (at, found) = (at + 1, frozenset([words[at]])), *self.cues.at(words, at, len(words))
            if found != {"filler"}:
                tags.append(found)
        pairs = pairwise([{"^"}, *tags, {"$"}])
        return {
            *words,
            *map(" ".join, pairwise(["^", *words, "$"])),
            *[f"<{tag}>" for found in tags for tag in found],
            *[f"<{one} {two}>" for before, after in pairs for one in before for two in after],
        }


def _read_examples(wording: Wording) -> Iterator[tuple[str, list[str]]]:
    """A line `[act]` heads that act's examples, which bars and line breaks part."""
    act = ""
    for line in (FOLDER / FILES[wording.code][1]).read_text("utf-8").splitlines():
        if line.startswith("["):
            act = line.strip("[]")
        elif line and not line.startswith("#"):
            for example in map(str.strip, line.split("|")):
                yield act, wording.language.read(example).words + ["?"] * example.endswith(("?", "？"))
