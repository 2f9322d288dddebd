"""Finds the names in one message, without regard to the rest of its dialog."""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

from kg.linking.lexicon import Entry, Lexicon
from kg.linking.misspellings import Speller
from kg.linking.words import CAPITAL, LOWER, MARK, MIN_SPLIT_LETTERS, Text, fold

# Log odds that the surroundings add to a name.
QUOTED = 3.0
DATED = 5.0
INSIDE_OTHER_NAME = -3.0
MOST_FROM_CONTEXT = 7.0
OPENING_QUOTES, CLOSING_QUOTES = ('"', "“"), ('"', "”")
SEQUEL_NUMBERS = frozenset("23456789")
MAX_PARTICLE_LETTERS = 3


class Spot(NamedTuple):
    start: int  # in words
    end: int
    entry: Entry


class Spotter:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        confidence = lexicon.config["min_confidence"]
        self.threshold = log(confidence / (1 - confidence))
        self.nouns, self.wishes = set(lexicon.config["nouns"]), set(lexicon.config["wishes"])
        self.speller = Speller(lexicon) if lexicon.config["misspellings"] else None
        self.read_word = self.speller.word if self.speller else fold
        self.plain_words = lexicon.everyday | {MARK}

    def spot(self, text: Text) -> list[Spot]:
        """Names that don't overlap. The longer of two wins, then the earlier."""
        entries = self.lexicon.entries
        hopeless = self.threshold - MOST_FROM_CONTEXT
        spots = []
        for start, end, key in text.matches(entries, self.lexicon.prefixes):
            entry = entries[key]
            if entry.odds[LOWER] < hopeless and text.typed[end - 1].islower():
                continue
            if self._is_meant(text, start, end, entry):
                spots.append(Spot(start, end, entry))
        if self.speller and not self.plain_words.issuperset(text.words):
            spots += self._misspelt_people(text, spots, self.speller)
        return _without_overlaps(spots) if len(spots) > 1 else spots

    def stands_alone(self, text: Text, at: int) -> bool:
        """Whether a word that is part of a known person's name is used for a person, and for no other one."""
        if text.words[at] in self.plain_words and text.shape(at, at + 1) != CAPITAL:
            return False
        return len(text.words[at]) > 2 and not self._inside_other_name(text, at, at + 1)

    def _is_meant(self, text: Text, start: int, end: int, entry: Entry) -> bool:
        if end - start > entry.words.count(" ") + 1 and len(entry.words) < MIN_SPLIT_LETTERS:
            return False
        if entry.form == "alias":
            return True
        before = text.words[start - 1] if text.adjoins(start) else ""
        after = text.words[end] if text.adjoins(end) else ""
        if entry.form == "adjective":
            return after in self.nouns or before in self.wishes
        shape = text.shape(start, end)
        odds = entry.odds[shape]
        if entry.form == "title":
            if after in SEQUEL_NUMBERS:
                return False  # a sequel that the catalogue lacks
            odds += self.lexicon.before_title.get(before, 0.0) + self.lexicon.after_title.get(after, 0.0)
            if text.gap(start).endswith(OPENING_QUOTES) and text.gap(end).startswith(CLOSING_QUOTES):
                odds += QUOTED
            if text.gap(end).endswith("(") and year_after(text, end):
                odds += DATED
        if shape != LOWER and (entry.form != "person" or end - start == 1):
            odds += INSIDE_OTHER_NAME * self._inside_other_name(text, start, end)
        return odds > self.threshold

    def _inside_other_name(self, text: Text, start: int, end: int) -> bool:
        return (text.adjoins(start) and self._continues_name(text, start - 1)) or (
            text.adjoins(end) and self._continues_name(text, end)
        )

    def _continues_name(self, text: Text, at: int) -> bool:
        if text.words[at] in self.nouns or not text.typed[at][0].isupper():
            return False
        return text.words[at] not in self.plain_words or text.shape(at, at + 1) == CAPITAL

    def _misspelt_people(self, text: Text, spots: list[Spot], speller: Speller) -> Iterator[Spot]:
        """Runs of two words, or three around a particle such as `de`, that hold an unusual word."""
        sure = {
            at
            for s in spots
            if s.end - s.start > 1 or s.entry.form == "alias"
            for at in range(s.start, s.end)
        }
        words = text.words
        runs = {
            (start, start + length)
            for at, word in enumerate(words)
            if word not in self.plain_words and at not in sure
            for start, length in ((at - 1, 2), (at, 2), (at - 2, 3))
            if text.adjoins(start + 1)
            and (length == 2 or (len(words[at - 1]) <= MAX_PARTICLE_LETTERS and text.adjoins(at)))
        }
        for start, end in sorted(runs):
            ends = (start, end - 1)
            if sure.isdisjoint(ends) and all(self._may_be_name(text, at, speller) for at in ends):
                person = speller.person(" ".join(words[start:end]))
                if person and (end - start == 2 or person.words.count(" ") == 2):
                    yield Spot(start, end, person)

    def _may_be_name(self, text: Text, at: int, speller: Speller) -> bool:
        word = text.words[at]
        return word not in self.plain_words or (
            len(word) > 2 and (text.typed[at][0].isupper() or word in speller.person_words)
        )


def year_after(text: Text, end: int) -> int | None:
    word = text.words[end] if end < len(text.words) else ""
    return int(word) if len(word) == 4 and word.isdecimal() and word.startswith(("1", "20")) else None


def _without_overlaps(spots: list[Spot]) -> list[Spot]:
    kept = []
    taken: set[int] = set()
    for spot in sorted(spots, key=lambda spot: (spot.start - spot.end, spot.start)):
        if taken.isdisjoint(range(spot.start, spot.end)):
            taken.update(range(spot.start, spot.end))
            kept.append(spot)
    return kept
