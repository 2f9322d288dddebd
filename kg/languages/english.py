"""English: words are parted by spaces, and capitals show a name."""

import re
import unicodedata
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from kg.languages.language import MARK, Cues, Forms, Language
from kg.languages.words import END, NAME_LIKE, PLAIN, UNCLEAR, Words, flags

EVERYDAY_WORDS = Path(__file__).with_name("english_words.txt")
ARTICLES = ("the ", "a ", "an ")
GENERATIONS = ("jr", "sr", "2", "3")
POSSESSIVES = ("'s", "’s", "`s", "'S", "’S")
INFLECTIONS = ("ed", "ing", "ly")

SMALL_WORDS = frozenset(["the", "a", "an", "and", "of", "in", "on", "to", "for", "at", "from", "with"])

_ITEM_NOUNS = (
    *("movie", "film", "flick", "show", "book", "novel", "album", "song", "band", "game"),
    *("recipe", "meal", "genre", "type", "one", "fan"),
)
_TITLE_CUES = (
    *("seen", "saw", "watched", "read", "reading", "heard", "played", "tried", "try", "called"),
    *("liked", "loved", "enjoyed", "recommend", "suggest"),
)
_OTHER_NOUNS = ("story", "stories", "dish", "dishes", "series", "stuff", "music", "food", "fiction")
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS, 2)}
_RESPELT = _NUMBERS | {digits: word for word, digits in _NUMBERS.items()} | {"vs": "v", "v": "vs"}
_AMPERSAND = r"&#?\w+;|&"
_LETTERS = r"[^\W_]"
_APOSTROPHE_OR_ACCENT = "['’`\u0300-\u036f]"
_WORD = re.compile(rf"({_AMPERSAND}|@?{_LETTERS}+(?:{_APOSTROPHE_OR_ACCENT}+{_LETTERS}*)*(?<!['’`]))")
_SENTENCE_END = re.compile(r"[.!?\n]")
_CLAUSE_END = re.compile(r"[.!?,;\n]")
_SUBTITLE = re.compile(r": | [–—-] ")
_COUNTING_WORD = re.compile(r"\b(part|vol|volume|chapter|episode) (?=\d|i$)")
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8"}
_SAME_WORD = _NUMERALS | {"&": "and", "&amp;": "and", "versus": "vs", "doctor": "dr", "mister": "mr"}


@lru_cache(maxsize=2**17)
def fold_word(word: str) -> str:
    """Lower case, without accents, apostrophes or a possessive ending."""
    if word[0] == MARK:
        return MARK
    word = (word[:-2] if word.endswith(POSSESSIVES) else word).casefold()
    letters = unicodedata.normalize("NFKD", word)
    if not letters.isalnum():
        letters = "".join(filter(str.isalnum, letters))
    return _SAME_WORD.get(word) or _NUMERALS.get(letters) or letters or word


@cache
def _everyday_words() -> frozenset[str]:
    return frozenset(EVERYDAY_WORDS.read_text("utf-8").split())


def _shortenings(words: list[str]) -> Forms:
    """A title without its small words, without one other word, and cut short."""
    content = [word for word in words if word not in SMALL_WORDS]
    if len(content) > 1:
        yield " ".join(word for word in words if word not in ("the", "a")), 0.3
        yield " ".join(content), 0.1 if len(content) > 2 else 0.02
    if len(content) > 3:
        for kept in (words, content):
            yield from ((" ".join(kept[:at] + kept[at + 1 :]), 0.1) for at in range(1, len(kept) - 1))
    for size in range(3, len(words)):
        if words[size - 1] not in SMALL_WORDS and sum(word in content for word in words[:size]) > 1:
            yield " ".join(words[:size]), 0.1
    for start in range(1, len(words) - 2):
        if words[start - 1] in ("and", "the") and words[start] not in SMALL_WORDS:
            yield " ".join(words[start:]), 0.1


def _respellings(words: str) -> Forms:
    """With a number as a word or the reverse, and with `v` for `vs` or the reverse."""
    respelt = " ".join(_RESPELT.get(word, word) for word in words.split(" "))
    if respelt != words and " " in words:
        yield respelt, 0.3
    if words.endswith(" v"):
        yield f"{words[:-1]}5", 0.5


