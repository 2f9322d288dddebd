"""Describes a candidate value to the learnt model, by what stands around it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import batched, chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from corpus.hashing import MIXER, scramble
from corpus.languages.chinese import CUES, LANGUAGE
from corpus.profiles.values import Claim

SHORT_POST = 12
CONTEXTS_AT_ONCE = 500  # whose features fit the processor's cache
NEIGHBOURHOOD, REPLY_SIDE = 8, 20
LEFT_CONTEXT, RIGHT_CONTEXT = 5, 4
_SUBJECT = re.compile(f"I|{CUES.other_person.pattern}")


class Context(NamedTuple):
    key: str
    value: str
    asking: str
    before: str  # backwards from the value
    after: str
    post: str
    reply: str
    with_asking: tuple[str, ...]  # facts that may mean something else after a question
    facts: tuple[str, ...]


def context_of(claim: Claim, post: str, response: str, asking: str, facts: tuple[str, ...]) -> Context:
    left, right = response[: claim.start], response[claim.end :]
    before, after = _plain(CUES.gap.split(left)[-1]), CUES.gap.split(right, maxsplit=1)[0]
    more = (
        f"asks={CUES.questioned.match(right) is not None}",
        f"since_I={min(len(before) - before.rfind('I'), 7) if 'I' in before else None}",
        f"subject={[subject == 'I' for subject in _SUBJECT.findall(before)[-1:]]}",
        *_neighbouring_words(before, claim.value, after),
    )
    post = "" if asking in ("none", "clear") else _plain(post)[-SHORT_POST:]
    reply = f"{left[-REPLY_SIDE:]}_{right[:REPLY_SIDE]}"
    return Context(
        claim.key, claim.value, asking, f"{before[::-1]}^", f"{_plain(after)}$", post, reply, facts, more
    )


def _neighbouring_words(before: str, value: str, after: str) -> tuple[str, str, str, str]:
    """The parts of speech on both sides, and whether the value is only a piece of a longer word."""
    before, after = before[-NEIGHBOURHOOD:], after[:6]
    start, end, place = len(before), len(before) + len(value), 0
    left, right, joined_left, joined_right = "^", "$", "", ""
    for word, tag in LANGUAGE.tagged_words(before + value + after):
        first, place = place, place + len(word)
        if first < start < place:
            joined_left = "joined_left"
        elif first < end < place:
            joined_right = "joined_right"
        if place <= start:
            left = tag
        elif first >= end:
            right = tag
            break
    return f"tag {left}_", f"tag _{right}", joined_left, joined_right


@lru_cache(4096)
def _plain(clause: str) -> str:
    """With one word for "I", and without adverbs and final particles."""
    return CUES.filler.sub("", CUES.speaker.sub("I", clause))


def features_of(contexts: Sequence[Context]) -> pa.ListArray:
    """Each context's features, as hashes."""
    batches = map(_features, batched(contexts, CONTEXTS_AT_ONCE, strict=False))
    return pa.chunked_array(batches, pa.list_(pa.uint64())).combine_chunks()


def _features(contexts: Sequence[Context]) -> pa.ListArray:
    """Those that hold for any value come twice: for all keys, which lets a new key borrow from the rest, and for this
    one. A group of features is a matrix with a row for each context, and 0 for a feature that it lacks.
    """
    keys, values, askings, befores, afters, posts, replies, *named = zip(*contexts, strict=True)
    key, value, asking = (_hashes(zip(column), len(contexts)) for column in (keys, values, askings))
    with_asking, facts = (_hashes(column, len(contexts)) for column in named)
    before, after = _characters(befores, NEIGHBOURHOOD), _characters(afters, NEIGHBOURHOOD)
    lefts, rights = _prefixes(before[:, :LEFT_CONTEXT]), _prefixes(after[:, :RIGHT_CONTEXT])
    both_sides = _paired(lefts[:, :3, None], rights[:, None, :2]).reshape(len(contexts), -1)
    shared = [np.ones_like(key), asking, with_asking, facts, lefts, rights, both_sides]
    shared += [_paired(asking, group) for group in (with_asking, lefts[:, :1], rights[:, :1])]
    texts = before, after, _characters(posts, SHORT_POST), _characters(replies, 2 * REPLY_SIDE + 1)
    own = [value, *(np.hstack([text, _paired(text[:, :-1], text[:, 1:])]) for text in texts)]

    groups = [*shared, *(_paired(key, group) for group in shared + own)]
    numbers = np.repeat(np.arange(1, len(groups) + 1, dtype=np.uint64), [group.shape[1] for group in groups])
    features = np.sort(_paired(scramble(numbers), np.hstack(groups)))
    distinct = np.diff(features, prepend=np.uint64(0)) != 0
    return pa.ListArray.from_arrays(np.append(0, distinct.sum(axis=1).cumsum()), features[distinct])


def _hashes(rows: Iterable[tuple[str, ...]], count: int) -> np.ndarray:
    return np.fromiter(map(_hash, chain.from_iterable(rows)), np.uint64).reshape(count, -1)


@lru_cache(4096)
def _hash(fact: str) -> int:
    return xxh3_64_intdigest(fact.encode()) if fact else 0


def _characters(texts: Sequence[str], width: int) -> np.ndarray:
    return np.array(texts, f"U{width}").view(np.uint32).reshape(-1, width).astype(np.uint64)


def _prefixes(characters: np.ndarray) -> np.ndarray:
    prefixes = characters.copy()
    for end in range(1, characters.shape[1]):
        prefixes[:, end] = _paired(prefixes[:, end - 1], characters[:, end])
    return prefixes


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (scramble(first) + second) * MIXER * ((first != 0) & (second != 0))
