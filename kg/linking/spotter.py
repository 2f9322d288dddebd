"""Finds the names in each of many messages, without regard to the rest of its dialog."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from itertools import combinations, repeat
from math import inf, log
from operator import ne
from typing import NamedTuple

import numpy as np

from kg.languages.language import MARK, key_of
from kg.languages.words import NAME_LIKE, PLAIN, Words, flags, lengths_of, places_in
from kg.linking.index import Runs, joined
from kg.linking.lexicon import Entry, Lexicon
from kg.linking.speller import NO_ROW, Speller

# Log odds that the surroundings add to a name.
QUOTED = 3.0
INSIDE_OTHER_NAME = -3.0
MISSPELT = -2.0
# The log odds given to a misspelt name and to a part of a name that the dialog has used; and to a dated title.
GUESSED, CERTAIN = 1.5, 9.0
# No ordinary context lifts a lower-case phrase that is this far below the threshold.
HOPELESS = 5.0
# Shorter names are not matched when typed apart: "a lien" is not "alien".
MIN_SPLIT_LETTERS = 7
SEQUEL_NUMBERS = frozenset("23456789")

# Start and end in characters, and the folded word.
type Word = tuple[int, int, str]
# Runs, and the log odds that each means its name.
type Judged = tuple[Runs, np.ndarray]
# A chat reads one message at a time, so steps that have nothing to do end early.
_NOTHING: Judged = Runs(*np.zeros((3, 0), int)), np.zeros(0)


class Spot(NamedTuple):
    start: int  # in characters
    end: int
    entry: Entry
    confidence: float
    year: int | None  # typed just after a title


class Spotted(NamedTuple):
    """By the number of the message."""

    spots: dict[int, list[Spot]]
    loose: dict[int, list[Word]]  # words that may be part of a person's name, and are part of no other


class Spotter:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.language = lexicon.language
        confidence = lexicon.config["min_confidence"]
        self.threshold = log(confidence / (1 - confidence))
        self.nouns, self.wishes = set(lexicon.config["nouns"]), set(lexicon.config["wishes"])
        spells = lexicon.config["misspellings"] and self.language.has_capitals
        self.speller = Speller(lexicon) if spells else None
        self.name_words = lexicon.name_words
        self.plain_words = lexicon.everyday | {MARK}
        hopeless = self.threshold - HOPELESS if self.language.has_capitals else -inf
        self.needs_capital = lexicon.logits[:, PLAIN] < hopeless

    def read(self, words: Words) -> Spotted:
        search = _Search(self, words)
        found = search.matches(self.threshold)
        if self.speller:
            found = _together(found, search.misspelt_names(found[0], self.speller))
            found = _together(found, search.misspelt_titles(found[0], self.speller))
        runs, logits = _without_overlaps(search.dated_titles(), found)
        return Spotted(
            search.spots(runs, logits), search.loose_words(runs) if self.language.has_capitals else {}
        )

    def title_matches(self, words: Words) -> tuple[Words, Runs, np.ndarray]:
        """The words as corrected, and every match of a title, however unlikely, but for those within a longer name."""
        search = _Search(self, words)
        runs, logits = search.matches(-inf)
        places = list(zip(runs.starts.tolist(), runs.ends.tolist(), strict=True))
        inside = {
            (start, end)
            for (a, b), logit in zip(places, logits.tolist(), strict=True)
            if logit > self.threshold
            for start, end in combinations(range(a, b + 1), 2)
            if end - start < b - a
        }
        chosen = self.lexicon.are["title"][runs.rows] & np.array(
            [place not in inside for place in places], bool
        )
        return search.words, runs.where(chosen), logits[chosen]


class _Search:
    """One look through some words. Arrays of flags have an entry for each word, unless named for `typed`."""

    def __init__(self, spotter: Spotter, words: Words) -> None:
        self.spotter, self.lexicon = spotter, spotter.lexicon
        self.words = copy(words)
        if spotter.speller:
            self.words.folded = spotter.speller.words(words.folded)
        self.runs = self.lexicon.index.runs(self.words)
        if not spotter.language.has_capitals:
            return
        ids, folded = words.ids, self.words.folded
        self.typed_wrong = np.array(list(map(ne, folded, words.folded, strict=True)))
        self.typed_endings = np.array(list(map(spotter.language.ending_length, words.typed)))
        self.plain, self.capital = flags(spotter.plain_words.__contains__, folded)[ids], words.capitals[ids]
        at = self.capital.nonzero()[0]
        self.name_like = np.zeros(len(ids), bool)
        self.name_like[at] = self.words.shapes(at, at + 1) == NAME_LIKE
        is_noun = flags(spotter.nouns.__contains__, folded)[ids]
        self.continues_name = self.capital & ~is_noun & (self.name_like | ~self.plain)

    def matches(self, min_logit: float) -> Judged:
        words, (_, ends, rows) = self.words, self.runs
        # Most matches are everyday words such as "it". Only a capital inside the message saves one.
        is_saved = ~flags(str.islower, words.typed)[words.ids[ends - 1]] & (words.ids[ends - 2] > 0)
        runs = self.runs.where(is_saved | ~self.spotter.needs_capital[rows]).unbroken(words)
        logits = self._logits(runs)
        return runs.where(logits > min_logit), logits[logits > min_logit]

    def dated_titles(self) -> Judged:
        """A title before its own year in brackets is that item, whatever else its words could mean."""
        words, lexicon = self.words, self.lexicon
        brackets = flags(lambda gap: gap.endswith(("(", "（")), words.gaps)
        if not brackets.any():
            return _NOTHING
        starts, ends, rows = self.runs.where(brackets[words.gap_ids[self.runs.ends]])
        found = sorted(
            (end, start, own)
            for start, end, row in zip(starts.tolist(), ends.tolist(), rows.tolist(), strict=True)
            if (year := self._year_at(end))
            for own in lexicon.rows_of(key_of(lexicon.names[row]))
            if years_apart(lexicon.entry_at(own), year) < 2
        )
        ends, starts, rows = np.array(found, int).reshape(-1, 3).T
        return Runs(starts, ends, rows), np.full(len(found), CERTAIN)

    def misspelt_names(self, spotted: Runs, speller: Speller) -> Judged:
        """Tries the runs of two or three name-like words around each unusual word."""
        words, free = self.words, ~self._settled(spotted)
        may_be = flags(speller.person_words.__contains__, words.folded) | (
            words.capitals & (lengths_of(words.folded) > 1)
        )
        fits = (may_be[words.ids] | ~self.plain) & free
        goes_on = fits & words.adjoins
        starts = (fits[:-1] & goes_on[1:] & ~(self.plain[:-1] & self.plain[1:])).nonzero()[0]
        if not len(starts):
            return _NOTHING
        longer = starts[goes_on[starts + 2]]
        starts, ends = np.concatenate([starts, longer]), np.concatenate([starts + 2, longer + 3])
        runs = Runs(starts, ends, speller.people(words.joined(starts, ends, " ")))
        runs = runs.where(runs.rows != NO_ROW)
        runs = runs.where(runs.ends - runs.starts <= self.lexicon.sizes[runs.rows])
        return runs, np.full(len(runs.rows), GUESSED)

    def misspelt_titles(self, spotted: Runs, speller: Speller) -> Judged:
        """Tries the capitalised runs of two to four words that hold no longer name."""
        words = self.words
        capitals = self.capital & ~self._settled(spotted) & flags("I".__ne__, words.typed)[words.ids]
        at, breaks = capitals.nonzero()[0], (~words.adjoins).cumsum(dtype=np.int32)
        close = (at[1:] - at[:-1] <= 3) & (breaks[at[1:]] == breaks[at[:-1]])
        if not close.any():
            return _NOTHING
        starts, ends = at[:-1][close], at[1:][close] + 1
        runs = Runs(starts, ends, np.array(list(map(speller.title, words.joined(starts, ends, ""))), int))
        runs = runs.where(runs.rows != NO_ROW)
        logits = np.minimum(GUESSED, self._logits(runs) + MISSPELT / 2)
        return runs.where(logits > self.spotter.threshold), logits[logits > self.spotter.threshold]

    def spots(self, runs: Runs, logits: np.ndarray) -> dict[int, list[Spot]]:
        if not len(logits):
            return {}
        words, titles = self.words, self.lexicon.are["title"][runs.rows]
        messages, firsts, stops = words.spans(runs.starts, runs.ends)
        last_words = map(words.typed.__getitem__, words.ids[runs.ends[~titles] - 1].tolist())
        stops[~titles] -= np.fromiter(map(self.spotter.language.ending_length, last_words), int)
        years = np.full(len(titles), None)
        years[titles] = list(map(self._year_at, runs.ends[titles].tolist()))
        entries = map(self.lexicon.entry_at, runs.rows.tolist())
        spots = map(
            Spot,
            firsts.tolist(),
            stops.tolist(),
            entries,
            confidences(logits).tolist(),
            years.tolist(),
            strict=True,
        )
        return _by_message(messages, spots)

    def loose_words(self, spotted: Runs) -> dict[int, list[Word]]:
        words, ids = self.words, self.words.ids
        known = flags(self.spotter.name_words.__contains__, words.folded) & (lengths_of(words.folded) > 2)
        is_name = self.name_like | ~(self.plain | self.typed_wrong[ids])
        at = (known[ids] & is_name & ~self._settled(spotted)).nonzero()[0]
        if not len(at):
            return {}
        at = at[~self._inside_other_name(at, at + 1)]
        messages, firsts, stops = words.spans(at, at + 1)
        stops -= self.typed_endings[ids[at]]
        folded = map(words.folded.__getitem__, ids[at].tolist())
        return _by_message(messages, zip(firsts.tolist(), stops.tolist(), folded, strict=True))

    def _logits(self, runs: Runs) -> np.ndarray:
        """The log odds that each run means its name."""
        words, lexicon, spotter, (starts, ends, rows) = self.words, self.lexicon, self.spotter, runs
        if not len(rows):
            return np.zeros(0)
        shapes = words.shapes(starts, ends)
        logits = lexicon.logits[rows, shapes]
        if len(at := lexicon.are["title"][rows].nonzero()[0]):
            before, after = words.neighbours(starts[at], ends[at])
            cues = _weights(lexicon.before_title, before) + _weights(lexicon.after_title, after)
            logits[at] += cues
            logits[at] += QUOTED * words.are_quoted(starts[at], ends[at])
            logits[at[flags(SEQUEL_NUMBERS.__contains__, after)]] = -inf  # a sequel that the catalogue lacks
        if len(at := lexicon.are["adjective"][rows].nonzero()[0]):
            before, after = words.neighbours(starts[at], ends[at])
            logits[
                at[~(flags(spotter.wishes.__contains__, before) | flags(spotter.nouns.__contains__, after))]
            ] = -inf
        sizes = ends - starts
        if spotter.language.has_capitals:
            inside = INSIDE_OTHER_NAME / sizes * self._inside_other_name(starts, ends)
            misspelt = MISSPELT * (self.typed_wrong[words.ids[starts]] & (sizes == 1))
            is_name = ~(lexicon.are["alias"][rows] | lexicon.are["adjective"][rows])
            logits += is_name * np.where(shapes == PLAIN, misspelt, inside)
        extra_words = sizes - lexicon.sizes[rows]
        respaced = (extra_words > 0) | ((extra_words < 0) & lexicon.are["person"][rows])
        logits[respaced & (lexicon.lengths[rows] < MIN_SPLIT_LETTERS)] = -inf
        return logits

    def _inside_other_name(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        adjoins = self.words.adjoins
        # An owner's name, as in "Pixar's Cars", ends with its possessive.
        is_owner = self.typed_endings[self.words.ids[starts - 1]] > 0
        follows_name = adjoins[starts] & self.continues_name[starts - 1] & ~is_owner
        return follows_name | (adjoins[ends] & self.continues_name[ends])

    def _settled(self, runs: Runs) -> np.ndarray:
        """The words that no guess may replace: those of all runs but single words that could be part of a name."""
        starts, ends, _ = runs.where((runs.ends - runs.starts > 1) | self.lexicon.are["alias"][runs.rows])
        settled = np.zeros(len(self.words.ids), bool)
        if len(starts):
            settled[places_in(starts, ends)] = True
        return settled

    def _year_at(self, at: int) -> int | None:
        word = self.words.folded[self.words.ids[at]]
        return int(word) if len(word) == 4 and word.isdecimal() and word.startswith(("1", "20")) else None


def confidences(logits: np.ndarray) -> np.ndarray:
    return np.round(1 / (1 + np.exp(-logits)), 3)


def years_apart(item: Entry, year: int | None) -> int:
    """0, 1, or 2 for more or for an unknown year."""
    return min(2, abs(item.year - year)) if item.year and year else 2


def _weights(weights: dict[str, float], words: list[str]) -> np.ndarray:
    return np.fromiter(map(weights.get, words, repeat(0.0), strict=False), float, len(words))


def _together(one: Judged, other: Judged) -> Judged:
    if other is _NOTHING:
        return one
    return joined(one[0], other[0]), np.concatenate([one[1], other[1]])


def _without_overlaps(first: Judged, others: Judged) -> Judged:
    """Of two that overlap, one of `first` wins, then the longer, then the likelier."""
    runs, logits = others
    order = np.lexsort((runs.starts, -logits, runs.starts - runs.ends))
    runs, logits = _together(first, (runs.where(order), logits[order]))
    kept = np.zeros(len(logits), bool)
    taken: set[int] = set()
    for at, places in enumerate(map(range, runs.starts.tolist(), runs.ends.tolist(), strict=True)):
        if taken.isdisjoint(places):
            taken.update(places)
            kept[at] = True
    return runs.where(kept), logits[kept]


def _by_message[Found](messages: np.ndarray, found: Iterable[Found]) -> dict[int, list[Found]]:
    grouped = defaultdict(list)
    for message, one in zip(messages.tolist(), found, strict=True):
        grouped[message].append(one)
    return grouped
