"""Finds the names in one message, without regard to the rest of its dialog."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise
from math import inf, log, log1p
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract, extractOne

from kg.languages.language import MARK, NAME_LIKE, PLAIN, Text
from kg.linking.lexicon import WELL_KNOWN_USES, Entry, Lexicon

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
MAX_TITLE_WORDS = 40
SEQUEL_NUMBERS = frozenset("23456789")
MIN_WORD_LETTERS = 6
MIN_PERSON_LETTERS = 8
MIN_TITLE_LETTERS, MIN_TITLE_USES = 8, 0.5
_TWO_CAPITALS = re.compile(r"[A-Z][\w'’]+ (?:\w+ ){0,2}[A-Z]\w")


class Spot(NamedTuple):
    start: int  # in words
    end: int
    entry: Entry
    logit: float = GUESSED


class Spotter:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.language = lexicon.language
        confidence = lexicon.config["min_confidence"]
        self.threshold = log(confidence / (1 - confidence))
        self.nouns, self.wishes = set(lexicon.config["nouns"]), set(lexicon.config["wishes"])
        spells = lexicon.config["misspellings"] and self.language.has_capitals
        self.speller = Speller(lexicon) if spells else None
        self.read_word = self.speller.word if self.speller else None
        self.plain_words = lexicon.everyday | {MARK}
        hopeless = self.threshold - HOPELESS if self.language.has_capitals else -inf
        self.needs_capital = {key for key, entry in lexicon.entries.items() if entry.logits[PLAIN] < hopeless}

    def read(self, message: str) -> tuple[Text, list[Spot]]:
        """The message's words, and its names. Of two that overlap, the longer wins, then the likelier."""
        text = self.language.read(message, self.read_word)
        spots = self._matches(text, self.threshold)
        if self.speller and not self.plain_words.issuperset(text.words):
            spots += self._misspelt_names(text, spots, self.speller)
        if self.speller and _TWO_CAPITALS.search(message):
            spots += self._misspelt_titles(text, spots, self.speller)
        dated = list(self._dated_titles(text)) if "(" in message or "（" in message else []
        if dated or len(spots) > 1:
            spots = _without_overlaps(dated + sorted(spots, key=_longest_first))
        return text, spots

    def title_matches(self, message: str) -> tuple[Text, list[Spot]]:
        """Every match of a title, however unlikely, but for those within a longer name."""
        text = self.language.read(message, self.read_word)
        matches = self._matches(text, -inf)
        likely = [spot for spot in matches if spot.logit > self.threshold]
        inside = {
            (start, end)
            for a, b, _, _ in likely
            for start, end in combinations(range(a, b + 1), 2)
            if end - start < b - a
        }
        return text, [spot for spot in matches if spot.entry.form == "title" and spot[:2] not in inside]

    def _matches(self, text: Text, min_logit: float) -> list[Spot]:
        entries, typed = self.lexicon.entries, text.typed
        # Most matches are everyday words such as "it". Only a capital inside the message saves one.
        doubted = self.needs_capital
        found = []
        for at, word in enumerate(text.words):
            if word in entries and (word not in doubted or (at and not typed[at].islower())):
                found.append((at, at + 1, word))
        for start, end, key in text.phrases(entries, self.lexicon.prefixes):
            if key not in doubted or not typed[end - 1].islower():
                found.append((start, end, key))
        spots = []
        for start, end, key in found:
            logit = self._logit(text, start, end, entries[key])
            if logit > min_logit:
                spots.append(Spot(start, end, entries[key], logit))
        return spots

    def stands_alone(self, text: Text, at: int) -> bool:
        """Whether a word that is part of a known person's name is used for a person, and for no other one."""
        word = text.words[at]
        if (word in self.plain_words or word != self.language.fold(text.typed[at])) and text.shape(
            at, at + 1
        ) != NAME_LIKE:
            return False
        return len(word) > 2 and not self._inside_other_name(text, at, at + 1)

    def _dated_titles(self, text: Text) -> Iterator[Spot]:
        """A title before its own year in brackets is that item, whatever else its words could mean."""
        for end in range(1, len(text.words)):
            if text.gap(end).endswith(("(", "（")) and (year := year_after(text, end)):
                for start in range(max(0, end - MAX_TITLE_WORDS), end):
                    namesakes = self.lexicon.titles.get("".join(text.words[start:end]), ())
                    yield from (
                        Spot(start, end, item, CERTAIN) for item in namesakes if years_apart(item, year) < 2
                    )

    def _logit(self, text: Text, start: int, end: int, entry: Entry) -> float:
        """The log odds that these words mean the entry."""
        extra_words = end - start - entry.words.count(" ") - 1
        is_respaced = extra_words > 0 or (extra_words and entry.form == "person")
        if is_respaced and len(entry.words) < MIN_SPLIT_LETTERS:
            return -inf
        shape = text.shape(start, end)
        logit = entry.logits[shape]
        if entry.form == "alias":
            return logit
        before, after = text.neighbours(start, end)
        if entry.form == "adjective":
            return logit if after in self.nouns or before in self.wishes else -inf
        if entry.form == "title":
            if after in SEQUEL_NUMBERS:
                return -inf  # a sequel that the catalogue lacks
            logit += self.lexicon.before_title.get(before, 0.0) + self.lexicon.after_title.get(after, 0.0)
            if text.is_quoted(start, end):
                logit += QUOTED
        if not self.language.has_capitals:
            return logit
        if shape != PLAIN:
            logit += INSIDE_OTHER_NAME / (end - start) * self._inside_other_name(text, start, end)
        elif end - start == 1 and text.words[start] != self.language.fold(text.typed[start]):
            logit += MISSPELT
        return logit

    def _inside_other_name(self, text: Text, start: int, end: int) -> bool:
        if text.adjoins(end) and self._continues_name(text, end):
            return True
        # An owner's name, as in "Pixar's Cars", ends with its possessive.
        follows_name = text.adjoins(start) and self._continues_name(text, start - 1)
        return follows_name and not self.language.ending_length(text.typed[start - 1])

    def _continues_name(self, text: Text, at: int) -> bool:
        if text.words[at] in self.nouns or not text.typed[at][0].isupper():
            return False
        return text.words[at] not in self.plain_words or text.shape(at, at + 1) == NAME_LIKE

    def _misspelt_names(self, text: Text, spots: list[Spot], speller: Speller) -> Iterator[Spot]:
        """Tries the runs of two or three name-like words around each unusual word."""
        words, sure = text.words, settled_words(spots) if spots else ()
        runs = set()
        for at, word in enumerate(words):
            if word not in self.plain_words and at not in sure:
                if at + 1 not in sure and text.adjoins(at + 1) and self._name_like(text, at + 1, speller):
                    runs.add((at, at + 2))
                if at - 1 not in sure and text.adjoins(at) and self._name_like(text, at - 1, speller):
                    runs.add((at - 1, at + 1))
        for start, end in sorted(runs):
            longer = end not in sure and text.adjoins(end) and self._name_like(text, end, speller)
            for stop in range(end, end + 1 + longer):
                person = speller.person(" ".join(words[start:stop]))
                if person and stop - start <= person.words.count(" ") + 1:
                    yield Spot(start, stop, person)

    def _misspelt_titles(self, text: Text, spots: list[Spot], speller: Speller) -> Iterator[Spot]:
        """Tries the capitalised runs of two to four words that hold no longer name."""
        sure = settled_words(spots)
        capitals = [
            at for at, word in enumerate(text.typed) if word[0].isupper() and word != "I" and at not in sure
        ]
        for start, last in pairwise(capitals):
            if last - start > 3 or not all(map(text.adjoins, range(start + 1, last + 1))):
                continue
            if title := speller.title("".join(text.words[start : last + 1])):
                logit = self._logit(text, start, last + 1, title) + MISSPELT / 2
                if min(GUESSED, logit) > self.threshold:
                    yield Spot(start, last + 1, title, min(GUESSED, logit))

    def _name_like(self, text: Text, at: int, speller: Speller) -> bool:
        word = text.words[at]
        usual = word in self.plain_words and word not in speller.person_words
        return not usual or (len(word) > 1 and text.typed[at][0].isupper())


