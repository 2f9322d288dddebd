"""Finds the word or the person that a misspelling stands for."""

from collections import defaultdict
from functools import lru_cache
from math import log1p

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from kg.linking.lexicon import Entry, Lexicon
from kg.linking.words import first_and_last, fold

# A name that is expected this often in the training dialogs is worth finding in worse spellings.
WELL_KNOWN_USES = 1.0
MIN_WORD_LETTERS = 6
MIN_PERSON_LETTERS = 8
INFLECTIONS = ("ed", "ing", "ly")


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
                self.person_words.update(first_and_last(entry.words) if well_known else ())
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
        word = fold(typed)
        if len(word) < MIN_WORD_LETTERS - 1 or word in self.name_words or word in self.lexicon.entries:
            return word
        counts = self.lexicon.counts
        near = extract(
            word, self.targets.get(word[0], ()), scorer=OSA.distance, score_cutoff=1 + len(word) // 9
        )
        for target, slips, _ in near:
            rare = counts.get(word, 0) <= max(3, counts.get(target, 0) / 50**slips)
            if rare and (word[-3:] == target[-3:] or not word.endswith(INFLECTIONS)):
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
            if spare > most_spare and max(entry.odds) > 0:
                best, most_spare = entry, spare
        return best


def _initials(words: str) -> str:
    return words[0] + words.rpartition(" ")[2][:1]