class EnglishWords(Words):
    @staticmethod
    def is_blank(gap: str) -> bool:
        return gap.isspace()

    def hold_together(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Punctuation parts words, unless capitals or an abbreviation show that it belongs to the name."""
        together = self._clause_ends[ends - 1] == self._clause_ends[starts]
        if len(parted := (~together).nonzero()[0]):
            together[parted] = self.shapes(starts[parted], ends[parted]) == NAME_LIKE
        return together

    def shapes(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The last word that has a case decides. Capitals say little at the start of a sentence, or among others."""
        deciding = np.maximum(starts, self._last_with_case[ends - 1])
        shapes = np.where(self.capitals[self.ids[starts]], UNCLEAR, PLAIN)
        if len(at := self.capitals[self.ids[deciding]].nonzero()[0]):
            starts, ends, deciding = starts[at], ends[at], deciding[at]
            opens = (self.ids[starts - 1] == END) | self._sentence_ends[self.gap_ids[starts]]
            says_little = (deciding == starts) & (opens | ~self._have_case[self.ids[starts]])
            shapes[at] = np.where(says_little | self._are_shouted(starts, ends), UNCLEAR, NAME_LIKE)
        return shapes

    def are_quoted(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        opening = flags(lambda gap: gap.endswith(('"', "“")), self.gaps)
        closing = flags(lambda gap: gap.startswith(('"', "”")), self.gaps)
        return opening[self.gap_ids[starts]] & closing[self.gap_ids[ends]]

    def _are_shouted(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether the two words on each side are in capitals."""
        before, after = self.ids[starts - 1], self.ids[ends]
        outer = self.ids[starts - 1 - (before != END)], self.ids[ends + (after != END)]
        around = np.array([before, after, *outer])
        upper, lower = self._cases
        return (self.lengths[around].sum(0) > 2) & upper[around].any(0) & ~lower[around].any(0)

    @cached_property
    def _cases(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each of `typed` is in capitals, and whether it has a small letter."""
        return flags(str.isupper, self.typed), ~flags(str.isupper, [f"A{word}" for word in self.typed])

    @cached_property
    def _have_case(self) -> np.ndarray:
        return flags(lambda word: word[:1].isalpha() and word != "I", self.typed)

    @cached_property
    def _last_with_case(self) -> np.ndarray:
        return np.maximum.accumulate(np.arange(len(self.ids), dtype=np.int32) * self._have_case[self.ids])

    @cached_property
    def _sentence_ends(self) -> np.ndarray:
        return flags(_SENTENCE_END.search, self.gaps)

    @cached_property
    def _clause_ends(self) -> np.ndarray:
        """How many stand before each word. After a short word, the punctuation may be an abbreviation's."""
        ends = flags(_CLAUSE_END.search, self.gaps)[self.gap_ids]
        ends[1:] &= (self.lengths > 3)[self.ids[:-1]]
        return ends.cumsum(dtype=np.int32)


class English(Language):
    code = "en"
    separator = " "
    has_capitals = True
    cues = Cues(
        nouns=(*_ITEM_NOUNS, *(f"{noun}s" for noun in _ITEM_NOUNS), *_OTHER_NOUNS),
        title_cues=_TITLE_CUES,
        wishes=("something", "anything", "with", "without", "like", "love", "want"),
    )
    word = _WORD
    words_type = EnglishWords
    fold = staticmethod(fold_word)

    def fold_name(self, name: str) -> str:
        if not (name.isascii() and name.replace(" ", "").isalnum()):
            return super().fold_name(name)
        words = name.lower().split()  # most names are this plain, and this is four times as quick
        return " ".join(map(_SAME_WORD.get, words, words, strict=True))

    def tokenize(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text) if word[0].isalnum()]

    def everyday_words(self) -> frozenset[str]:
        return _everyday_words()

    def is_everyday(self, words: str) -> bool:
        return _everyday_words().issuperset(words.split(" "))

    def title_forms(self, title: str) -> Forms:
        """Whole, before or after its colon, without `part` or the article, respelt, and with words missing."""
        head, *subtitles = map(self.fold_name, _SUBTITLE.split(title))
        forms = [(self.fold_name(title), 1.0)]
        if subtitles:
            forms += [(head, 0.4), (subtitles[-1], 0.3 if " " in subtitles[-1] else 0.05)]
        if len(subtitles) > 1:
            forms.append((f"{head} {subtitles[0]}", 0.4))
        yield from _shortenings(forms[0][0].removeprefix("the ").split(" "))
        for words, share in forms:
            for short in dict.fromkeys((words, _COUNTING_WORD.sub("", words))):
                yield short, share
                yield from ((other, share * part) for other, part in _respellings(short))
                if short.startswith(ARTICLES):
                    rest = short.partition(" ")[2]
                    yield rest, share * (0.6 if " " in rest or rest.endswith("s") else 0.3)
        opening = head.removeprefix("the ").split(" ")
        if len(opening) > 2 and all(
            len(word) > 2 and word not in ("and", "the", "for") for word in opening[:2]
        ):
            yield " ".join(opening[:2]), 0.1

    def person_forms(self, name: str) -> Forms:
        """Whole, and without middle initials or `Jr.`"""
        whole = self.fold_name(name)
        yield whole, 1.0
        short = [word for word in whole.split(" ") if len(word) > 1 and word not in GENERATIONS]
        if len(short) > 1:
            yield " ".join(short), 0.5
        if whole.startswith("the "):  # a band
            yield whole.removeprefix("the "), 0.4

    def common_forms(self, name: str) -> Forms:
        """In the singular and the plural."""
        words = self.fold_name(name)
        yield words, 1.0
        if words.endswith("s"):
            forms = [words[:-1], re.sub(r"ies$", "y", words), re.sub(r"(?<=[ohsx])es$", "", words)]
        else:
            forms = [f"{words}s", re.sub(r"y$", "ies", words), re.sub(r"(?<=[ohx])$", "es", words)]
        yield from ((form, 0.5) for form in forms if len(form) > 3)

    def looks_like_person(self, name: str) -> bool:
        words = name.split()
        capitalised = 1 < len(words) < 5 and words[0][0].isupper() and words[-1][0].isupper()
        return (
            capitalised
            and not any(map(str.isdecimal, name))
            and fold_word(words[-1]) not in _everyday_words()
        )

    def first_and_last(self, words: str) -> list[str]:
        parts = [word for word in words.split(" ") if word not in GENERATIONS]
        return [parts[0], parts[-1]] if len(parts) > 1 and parts[0] != "the" else []

    def ending_length(self, typed: str) -> int:
        return len("'s") if typed.endswith(POSSESSIVES) else 0

    def is_inflection(self, word: str, of: str) -> bool:
        return word.endswith(INFLECTIONS) and word[-3:] != of[-3:]


ENGLISH = English()
