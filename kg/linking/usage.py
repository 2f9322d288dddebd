"""Learns from the training dialogs which words are everyday words, and how likely each name is to be meant.

Speakers capitalise a name about half the time and other words hardly ever, so the capitals of a phrase show
how many of its uses are as a name. Marked items show which words stand next to titles. With few dialogs,
the built-in word list and the domain file's cues decide.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log
from pathlib import Path

import pyarrow as pa

from kg.linking.domain import Domain
from kg.linking.names import Name, name_parts
from kg.linking.schemas import NAMES, WORDS, rows_table
from kg.linking.words import CAPITAL, INITIAL, LOWER, MARK, Text, fold_name, key_of, marked_id, prefixes_of

EVERYDAY_WORDS = Path(__file__).with_name("everyday_words.txt")
# Shares of the shapes LOWER, INITIAL and CAPITAL among the uses of a name, and of other words.
NAME_SHAPES = (0.35, 0.1, 0.55)
OTHER_SHAPES = (0.85, 0.12, 0.03)
CERTAIN = 9.0
CUE_WEIGHT = 1.2
# Occurrences after which what the dialogs show of a word counts as much as what was assumed.
PRIOR_COUNT = 30


class Usage:
    """Counts of the words in some messages."""

    def __init__(self, messages: Sequence[str], item_ids: set[str]) -> None:
        self.messages = Counter(messages)
        self.marks: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.before_mark: Counter[str] = Counter()
        self.after_mark: Counter[str] = Counter()
        typed_inside: Counter[str] = Counter()
        for message in self.messages:
            text = Text(message)
            self.counts.update(text.words)
            typed_inside.update(
                word for gap, word in zip(text.parts[2::2], text.typed[1:], strict=False) if gap == " "
            )
            for at in range(len(text.words)) if MARK in message else ():
                if text.words[at] == MARK and (item_id := marked_id(text.typed[at], item_ids)):
                    self.marks[item_id] += 1
                    self.before_mark[text.words[at - 1]] += text.adjoins(at)
                    self.after_mark[text.words[at + 1] if text.adjoins(at + 1) else ""] += 1
        # Lower case counts for a word, and a capital inside a sentence six times against it.
        balance: Counter[str] = Counter()
        for typed, count in typed_inside.items():
            balance[fold_name(typed)] += -6 * count if typed[0].isupper() else count
        self.everyday = {word for word, lead in balance.items() if lead >= 4}
        self.listed = set(EVERYDAY_WORDS.read_text("utf-8").split())
        self.everyday |= self.listed

    def words_table(self, domain: Domain) -> pa.Table:
        cues = set(map(fold_name, domain.title_cues))
        mark_rate = self.marks.total() / max(1, self.counts.total())

        def weight(beside_marks: int, count: int, assumed: float) -> float:
            if mark_rate < 0.005:  # titles are typed out in these dialogs, so marks show nothing
                return assumed
            trust = count / (count + PRIOR_COUNT)
            seen = log((beside_marks + 0.5) / (count * mark_rate + 0.5))
            return round(trust * 0.7 * max(-3.0, seen) + (1 - trust) * assumed, 2)

        rows = [
            (
                word,
                self.counts[word],
                word in self.everyday,
                weight(self.before_mark[word], self.counts[word], CUE_WEIGHT * (word in cues)),
                weight(self.after_mark[word], self.counts[word], 0.0),
            )
            for word in sorted({*self.counts, *self.everyday, *cues} - {MARK, ""})
        ]
        return rows_table(rows, WORDS)

    def names_table(self, names: list[Name]) -> pa.Table:
        """One meaning for each key, the likeliest, followed by its namesakes if it is a title."""
        people = [name for name in names if name.form == "person"]
        keys = {key_of(name.words) for name in names} | {
            word for name in people for word in name.words.split()
        }
        shapes = self._shapes(keys, {prefix for name in names for prefix in prefixes_of(name.words, False)})
        fame = {name: name.expected + sum(shapes.get(key_of(name.words), ())) for name in people}
        meanings = defaultdict(list)
        for name in (*names, *name_parts(people, fame)):
            meanings[key_of(name.words)].append(name)
        rows = []
        for key, rivals in sorted(meanings.items()):
            best, *others = sorted(rivals, key=_preference)
            namesakes = {name.item_id: name for name in others if best.item_id not in (None, name.item_id)}
            namesakes.pop(None, None)
            expected = best.expected + sum(name.expected for name in namesakes.values())
            estimate = self._odds(best, expected, shapes.get(key, (0, 0, 0)))
            for name in (best, *namesakes.values()):
                rows.append((name.words, name.iri, name.item_id, name.year, name.kind, name.form, *estimate))
        return rows_table(rows, NAMES)

    def _shapes(self, keys: set[str], prefixes: set[str]) -> dict[str, list[int]]:
        """How often each key occurs in each shape, outside longer names."""
        shapes: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for message in self.messages:
            text = Text(message)
            longest = {start: (end, key) for start, end, key in text.matches(keys, prefixes)}
            covered = 0
            for start, (end, key) in longest.items():
                if end > covered:
                    shapes[key][text.shape(start, end)] += 1
                    covered = end
        return shapes

    def _odds(self, name: Name, expected: float, seen: Sequence[int]) -> Iterable[float]:
        """The name's estimated uses, then the log odds for each shape that an occurrence is one of them."""
        if name.form in ("alias", "adjective"):
            return (float(sum(seen)), CERTAIN, CERTAIN, CERTAIN)
        words = name.words.split(" ")
        unusual = [word for word in words if word not in self.everyday]
        if name.form == "person" and len(words) > 1 and unusual:
            return (round(expected + sum(seen), 3), CERTAIN, CERTAIN, CERTAIN)
        stray = OTHER_SHAPES[CAPITAL] * (seen[LOWER] + seen[CAPITAL])
        by_capitals = (seen[CAPITAL] - stray) / NAME_SHAPES[CAPITAL]
        # Capitals can't tell a title from a town or a holiday of that name; the item's marks bound it.
        bounded = len(words) == 1 and (name.form != "title" or self.marks)
        uses = max(expected, min(by_capitals, 6 * expected) if bounded else by_capitals)
        named = [uses * share for share in NAME_SHAPES]
        other = [max(0.0, count - share) for count, share in zip(seen, named, strict=True)]
        if len(words) > 1 and any(2 * sum(seen) > self.counts[word] for word in unusual):
            other = [0.2 * count for count in other]  # one of its words is hardly used outside it
        other[CAPITAL] = max(
            other[CAPITAL], OTHER_SHAPES[CAPITAL] ** len(words[:2]) * (other[LOWER] + other[INITIAL])
        )
        unseen = self._chance_uses(words, unusual)
        odds = (log(n / (o + unseen * share)) for n, o, share in zip(named, other, OTHER_SHAPES, strict=True))
        return (round(uses, 3), *(round(value, 2) for value in odds))

    def _chance_uses(self, words: list[str], unusual: list[str]) -> float:
        """Uses as ordinary words to assume beyond those seen, so that few dialogs give no false certainty."""
        if len(words) == 1:
            return 1.0 if unusual and not words[0].isdigit() else 10.0 if words[0] in self.listed else 3.0
        return 2.0 * 0.2 ** (len(words) - 2) * 0.15 ** len(unusual)


def _preference(name: Name) -> tuple[object, ...]:
    """The domain file's own words first, then the most used. Ties go to the first IRI."""
    return (
        name.form != "alias",
        name.form != "adjective",
        -name.expected,
        name.iri or "",
        name.item_id or "",
        name.words,
    )
