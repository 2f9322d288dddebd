"""Cuts text into words, and folds them so that the spellings of one name are equal."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from itertools import accumulate

LOWER, INITIAL, CAPITAL = range(3)
MARK = "@"
ITEM = "item"
GENERATIONS = ("jr", "sr", "2", "3")

_WORD = re.compile(r"(&#?\w+;|&|@?[^\W_]+(?:['’`\u0300-\u036f]+[^\W_]*)*(?<!['’`]))")
_ID_START = re.compile(r"\d+|\w+")
_SENTENCE_END = re.compile(r"[.!?\n]")
_CLAUSE_END = re.compile(r"[.!?,;\n]")
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8"}
_SAME_WORD = _NUMERALS | {"&": "and", "&amp;": "and", "versus": "vs", "doctor": "dr", "mister": "mr"}
POSSESSIVES = ("'s", "’s", "`s", "'S", "’S")
# Shorter names are not matched when typed apart: "a lien" is not "alien".
MIN_SPLIT_LETTERS = 7


@lru_cache(maxsize=2**17)
def fold(word: str) -> str:
    """Lower case, without accents, apostrophes or a possessive ending. A marked item becomes `@`."""
    if word[0] == MARK:
        return MARK
    word = (word[:-2] if word.endswith(POSSESSIVES) else word).casefold()
    return _SAME_WORD.get(word) or "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word)))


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
                return INITIAL if self._shouted() else CAPITAL
            if later:
                return INITIAL if first[0].isupper() else LOWER
        if not first[0].isupper():
            return LOWER
        if start == 0 or first == "I" or _SENTENCE_END.search(self.gap(start)) or self._shouted():
            return INITIAL
        return CAPITAL

    def matches(self, keys: Container[str], prefixes: Container[str]) -> Iterator[tuple[int, int, str]]:
        """Start, end and key of every run of words whose letters are a key."""
        words, last = self.words, len(self.words) - 1
        for start, key in enumerate(words):
            if key in keys:
                yield start, start + 1, key
            end = start
            while end < last and key in prefixes:
                end += 1
                key += words[end]
                if key in keys and self._holds_together(start, end + 1):
                    yield start, end + 1, key

    def _holds_together(self, start: int, end: int) -> bool:
        """Punctuation parts words, unless capitals or an abbreviation show that it belongs to the name."""
        for at in range(start + 1, end):
            if _CLAUSE_END.search(self.gap(at)) and len(self.typed[at - 1]) > 3:
                return self.shape(start, end) == CAPITAL
        return True

    def _shouted(self) -> bool:
        return (
            len(self.typed) > 2
            and not any(word[0].islower() for word in self.typed)
            and self.typed[0].isupper()
        )


def key_of(words: str) -> str:
    """Spaces don't count, so that `spiderman` is `Spider-Man`."""
    return words.replace(" ", "")


def prefixes_of(words: str, split_anywhere: bool) -> Iterator[str]:
    """The keys after which a match must read on to reach this name."""
    key = key_of(words)
    if split_anywhere and len(key) >= MIN_SPLIT_LETTERS:
        return (key[:length] for length in range(3, len(key) - 2))
    return accumulate(words.split(" ")[:-1])


def first_and_last(words: str) -> list[str]:
    """A person's first name and surname; nothing for a name of one word."""
    parts = [word for word in words.split(" ") if word not in GENERATIONS]
    return [parts[0], parts[-1]] if len(parts) > 1 else []


def marked_id(typed: str, item_ids: Container[str]) -> str | None:
    """The item that a word such as `@123` marks. Speakers often run on, as in `@123is` or `@123's`."""
    whole = typed[1:]
    if whole in item_ids:
        return whole
    start = _ID_START.match(whole)
    return start[0] if start and start[0] in item_ids else None
