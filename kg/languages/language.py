"""The interface between the linker and a language."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from re import Pattern
from typing import ClassVar, NamedTuple

import numpy as np

from kg.languages.words import NAME_LIKE as NAME_LIKE
from kg.languages.words import PLAIN, Words

# What a marked item folds to.
MARK = "@"

# The folded ways to write a name, each with its share: how likely a speaker is to choose it.
type Forms = Iterator[tuple[str, float]]


class Cues(NamedTuple):
    """Words for any domain. A domain file can give its own."""

    nouns: tuple[str, ...]  # what speakers call an item
    title_cues: tuple[str, ...]  # stand before a title
    wishes: tuple[str, ...]  # stand before the name of a genre


class Text:
    """One message as words. `parts` alternates the gaps and the words as typed, and joins to the message."""

    def __init__(self, message: str, language: Language) -> None:
        self.language = language
        self.parts: list[str] = language.word.split(message)
        self.typed = self.parts[1::2]
        self.words = list(map(language.fold, self.typed))

    def gap(self, before: int) -> str:
        return self.parts[2 * before]

    def offsets(self) -> list[int]:
        """Word `i` runs from entry `2 * i` to entry `2 * i + 1`."""
        return list(accumulate(map(len, self.parts)))

    def adjoins(self, at: int) -> bool:
        return 0 < at < len(self.words) and self.language.words_type.is_blank(self.gap(at))

    def holds_together(self, start: int, end: int) -> bool:
        return bool(self._all.hold_together(np.array([start]), np.array([end]))[0])

    def shape(self, start: int, end: int) -> int:
        if self.language.has_capitals and "".join(self.typed[start:end]).islower():
            return PLAIN
        return int(self._all.shapes(np.array([start]), np.array([end]))[0])

    def is_quoted(self, start: int, end: int) -> bool:
        return not self.adjoins(start) and bool(self._all.are_quoted(np.array([start]), np.array([end]))[0])

    @cached_property
    def _all(self) -> Words:
        return self.language.words_type.of_one(self.parts, self.words)


class Language(ABC):
    """A name is passed around as its folded words, joined by spaces."""

    code: ClassVar[str]
    separator: ClassVar[str]  # between the words of a sentence
    has_capitals: ClassVar[bool]
    cues: ClassVar[Cues]
    word: ClassVar[Pattern[str]]  # one group, which holds no space
    words_type: ClassVar[type[Words]]

    def read(self, message: str) -> Text:
        return Text(message, self)

    def read_all(self, messages: Sequence[str]) -> Words:
        return self.words_type.of_all(messages, self.word.split, self.fold)

    @staticmethod
    @abstractmethod
    def fold(word: str) -> str:
        """What all spellings of a word have in common."""

    def fold_name(self, name: str) -> str:
        return " ".join(map(self.fold, self.word.findall(name.replace(MARK, " "))))

    @abstractmethod
    def tokenize(self, text: str) -> list[str]:
        """The dictionary words as typed, without punctuation and marks."""

    @abstractmethod
    def is_everyday(self, words: str) -> bool:
        """Whether a name is known to be ordinary words as well."""

    @abstractmethod
    def everyday_words(self) -> frozenset[str]:
        """Words that are known to be ordinary, whatever the dialogs show."""

    @abstractmethod
    def title_forms(self, title: str) -> Forms: ...

    @abstractmethod
    def person_forms(self, name: str) -> Forms: ...

    @abstractmethod
    def first_and_last(self, words: str) -> list[str]:
        """A person's first name and surname; nothing for a name that has no such parts."""

    @abstractmethod
    def looks_like_person(self, name: str) -> bool: ...

    def whole_form(self, name: str) -> Forms:
        yield self.fold_name(name), 1.0

    def common_forms(self, name: str) -> Forms:
        """The forms of a common noun, such as a genre or an ingredient."""
        return self.whole_form(name)

    def ending_length(self, typed: str) -> int:
        """How many of a word's last characters are grammar and not part of a name."""
        return 0

    def is_inflection(self, word: str, of: str) -> bool:
        """Whether a word that is spelt nearly as another is a word of its own, and no slip."""
        return False


def key_of(words: str) -> str:
    """Spaces don't count, so that `spiderman` is `Spider-Man`."""
    return words.replace(" ", "")


def prefixes_of(names: Iterable[str]) -> set[str]:
    """The keys of the names, and of their first words: a match reads on only while it is one of these."""
    return {prefix for words in names for prefix in accumulate(words.split(" "))}


def places(
    text: Text, words: str, language: Language, within: range | None = None
) -> Iterator[tuple[int, int]]:
    """Where `words` stand in `text`, in words. If they are written exactly so somewhere, only there."""
    wanted = language.read(words)
    size, within = len(wanted.words), within or range(len(text.words))
    starts = [at for at in within if at + size <= within.stop and text.words[at : at + size] == wanted.words]
    exact = [at for at in starts if text.typed[at : at + size] == wanted.typed]
    return ((at, at + size) for at in exact or starts)
