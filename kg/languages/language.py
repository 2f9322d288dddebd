"""The interface between the linker and a language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import accumulate
from operator import add
from typing import ClassVar, NamedTuple

# The shapes of a phrase: written as other words are, in a way that says little, or as names are.
PLAIN, UNCLEAR, NAME_LIKE = range(3)
# What a marked item folds to.
MARK = "@"

# The folded ways to write a name, each with its share: how likely a speaker is to choose it.
type Forms = Iterator[tuple[str, float]]


class Cues(NamedTuple):
    """Words for any domain. A domain file can give its own."""

    nouns: tuple[str, ...]  # what speakers call an item
    title_cues: tuple[str, ...]  # stand before a title
    wishes: tuple[str, ...]  # stand before the name of a genre


class Text(ABC):
    """A message as words. `parts` alternates the gaps and the words as typed, and joins to the message."""

    __slots__ = ("parts", "typed", "words")

    def __init__(self, parts: list[str], fold: Callable[[str], str]) -> None:
        self.parts = parts
        self.typed = parts[1::2]
        self.words = list(map(fold, self.typed))

    def gap(self, before: int) -> str:
        return self.parts[2 * before]

    def offsets(self) -> list[int]:
        """Word `i` runs from entry `2 * i` to entry `2 * i + 1`."""
        return list(accumulate(map(len, self.parts)))

    def phrases(self, keys: Container[str], prefixes: Container[str]) -> list[tuple[int, int, str]]:
        """Start, end and key of every run of two or more words whose letters are a key. See `prefixes_of`."""
        words, found = self.words, []
        for start, key in enumerate(map(add, words, words[1:], strict=False)):
            end = start + 2
            while key in prefixes:
                if key in keys and self.holds_together(start, end):
                    found.append((start, end, key))
                if end == len(words):
                    break
                key += words[end]
                end += 1
        return found

    def neighbours(self, start: int, end: int) -> tuple[str, str]:
        """The dictionary words just before and after these, or "" where punctuation stands."""
        before = self.words[start - 1] if self.adjoins(start) else ""
        return before, self.words[end] if self.adjoins(end) else ""

    def dictionary_words(self) -> list[str]:
        """The words to count, where `words` are smaller units."""
        return self.words

    @abstractmethod
    def adjoins(self, at: int) -> bool:
        """Whether words `at - 1` and `at` exist and no punctuation parts them."""

    @abstractmethod
    def holds_together(self, start: int, end: int) -> bool:
        """Whether these words can be one name."""

    @abstractmethod
    def shape(self, start: int, end: int) -> int:
        """PLAIN, UNCLEAR or NAME_LIKE."""

    @abstractmethod
    def is_quoted(self, start: int, end: int) -> bool: ...


class Language(ABC):
    """A name is passed around as its folded words, joined by spaces."""

    code: ClassVar[str]
    separator: ClassVar[str]  # between the words of a sentence
    has_capitals: ClassVar[bool]
    cues: ClassVar[Cues]

    @abstractmethod
    def read(self, message: str, fold: Callable[[str], str] | None = None) -> Text:
        """The message's words. `fold` takes the place of the language's own, to correct spelling."""

    @abstractmethod
    def fold(self, word: str) -> str:
        """What all spellings of a word have in common."""

    def fold_name(self, name: str) -> str:
        return " ".join(self.read(name.replace(MARK, " ")).words)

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
