"""Learns from the training dialogs which words are everyday words, and which stand next to titles.

With few dialogs, the built-in word list and the domain file's cues decide.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from functools import partial
from itertools import batched
from math import log
from typing import NamedTuple

import dask
import numpy as np
import pyarrow as pa

from dialoom.core.tables import rows_table
from kg.languages.language import MARK, Language, key_of
from kg.linking.domain import Domain
from kg.linking.lexicon import WORDS
from kg.linking.marks import MarkFinder

CUE_WEIGHT = 1.2
# Occurrences after which what the dialogs show of a word counts as much as what was assumed.
PRIOR_COUNT = 30
# Below this share of all words, there are too few marks or capitals to learn from.
MIN_SHARE = 0.005
FEWEST_MESSAGES = 20_000
CLUSTER_PARTITIONS = 32
MAX_NEIGHBOUR = 30  # characters

_SPACE_AFTER_PUNCTUATION = re.compile(r" (?<=[\W_] )")


def partition_size(messages: int) -> int:
    """One partition for each local worker, since each must unpack the names that it looks for."""
    workers = dask.config.get("num_workers", None) or CLUSTER_PARTITIONS
    return max(FEWEST_MESSAGES, -(-messages // workers))


class Tallies(NamedTuple):
    words: Counter[str]
    inside: Counter[str]  # as typed, after a plain space
    marks: Counter[str]
    before_mark: Counter[str]
    after_mark: Counter[str]


class Usage:
    """Counts of the words in some messages. A message that is repeated counts once."""

    def __init__(self, messages: pa.ChunkedArray, item_ids: Iterable[str], language: Language) -> None:
        self.language = language
        self.messages = messages.unique()
        totals = [
            sum(parts, Counter[str]())
            for parts in zip(*self._in_parts(_tally, MarkFinder(item_ids)), strict=True)
        ]
        self.counts, inside, self.marks, self.before_mark, self.after_mark = totals

        enough = MIN_SHARE * self.counts.total()
        self.has_marks = self.marks.total() > enough
        self.has_capitals = sum(count for word, count in inside.items() if word[0].isupper()) > enough
        # Lower case counts for a word being everyday, and a capital six times against it.
        lower_case_lead: Counter[str] = Counter()
        for word, count in inside.items() if self.has_capitals else ():
            lower_case_lead[language.fold(word)] += -6 * count if word[0].isupper() else count
        self.listed = language.everyday_words()
        self.everyday = self.listed | {word for word, lead in lower_case_lead.items() if lead >= 4}

    def shapes(self, keys: Container[str], prefixes: Container[str]) -> dict[str, list[int]]:
        """How often each key occurs in each shape, outside longer names."""
        shapes: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for (key, shape), count in sum(self._in_parts(_count_shapes, keys, prefixes), Counter()).items():
            shapes[key][shape] = count
        return shapes

    def words_table(self, domain: Domain) -> pa.Table:
        cues = {key_of(self.language.fold_name(cue)) for cue in domain.title_cues}
        mark_rate = self.marks.total() / max(1, self.counts.total())

        def weight(word: str, beside_mark: Counter[str], assumed: float) -> float:
            """The log of how much likelier a mark is beside this word than elsewhere, damped."""
            count = self.counts[word] * self.has_marks
            trust = count / (count + PRIOR_COUNT)
            seen = 0.7 * max(-3.0, log((beside_mark[word] + 0.5) / (count * mark_rate + 0.5)))
            return round(trust * seen + (1 - trust) * assumed, 2)

        rows = [
            (
                word,
                self.counts[word],
                word in self.everyday,
                weight(word, self.before_mark, CUE_WEIGHT * (word in cues)),
                weight(word, self.after_mark, 0.0),
            )
            for word in sorted({*self.counts, *self.everyday, *cues} - {MARK, ""})
        ]
        return rows_table(rows, WORDS)

    def _in_parts[Counts](self, count: Callable[..., Counts], *known: object) -> tuple[Counts, ...]:
        total, size = len(self.messages), partition_size(len(self.messages))
        # A slice would be sent to a worker with all the text that it is a part of.
        parts = (
            self.messages.take(np.arange(at, min(at + size, total))) for at in range(0, total or 1, size)
        )
        return dask.compute(
            *(dask.delayed(partial(count, part, self.language, *known), pure=False)() for part in parts)
        )


def _tally(messages: pa.Array, language: Language, finder: MarkFinder) -> Tallies:
    """Text is cut at spaces first, since each distinct piece then has to be read only once."""
    found = Tallies(*(Counter() for _ in Tallies._fields))
    pieces, before, after = Counter[str](), Counter[str](), Counter[str]()
    for batch in batched(messages.to_pylist(), FEWEST_MESSAGES, strict=False):
        # A piece that follows punctuation, or starts a message, is given a leading line break.
        pieces.update(_SPACE_AFTER_PUNCTUATION.sub(" \n", "\n " + "\n ".join(batch)).split(" "))
        for message in batch:
            for start, end, item_id in finder.find(message) if MARK in message else ():
                found.marks[item_id] += 1
                before[message[message.rfind(" ", 0, max(0, start - 1)) + 1 : start][-MAX_NEIGHBOUR:]] += 1
                after[message[end : end + 1] + message[end + 1 : end + MAX_NEIGHBOUR].partition(" ")[0]] += 1
    for piece, count in pieces.items():
        text = language.read(piece)
        for word in text.dictionary_words():
            found.words[word] += count
        if text.typed and not text.gap(0):
            found.inside[text.typed[0]] += count
    for piece, count in before.items():
        text = language.read(f"{piece}{MARK}0")
        found.before_mark[text.neighbours(len(text.words) - 1, len(text.words))[0]] += count
    for piece, count in after.items():
        found.after_mark[language.read(f"{MARK}0{piece}").neighbours(0, 1)[1]] += count
    del found.before_mark[""], found.after_mark[""]
    return found


def _count_shapes(
    messages: pa.Array, language: Language, keys: Container[str], prefixes: Container[str]
) -> Counter[tuple[str, int]]:
    found: Counter[tuple[str, int]] = Counter()
    for message in messages.to_pylist():
        text = language.read(message)
        longest = {at: (at + 1, word) for at, word in enumerate(text.words) if word in keys}
        longest |= {start: (end, key) for start, end, key in text.phrases(keys, prefixes)}
        covered = 0
        for start, (end, key) in sorted(longest.items()):
            if end > covered:
                found[key, text.shape(start, end)] += 1
                covered = end
    return found
