"""Learns from the training dialogs which words are everyday words, and which stand next to titles.

With few dialogs, the built-in word list and the domain file's cues decide.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from functools import partial
from math import log
from typing import NamedTuple

import dask
import numpy as np
import pyarrow as pa

from dialoom.core.tables import rows_table
from kg.languages.language import MARK, Language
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
        cues = set(map(self.language.fold_name, domain.title_cues))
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
    found = Tallies(*(Counter() for _ in Tallies._fields))
    for message in messages.to_pylist():
        text = language.read(message)
        found.words.update(text.words)
        found.inside.update(
            [word for gap, word in zip(text.parts[::2], text.typed, strict=False) if gap == " "]
        )
        for mark in finder.find(message):
            found.marks[mark.item_id] += 1
            offsets = text.offsets()
            first, last = bisect_right(offsets, mark.start) // 2, bisect_right(offsets, mark.end - 1) // 2
            if text.adjoins(first):
                found.before_mark[text.words[first - 1]] += 1
            if text.adjoins(last + 1):
                found.after_mark[text.words[last + 1]] += 1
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
