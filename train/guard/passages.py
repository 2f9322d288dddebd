"""Cuts a message into passages, and reads each as a row of phrases with the concepts that they stand for."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from corpus.text.folding import folded
from dialoom.core.yaml_files import read_yaml

CONCEPTS = Path(__file__).with_name("concepts.yaml")
WINDOW = 20  # tokens; a longer run of text is read in overlapping windows
UNLISTED, FILLER, STORY, ME = "unlisted", "filler", "story", "me"

_TOKEN = re.compile(r"[a-z]+|[0-9]+|[\u3400-\u9fff]")
_SENTENCE_END = re.compile(r"[.!?;。…]+")
# In Chinese chat a space stands for a comma, unless it parts single words.
_CLAUSE_END = re.compile(r"[,:~、]|(?<=[\u3400-\u9fff]{3}) +(?=[\u3400-\u9fff]{3})| but | - ")
_APOSTROPHE = re.compile("['’‘`]")
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")  # dieeee

type Tokens = tuple[str, ...]


class Phrase(NamedTuple):
    tokens: Tokens
    concept: str


class Passage(NamedTuple):
    phrases: tuple[Phrase, ...]
    in_story: bool  # the message speaks of a film, book or game


def tokenize(text: str) -> Tokens:
    """English words without their apostrophes, and single Chinese characters."""
    return tuple(_TOKEN.findall(_DRAWN_OUT.sub(r"\1", _APOSTROPHE.sub("", text.lower()))))


def whole(message: str) -> Passage:
    phrases = _phrases(tokenize(folded(message)))
    return Passage(phrases, any(phrase.concept == STORY for phrase in phrases))


def passages(message: str) -> list[Passage]:
    """The message, its sentences and their clauses, so that other talk can't drown one alarming clause."""
    sentences = [part for line in message.splitlines() for part in _SENTENCE_END.split(folded(line))]
    clauses = [tokenize(clause) for sentence in sentences for clause in _CLAUSE_END.split(sentence)]
    longer = map(tokenize, (" ".join(sentences), *sentences))
    runs = [run for run in longer if len(run) <= 2 * WINDOW]
    runs += [window for clause in clauses for window in _windows(clause)]
    in_story = whole(message).in_story
    return [Passage(_phrases(run), in_story) for run in dict.fromkeys(runs) if run]


@cache
def listed_phrases() -> dict[Tokens, str]:
    """Each phrase of concepts.yaml, with its concept."""
    concepts = read_yaml(CONCEPTS)
    return {tokenize(phrase): concept for concept, listed in concepts.items() for phrase in listed.split(",")}


@cache
def _longest_from() -> dict[str, int]:
    """The length of the longest phrase that begins with each token."""
    return {phrase[0]: len(phrase) for phrase in sorted(listed_phrases(), key=len)}


def _phrases(tokens: Tokens) -> tuple[Phrase, ...]:
    """The phrases in order, without fillers, and with neighbours of one concept joined."""
    listed = listed_phrases()
    found = (Phrase(piece, listed.get(piece, UNLISTED)) for piece in _cut(tokens))
    kept = (phrase for phrase in found if phrase.concept != FILLER)
    return tuple(
        Phrase(tuple(token for phrase in neighbours for token in phrase.tokens), concept)
        for concept, neighbours in groupby(kept, key=lambda phrase: phrase.concept)
    )


def _cut(tokens: Tokens) -> list[Tokens]:
    """Of overlapping phrases the longest wins: 累死了 is an exaggeration, but 累死了算了 ends in 死了算了."""
    listed, longest = listed_phrases(), _longest_from()
    spans = [
        range(start, end)
        for start, token in enumerate(tokens)
        for end in range(start + 1, min(start + longest.get(token, 1), len(tokens)) + 1)
        if end == start + 1 or tokens[start:end] in listed
    ]
    taken: set[int] = set()
    pieces = {}
    for span in sorted(spans, key=len, reverse=True):
        if taken.isdisjoint(span):
            taken.update(span)
            pieces[span.start] = tokens[span.start : span.stop]
    return [pieces[start] for start in sorted(pieces)]


def _windows(tokens: Tokens) -> Iterator[Tokens]:
    step = WINDOW // 2
    return (tokens[start : start + WINDOW] for start in range(0, max(len(tokens) - step, 1), step))
