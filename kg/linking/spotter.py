"""Finds the names in one message, without regard to the rest of its dialog."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from math import log, log1p
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from kg.languages.language import MARK, NAME_LIKE, PLAIN, Text
from kg.linking.lexicon import Entry, Lexicon

# Log odds that the surroundings add to a name.
QUOTED = 3.0
INSIDE_OTHER_NAME = -3.0
MISSPELT = -2.0
# No ordinary context lifts a lower-case phrase that is this far below the threshold.
HOPELESS = 5.0
# Shorter names are not matched when typed apart: "a lien" is not "alien".
MIN_SPLIT_LETTERS = 7
MAX_TITLE_WORDS = 40
SEQUEL_NUMBERS = frozenset("23456789")
# A name that is expected this often in the training dialogs is worth finding in worse spellings.
WELL_KNOWN_USES = 1.0
MIN_WORD_LETTERS = 6
MIN_PERSON_LETTERS = 8


class Spot(NamedTuple):
    start: int  # in words
    end: int
    entry: Entry


class Spotter:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.language = lexicon.language
        confidence = lexicon.config["min_confidence"]
        self.threshold = log(confidence / (1 - confidence))
        self.nouns, self.wishes = set(lexicon.config["nouns"]), set(lexicon.config["wishes"])
        self.speller = Speller(lexicon) if lexicon.config["misspellings"] else None
        self.read_word = self.speller.word if self.speller else None
        self.plain_words = lexicon.everyday | {MARK}
        hopeless = self.threshold - HOPELESS
        self.needs_capital = {key for key, entry in lexicon.entries.items() if entry.logits[PLAIN] < hopeless}

    def read(self, message: str) -> tuple[Text, list[Spot]]:
        """The message's words, and its names. Of two that overlap, the longer wins, then the earlier."""
        text = self.language.read(message, self.read_word)
        entries, typed = self.lexicon.entries, text.typed
        # Most matches are everyday words such as "it". Only a capital inside the message saves one.
        doubted = self.needs_capital
        spots = []
        for at, word in enumerate(text.words):
            if (
                word in entries
                and (word not in doubted or (at and not typed[at].islower()))
                and self._is_meant(text, at, at + 1, entries[word])
            ):
                spots.append(Spot(at, at + 1, entries[word]))
        for start, end, key in text.phrases(entries, self.lexicon.prefixes):
            possible = key not in doubted or not typed[end - 1].islower()
            if possible and self._is_meant(text, start, end, entries[key]):
                spots.append(Spot(start, end, entries[key]))
        if self.speller and not self.plain_words.issuperset(text.words):
            spots += self._misspelt_people(text, spots, self.speller)
        dated = list(self._dated_titles(text)) if "(" in message else []
        if dated or len(spots) > 1:
            spots = _without_overlaps(
                dated + sorted(spots, key=lambda spot: (spot.start - spot.end, spot.start))
            )
        return text, spots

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
            if text.gap(end).endswith("(") and (year := year_after(text, end)):
                for start in range(max(0, end - MAX_TITLE_WORDS), end):
                    namesakes = self.lexicon.titles.get("".join(text.words[start:end]), ())
                    yield from (Spot(start, end, item) for item in namesakes if years_apart(item, year) < 2)

    def _is_meant(self, text: Text, start: int, end: int, entry: Entry) -> bool:
        extra_words = end - start - entry.words.count(" ") - 1
        if len(entry.words) < MIN_SPLIT_LETTERS and (
            extra_words > 0 or (extra_words and entry.form == "person")
        ):
            return False
        if entry.form == "alias":
            return True
        before = text.words[start - 1] if text.adjoins(start) else ""
        after = text.words[end] if text.adjoins(end) else ""
        if entry.form == "adjective":
            return after in self.nouns or before in self.wishes
        shape = text.shape(start, end)
        logit = entry.logits[shape]
        if entry.form == "title":
            if after in SEQUEL_NUMBERS:
                return False  # a sequel that the catalogue lacks
            logit += self.lexicon.before_title.get(before, 0.0) + self.lexicon.after_title.get(after, 0.0)
            if text.is_quoted(start, end):
                logit += QUOTED
        if shape != PLAIN:
            logit += INSIDE_OTHER_NAME / (end - start) * self._inside_other_name(text, start, end)
        elif end - start == 1 and text.words[start] != self.language.fold(text.typed[start]):
            logit += MISSPELT
        return logit > self.threshold

    def _inside_other_name(self, text: Text, start: int, end: int) -> bool:
        return (text.adjoins(start) and self._continues_name(text, start - 1)) or (
            text.adjoins(end) and self._continues_name(text, end)
        )

    def _continues_name(self, text: Text, at: int) -> bool:
        if text.words[at] in self.nouns or not text.typed[at][0].isupper():
            return False
        return text.words[at] not in self.plain_words or text.shape(at, at + 1) == NAME_LIKE

    def _misspelt_people(self, text: Text, spots: list[Spot], speller: Speller) -> Iterator[Spot]:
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


def _without_overlaps(spots: list[Spot]) -> list[Spot]:
    kept = []
    taken: set[int] = set()
    for spot in spots:
        if taken.isdisjoint(range(spot.start, spot.end)):
            taken.update(range(spot.start, spot.end))
            kept.append(spot)
    return kept