class Speller:
    """Typing errors rarely touch a first letter, so only names with the same initials are compared."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.people: dict[str, list[str]] = defaultdict(list)
        self.person_words: set[str] = set()
        targets = set()
        for entry in lexicon.entries.values():
            well_known = entry.uses >= WELL_KNOWN_USES
            if entry.form == "person" and " " in entry.words:
                self.people[entry.words[0] if well_known else _initials(entry.words)].append(entry.words)
                self.person_words.update(lexicon.language.first_and_last(entry.words) if well_known else ())
            elif well_known or entry.form == "alias":
                targets.update(entry.words.split(" "))
        self.name_words = set(" ".join(entry.words for entry in lexicon.entries.values()).split(" "))
        self.targets: dict[str, list[str]] = defaultdict(list)
        for word in sorted(targets):
            if len(word) >= MIN_WORD_LETTERS:
                self.targets[word[0]].append(word)
        self.titles: dict[str, list[str]] = defaultdict(list)
        for key, entry in lexicon.entries.items():
            if (
                entry.form == "title"
                and " " in entry.words
                and len(key) >= MIN_TITLE_LETTERS
                and entry.uses >= MIN_TITLE_USES
            ):
                self.titles[key[:2]].append(key)
        self.word = lru_cache(2**17)(self._word)
        self.person = lru_cache(2**17)(self._person)

    def _word(self, typed: str) -> str:
        """The folded word, or the far commoner word of a well-known name that it is a slip for."""
        language = self.lexicon.language
        word = language.fold(typed)
        if len(word) < MIN_WORD_LETTERS - 1 or word in self.name_words or word in self.lexicon.entries:
            return word
        counts = self.lexicon.counts
        near = extract(
            word, self.targets.get(word[0], ()), scorer=OSA.distance, score_cutoff=1 + len(word) // 9
        )
        for target, slips, _ in near:
            rare = counts.get(word, 0) <= max(3, counts.get(target, 0) / 50**slips)
            if rare and not language.is_inflection(word, target):
                return target
        return word

    def title(self, key: str) -> Entry | None:
        """The title that is one slip away, unless the slip is in a number."""
        near = extractOne(key, self.titles.get(key[:2], ()), scorer=OSA.distance, score_cutoff=1)
        return self.lexicon.entries[near[0]] if near and near[1] and (key + near[0]).isalpha() else None

    def _person(self, words: str) -> Entry | None:
        """The better known the person, the more slips are allowed: up to one letter in three."""
        if len(words) < MIN_PERSON_LETTERS:
            return None
        names = self.people.get(words[0], []) + self.people.get(_initials(words), [])
        best, most_spare = None, 0.0
        for name, slips, _ in extract(words, names, scorer=OSA.distance, score_cutoff=len(words) // 3):
            entry = self.lexicon.entries[name.replace(" ", "")]
            spare = len(name) * min(0.32, 0.15 + 0.05 * log1p(entry.uses)) - slips
            if spare > most_spare and max(entry.logits) > 0:
                best, most_spare = entry, spare
        return best


def _initials(words: str) -> str:
    return words[0] + words.rpartition(" ")[2][:1]


def settled_words(spots: list[Spot]) -> set[int]:
    """The words of the spots that no guess may replace: all but single words that could be part of a name."""
    sure = (spot for spot in spots if spot.end - spot.start > 1 or spot.entry.form == "alias")
    return {at for spot in sure for at in range(spot.start, spot.end)}


def year_after(text: Text, end: int) -> int | None:
    word = text.words[end] if end < len(text.words) else ""
    return int(word) if len(word) == 4 and word.isdecimal() and word.startswith(("1", "20")) else None


def years_apart(item: Entry, year: int | None) -> int:
    """0, 1, or 2 for more or for an unknown year."""
    return min(2, abs(item.year - year)) if item.year and year else 2


def _longest_first(spot: Spot) -> tuple[int, float, int]:
    return spot.start - spot.end, -spot.logit, spot.start


def _without_overlaps(spots: list[Spot]) -> list[Spot]:
    kept = []
    taken: set[int] = set()
    for spot in spots:
        if taken.isdisjoint(range(spot.start, spot.end)):
            taken.update(range(spot.start, spot.end))
            kept.append(spot)
    return kept
