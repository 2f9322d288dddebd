"""English: words are parted by spaces, and capitals show a name."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

from kg.languages.language import MARK, NAME_LIKE, PLAIN, UNCLEAR, Cues, Forms, Language, Text

EVERYDAY_WORDS = Path(__file__).with_name("english_words.txt")
ARTICLES = ("the ", "a ", "an ")
GENERATIONS = ("jr", "sr", "2", "3")
POSSESSIVES = ("'s", "’s", "`s", "'S", "’S")
INFLECTIONS = ("ed", "ing", "ly")

SMALL_WORDS = frozenset(["the", "a", "an", "and", "of", "in", "on", "to", "for", "at", "from", "with"])

_ITEM_NOUNS = (
    *("movie", "film", "flick", "show", "book", "novel", "story", "album", "song", "band", "game"),
    *("recipe", "dish", "meal", "genre", "type", "one", "fan"),
)
_TITLE_CUES = (
    *("seen", "saw", "watched", "read", "reading", "heard", "played", "tried", "try", "called"),
    *("liked", "loved", "enjoyed", "recommend", "suggest"),
)
_OTHER_NOUNS = ("stories", "dishes", "series", "stuff", "music", "food", "fiction")
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS, 2)}
_RESPELT = _NUMBERS | {digits: word for word, digits in _NUMBERS.items()} | {"vs": "v", "v": "vs"}
_AMPERSAND = r"&#?\w+;|&"
_LETTERS = r"[^\W_]"
_APOSTROPHE_OR_ACCENT = "['’`\u0300-\u036f]"
_WORD = re.compile(rf"({_AMPERSAND}|@?{_LETTERS}+(?:{_APOSTROPHE_OR_ACCENT}+{_LETTERS}*)*(?<!['’`]))")
# The same for ASCII, in which it is twice as quick. Most messages are so plain.
_PLAIN_WORD = re.compile(r"([A-Za-z0-9@][A-Za-z0-9]*+(?:'++[A-Za-z0-9]++)*+)")
_LONE_MARK = re.compile(r"@(?![A-Za-z0-9])")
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
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word)))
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


class EnglishText(Text):
    __slots__ = ()

    def adjoins(self, at: int) -> bool:
        return 0 < at < len(self.words) and self.parts[2 * at].isspace()

    def holds_together(self, start: int, end: int) -> bool:
        """Punctuation parts words, unless capitals or an abbreviation show that it belongs to the name."""
        for at in range(start + 1, end):
            if _CLAUSE_END.search(self.gap(at)) and len(self.typed[at - 1]) > 3:
                return self.shape(start, end) == NAME_LIKE
        return True

    def shape(self, start: int, end: int) -> int:
        """Capitals say little at the start of a sentence, or among other capitals."""
        first = self.typed[start]
        if end - start > 1:
            later = [word for word in self.typed[start + 1 : end] if word[0].isalpha() and word != "I"]
            if later and later[-1][0].isupper():
                return UNCLEAR if self._is_shouted(start, end) else NAME_LIKE
            if later:
                return UNCLEAR if first[0].isupper() else PLAIN
        if not first[0].isupper():
            return PLAIN
        starts_sentence = start == 0 or _SENTENCE_END.search(self.gap(start))
        return UNCLEAR if starts_sentence or first == "I" or self._is_shouted(start, end) else NAME_LIKE

    def is_quoted(self, start: int, end: int) -> bool:
        return self.gap(start).endswith(('"', "“")) and self.gap(end).startswith(('"', "”"))

    def _is_shouted(self, start: int, end: int) -> bool:
        around = "".join(self.typed[max(0, start - 2) : start] + self.typed[end : end + 2])
        return len(around) > 2 and around.isupper()


class English(Language):
    code = "en"
    separator = " "
    has_capitals = True
    cues = Cues(
        nouns=(*_ITEM_NOUNS, *(f"{noun}s" for noun in _ITEM_NOUNS), *_OTHER_NOUNS),
        title_cues=_TITLE_CUES,
        wishes=("something", "anything", "with", "without", "like", "love", "want"),
    )

    def read(self, message: str, fold: Callable[[str], str] | None = None) -> Text:
        is_plain = message.isascii() and "&" not in message and "`" not in message
        if is_plain and MARK in message:
            is_plain = not _LONE_MARK.search(message)
        return EnglishText((_PLAIN_WORD if is_plain else _WORD).split(message), fold or fold_word)

    def fold(self, word: str) -> str:
        return fold_word(word)

    def fold_name(self, name: str) -> str:
        return " ".join(map(fold_word, _WORD.findall(name.replace(MARK, " "))))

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
