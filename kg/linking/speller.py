"""Finds the names that misspelt words stand for.

Typing errors rarely touch a first letter, so only names with the same initials are compared.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import batched

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist, extractOne

from kg.languages.language import key_of
from kg.languages.words import lengths_of
from kg.linking.lexicon import WELL_KNOWN_USES, Lexicon

MIN_WORD_LETTERS = 6
MIN_PERSON_LETTERS = 8
MIN_TITLE_LETTERS, MIN_TITLE_USES = 8, 0.5
COMPARED_AT_ONCE = 200
NO_ROW = -1


class Speller:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        names, preferred, are = lexicon.names, lexicon.index.preferred, lexicon.are
        well_known, phrases = lexicon.uses >= WELL_KNOWN_USES, lexicon.sizes > 1

        def rows(chosen: np.ndarray) -> list[int]:
            return (chosen & preferred).nonzero()[0].tolist()

        people = are["person"] & phrases
        self.person_words = {
            word for row in rows(people & well_known) for word in lexicon.language.first_and_last(names[row])
        }
        likely = people & (lexicon.logits.max(1) > 0)
        self._people: dict[str, list[int]] = defaultdict(list)
        for row in rows(likely & well_known):
            self._people[names[row][0]].append(row)
        for row in rows(likely & ~well_known):
            self._people[_initials(names[row])].append(row)

        self._targets: dict[str, list[str]] = defaultdict(list)
        targets = rows(~people & (well_known | are["alias"]))
        for word in sorted({word for row in targets for word in names[row].split(" ")}):
            if len(word) >= MIN_WORD_LETTERS:
                self._targets[word[0]].append(word)

        self._titles: dict[str, list[str]] = defaultdict(list)
        for row in rows(are["title"] & phrases & (lexicon.uses >= MIN_TITLE_USES)):
            if len(key := key_of(names[row])) >= MIN_TITLE_LETTERS:
                self._titles[key[:2]].append(key)
        self._bearers = lru_cache(1024)(self._with_initials)

    def words(self, words: Sequence[str]) -> list[str]:
        """Each folded word, or the far commoner word of a well-known name that it is a slip for."""
        known, by_letter = self.lexicon.name_words, defaultdict(list)
        for word in set(words) - known:
            if len(word) >= MIN_WORD_LETTERS - 1 and word[0] in self._targets:
                by_letter[word[0]].append(word)
        corrected: dict[str, str] = {}
        for letter, group in by_letter.items():
            for typed in batched(group, COMPARED_AT_ONCE, strict=False):
                slips = cdist(typed, self._targets[letter], scorer=OSA.distance)
                near = np.argwhere(slips <= 1 + lengths_of(typed)[:, None] // 9).tolist()
                for count, at, target in sorted((int(slips[at, target]), at, target) for at, target in near):
                    if self._is_slip(typed[at], self._targets[letter][target], count):
                        corrected.setdefault(typed[at], self._targets[letter][target])
        return list(map(corrected.get, words, words, strict=True))

    def title(self, key: str) -> int:
        """The row of the title that is one slip away, unless the slip is in a number."""
        if len(key) < MIN_TITLE_LETTERS - 1 or key[:2] not in self._titles:
            return NO_ROW
        near = extractOne(key, self._titles[key[:2]], scorer=OSA.distance, score_cutoff=1)
        return self.lexicon.rows_of(near[0])[0] if near and near[1] and (key + near[0]).isalpha() else NO_ROW

    def people(self, phrases: Sequence[str]) -> np.ndarray:
        """The row of the person whom each phrase may mean."""
        by_initials = defaultdict(list)
        for phrase in dict.fromkeys(phrases):
            if len(phrase) >= MIN_PERSON_LETTERS:
                by_initials[_initials(phrase)].append(phrase)
        found: dict[str, int] = {}
        for initials, group in by_initials.items():
            rows, names, allowed = self._bearers(initials)
            for typed in batched(group, COMPARED_AT_ONCE, strict=False) if names else ():
                slips = cdist(typed, names, scorer=OSA.distance)
                spare = np.where(slips <= lengths_of(typed)[:, None] // 3, allowed - slips, 0.0)
                best = np.where(spare.max(1) > 0, rows[spare.argmax(1)], NO_ROW)
                found.update(zip(typed, best.tolist(), strict=True))
        return np.array([found.get(phrase, NO_ROW) for phrase in phrases], int)

    def _with_initials(self, initials: str) -> tuple[np.ndarray, list[str], np.ndarray]:
        """Rows, names and slips allowed. The better known the person, the more: up to one letter in three."""
        rows = np.array([*self._people.get(initials[0], ()), *self._people.get(initials, ())], int)
        share = np.minimum(0.32, 0.15 + 0.05 * np.log1p(self.lexicon.uses[rows]))
        return rows, [self.lexicon.names[row] for row in rows.tolist()], self.lexicon.lengths[rows] * share

    def _is_slip(self, word: str, target: str, slips: int) -> bool:
        counts, language = self.lexicon.counts, self.lexicon.language
        is_rare = counts.get(word, 0) <= max(3, counts.get(target, 0) / 50**slips)
        return is_rare and not language.is_inflection(word, target) and not self.lexicon.rows_of(word)


def _initials(words: str) -> str:
    return words[0] + words.rpartition(" ")[2][:1]
