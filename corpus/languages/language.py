"""What cleaning and mining need to know about a language: its tokens, its folding and its cue words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dialoom.core.yaml_files import read_yaml


class Cues:
    """Named regular expressions from a YAML file. A list means any of its items, and `<name>` stands for a cue."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getattr__(self, name: str) -> re.Pattern[str]:
        if name.startswith("_"):
            raise AttributeError(name)
        pattern = self.__dict__[name] = re.compile(self.fill(name))
        return pattern

    def fill(self, name: str, /, **parts: str) -> str:
        """The cue as a group, with `parts` for those of its names that are no cues."""

        def expanded(reference: re.Match[str]) -> str:
            return parts[reference[1]] if reference[1] in parts else self.fill(reference[1], **parts)

        written = self._written[name]
        return re.sub(
            r"(?<!\?P)<(\w+)>", expanded, either([written] if isinstance(written, str) else written)
        )

    @cached_property
    def _written(self) -> dict[str, str | list[str]]:
        return read_yaml(self._path)


@dataclass(frozen=True)
class Language:
    cues: Cues

    segmenter: Callable[[str], Callable[[str], list[str]]]
    """The segmenter of this name, whose words join to the text again."""
    dictionary_words: Callable[[str], list[str]]
    """Like a segmenter, but it guesses at no unknown word."""
    tagged_words: Callable[[str], list[tuple[str, str]]]
    """Each word with its part of speech."""

    standard_characters: Callable[[], dict[int, int]]
    """Code points of another script or spelling, each with its standard one."""
    folded_by_word: str
    """The characters that the table can't fold, because their word decides."""
    fold_by_word: Callable[[str], str]
    """Folds those. The length stays."""
    as_number: Callable[[str], float]
    """The value of a text that the cue `number` matches."""
    word_list: Callable[[str], list[str]]
    """A built-in list, such as `places`."""

    def is_number(self, text: str) -> bool:
        return self.cues.number.fullmatch(text) is not None


def any_of(words: Iterable[str]) -> str:
    """A pattern for these very words. Longer ones come first, so that a word beats its own prefix."""
    return either(re.escape(word) for word in sorted(set(words), key=lambda word: (-len(word), word)))


def either(patterns: Iterable[str]) -> str:
    """A pattern for any of the patterns; of none, one that never matches."""
    return "(?:" + ("|".join(patterns) or r"[^\s\S]") + ")"
