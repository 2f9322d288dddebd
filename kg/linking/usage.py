"""Learns from the training dialogs which words are everyday words, and which stand next to titles.

With few dialogs, the built-in word list and the domain file's cues decide.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from math import log
from pathlib import Path

import pyarrow as pa

from kg.linking.domain import Domain
from kg.linking.schemas import WORDS, rows_table
from kg.linking.words import MARK, Text, fold, fold_name, marked_id

EVERYDAY_WORDS = Path(__file__).with_name("everyday_words.txt")
CUE_WEIGHT = 1.2
# Occurrences after which what the dialogs show of a word counts as much as what was assumed.
PRIOR_COUNT = 30
# Below this share of all words, there are too few marks or capitals to learn from.
MIN_SHARE = 0.005


class Usage:
    """Counts of the words in some messages. A message that is repeated counts once."""

    def __init__(self, messages: Iterable[str], item_ids: Container[str]) -> None:
        self.messages = list(dict.fromkeys(messages))
        self.marks: Counter[str] = Counter()
        self.before_mark: Counter[str] = Counter()
        self.after_mark: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        inside: Counter[str] = Counter()  # as typed, after a plain space
        for message in self.messages:
            text = Text(message)
            self.counts.update(text.words)
            inside.update(
                [word for gap, word in zip(text.parts[::2], text.typed, strict=False) if gap == " "]
            )
            if MARK in message:
                self._count_marks(text, item_ids)

        enough = MIN_SHARE * self.counts.total()
        self.has_marks = self.marks.total() > enough
        self.has_capitals = sum(count for word, count in inside.items() if word[0].isupper()) > enough
        # Lower case counts for a word being everyday, and a capital six times against it.
        balance: Counter[str] = Counter()
        for word, count in inside.items() if self.has_capitals else ():
            balance[fold(word)] += -6 * count if word[0].isupper() else count
        self.listed = set(EVERYDAY_WORDS.read_text("utf-8").split())
        self.everyday = self.listed | {word for word, lead in balance.items() if lead >= 4}

    def shapes(self, keys: Container[str], openings: Container[str]) -> dict[str, list[int]]:
        """How often each key occurs in each shape, outside longer names."""
        shapes: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for message in self.messages:
            text = Text(message)
            longest = {at: (at + 1, word) for at, word in enumerate(text.words) if word in keys}
            longest |= {start: (end, key) for start, end, key in text.phrases(keys, openings)}
            covered = 0
            for start, (end, key) in sorted(longest.items()):
                if end > covered:
                    shapes[key][text.shape(start, end)] += 1
                    covered = end
        return shapes

    def words_table(self, domain: Domain) -> pa.Table:
        cues = set(map(fold_name, domain.title_cues))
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

    def _count_marks(self, text: Text, item_ids: Container[str]) -> None:
        for at, word in enumerate(text.words):
            if word == MARK and (item_id := marked_id(text.typed[at], item_ids)):
                self.marks[item_id] += 1
                if text.adjoins(at):
                    self.before_mark[text.words[at - 1]] += 1
                if text.adjoins(at + 1):
                    self.after_mark[text.words[at + 1]] += 1
