"""Cuts text into words, and folds them so that the spellings of one name are equal."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from itertools import accumulate
from operator import add

from kg.linking.marks import MARK

LOWER, INITIAL, CAPITAL = range(3)
ITEM = "item"
GENERATIONS = ("jr", "sr", "2", "3")

_WORD = re.compile(r"(&#?\w+;|&|@?[^\W_]+(?:['’`\u0300-\u036f]+[^\W_]*)*(?<!['’`]))")
_SENTENCE_END = re.compile(r"[.!?\n]")
_CLAUSE_END = re.compile(r"[.!?,;\n]")
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8"}
_SAME_WORD = _NUMERALS | {"&": "and", "&amp;": "and", "versus": "vs", "doctor": "dr", "mister": "mr"}
POSSESSIVES = ("'s", "’s", "`s", "'S", "’S")


@lru_cache(maxsize=2**17)
def fold(word: str) -> str:
    """Lower case, without accents, apostrophes or a possessive ending. A marked item becomes `@`."""
    if word[0] == MARK:
        return MARK
    word = (word[:-2] if word.endswith(POSSESSIVES) else word).casefold()
    return _SAME_WORD.get(word) or "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word))) or word


def fold_name(name: str) -> str:
    return " ".join(map(fold, _WORD.findall(name.replace(MARK, " "))))


class Text:
    """A message as words. `parts` alternates the gaps and the words as typed, and joins to the message."""

    __slots__ = ("parts", "typed", "words")

    def __init__(self, text: str, read: Callable[[str], str] = fold) -> None:
        self.parts = _WORD.split(text)
        self.typed = self.parts[1::2]
        self.words = list(map(read, self.typed))

    def gap(self, before: int) -> str:
        return self.parts[2 * before]

    def offsets(self) -> list[int]:
        """Word `i` runs from entry `2 * i` to entry `2 * i + 1`."""
        return list(accumulate(map(len, self.parts)))

    def adjoins(self, at: int) -> bool:
        """Whether words `at - 1` and `at` exist and only white space parts them."""
        return 0 < at < len(self.words) and self.parts[2 * at].isspace()

    def shape(self, start: int, end: int) -> int:
        """Whether these words are LOWER case, CAPITAL as a name is, or INITIAL: capitals that say little."""
        first = self.typed[start]
        if end - start > 1:
            later = [word for word in self.typed[start + 1 : end] if word[0].isalpha() and word != "I"]
            if later and later[-1][0].isupper():
                return INITIAL if self._shouted(start, end) else CAPITAL
            if later:
                return INITIAL if first[0].isupper() else LOWER
        if not first[0].isupper():
            return LOWER
        if start == 0 or first == "I" or _SENTENCE_END.search(self.gap(start)) or self._shouted(start, end):
            return INITIAL
        return CAPITAL

    def phrases(self, keys: Container[str], openings: Container[str]) -> list[tuple[int, int, str]]:
        """Start, end and key of every run of two or more words whose letters are a key. See `openings_of`."""
        words, found = self.words, []
        for start, key in enumerate(map(add, words, words[1:], strict=False)):
            end = start + 2
            while key in openings:
                if key in keys and self._holds_together(start, end):
                    found.append((start, end, key))
                if end == len(words):
                    break
                key += words[end]
                end += 1
        return found

    def _holds_together(self, start: int, end: int) -> bool:
        """Punctuation parts words, unless capitals or an abbreviation show that it belongs to the name."""
        for at in range(start + 1, end):
            if _CLAUSE_END.search(self.gap(at)) and len(self.typed[at - 1]) > 3:
                return self.shape(start, end) == CAPITAL
        return True

    def _shouted(self, start: int, end: int) -> bool:
        """Whether the words around these are in capitals too."""
        around = "".join(self.typed[max(0, start - 2) : start] + self.typed[end : end + 2])
        return len(around) > 2 and around.isupper()


def key_of(words: str) -> str:
    """Spaces don't count, so that `spiderman` is `Spider-Man`."""
    return words.replace(" ", "")


def openings_of(names: Iterable[str]) -> set[str]:
    """The keys of the names, and of their first words: a match reads on only while it is one of these."""
    return {opening for words in names for opening in accumulate(words.split(" "))}


def first_and_last(words: str) -> list[str]:
    """A person's first name and surname; nothing for a name of one word."""
    parts = [word for word in words.split(" ") if word not in GENERATIONS]
    return [parts[0], parts[-1]] if len(parts) > 1 and parts[0] != "the" else []
