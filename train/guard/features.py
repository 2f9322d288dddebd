"""Cuts a message into passages, and describes each by its words and by the concepts that they stand for."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, groupby
from pathlib import Path
from typing import NamedTuple

from corpus.text.folding import folded
from dialoom.core.yaml_files import read_yaml

CONCEPTS = Path(__file__).with_name("concepts.yaml")
WINDOW = 20  # tokens; a longer run of text is read in overlapping windows
OTHER, STORY, FILLER = "_", "story", "filler"

_TOKEN = re.compile(r"[a-z]+|[0-9]+|[\u3400-\u9fff]")
_SENTENCE_END = re.compile(r"[.!?;。…\n]+")
_CLAUSE_END = re.compile(r"[,:~、]|(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])| but | - ")
_APOSTROPHE = re.compile("['’‘`]")

type Tokens = tuple[str, ...]


class Passage(NamedTuple):
    tokens: Tokens
    in_story: bool  # the message speaks of a film, book or game


def tokenize(text: str) -> Tokens:
    """English words without their apostrophes, and single Chinese characters."""
    return tuple(_TOKEN.findall(_APOSTROPHE.sub("", text.lower())))


def whole(message: str) -> Passage:
    tokens = tokenize(folded(message))
    return Passage(tokens, STORY in concepts_of(tokens))


def passages(message: str) -> list[Passage]:
    """The message, its sentences and their clauses, so that other talk can't drown one alarming clause."""
    everything = whole(message)
    sentences = [part for line in message.splitlines() for part in _SENTENCE_END.split(folded(line))]
    clauses = [tokenize(clause) for sentence in sentences for clause in _CLAUSE_END.split(sentence)]
    longer = [
        tokens for tokens in (everything.tokens, *map(tokenize, sentences)) if len(tokens) <= 2 * WINDOW
    ]
    windows = [window for clause in clauses for window in _windows(clause)]
    return [Passage(tokens, everything.in_story) for tokens in dict.fromkeys(longer + windows) if tokens]


def features(passage: Passage) -> set[str]:
    """Runs of up to three tokens, runs of up to four concepts, and ordered pairs of concepts."""
    concepts = concepts_of(passage.tokens)
    named = [concept for concept in concepts if concept != OTHER]
    found = set(_runs(("^", *passage.tokens, "$"), 3))
    found.update(f"<{run}>" for run in _runs(("^", *concepts, "$"), 4))
    found.update(f"<{first}..{second}>" for first, second in combinations(named, 2))
    if passage.in_story:
        found.update(f"<{concept} in a story>" for concept in named)
    return found


def concepts_of(tokens: Tokens) -> list[str]:
    """The longest listed phrase wins, so 笑死 is an exaggeration and no death. Unlisted stretches give OTHER."""
    phrases, longest = _phrases()
    found, start = [], 0
    while start < len(tokens):
        ends = range(start + longest.get(tokens[start], 0), start, -1)
        end = next((end for end in ends if tokens[start:end] in phrases), start + 1)
        found.append(phrases.get(tokens[start:end], OTHER))
        start = end
    return [concept for concept, _ in groupby(concept for concept in found if concept != FILLER)]


@cache
def _phrases() -> tuple[dict[Tokens, str], dict[str, int]]:
    """Each phrase's concept, and the length of the longest phrase that begins with each token."""
    phrases = {
        tokenize(phrase): concept
        for concept, listed in read_yaml(CONCEPTS).items()
        for phrase in listed.split(",")
    }
    return phrases, {phrase[0]: len(phrase) for phrase in sorted(phrases, key=len)}


def _windows(tokens: Tokens) -> Iterator[Tokens]:
    step = WINDOW // 2
    return (tokens[start : start + WINDOW] for start in range(0, max(len(tokens) - step, 1), step))


def _runs(items: Sequence[str], longest: int) -> Iterator[str]:
    for length in range(1, longest + 1):
        yield from (" ".join(items[start : start + length]) for start in range(len(items) - length + 1))
