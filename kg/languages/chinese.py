"""Chinese: names are matched character by character, and a segmenter says where words end.

Quotes and neighbouring words such as 看过 and 这部 do the work of capitals. Latin words fold as in English.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from kg.languages.english import ENGLISH, fold_word
from kg.languages.language import Cues, Forms, Language
from kg.languages.words import NAME_LIKE, PLAIN, UNCLEAR, Words

if TYPE_CHECKING:
    from opencc import OpenCC
    from rjieba import Jieba

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
# A name of up to so many characters may turn up by chance across two words; and across a comma, or as a phrase.
ONE_WORD, SHORT_NAME = 2, 4
# How many characters on each side the segmenter is shown.
CONTEXT = 6

_WORD = re.compile(rf"([{HAN}]|&#?\w+;|@?[^\W_{HAN}]+)")
_CLAUSE_END = re.compile(r"[，。！？；、,!?;\n]")
_BRACKET = re.compile("[《》【】]")
_CUE_BEFORE = re.compile(
    r"(?:[看读听玩][过了完]|推荐|看看|电影|影片|小说|作品|专辑|一[部本首]|[演拍写唱]的|[影片书歌部]名?叫)$"
)
_CUE_AFTER = re.compile(
    r"[这那][部本首张款道]|[这那]个(?:电影|影片|片)|的?(?:导演|主演|作者|编剧|票房|剧情)|好[看听吃玩]"
)
_SUBTITLE = re.compile(r"[：:]|——|(?<=\w{2})[-—之](?=\w{4})")
_NAME_DOT = re.compile(r"[·•・‧.]")
_SEQUEL = re.compile(r"(.+?)\s*([2-9])")
_NUMERALS = dict(zip("23456789", "二三四五六七八九", strict=True))
_NOUNS_AND_IDIOMS = ("n", "i", "l")  # the segmenter's tags; the dictionary lists many titles as such
_NOUNS = "片 片子 电影 影片 剧 小说 书 歌 音乐 菜 类 类型 题材 风格"
_GRAMMAR = frozenset("我你他她它们了吗吧呢是在不很这那")


@cache
def _segmenter() -> Jieba:
    """One of our own, so that words added to the shared one elsewhere don't change the links."""
    from rjieba import Jieba

    return Jieba()


@cache
def _simplifier() -> OpenCC:
    from opencc import OpenCC

    return OpenCC("t2s")


@lru_cache(maxsize=2**17)
def _fold(word: str) -> str:
    return fold_word(word if word.isascii() else _simplifier().convert(word))


def _cut(text: str) -> list[str]:
    return list(_segmenter().cut(text, hmm=False))


class ChineseWords(Words):
    """The segmenter is asked about one run at a time. Few runs are names, as few names are one character."""

    @staticmethod
    def is_blank(gap: str) -> bool:
        return not gap.strip()

    def hold_together(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return np.array(_each(self._holds_together, starts, ends), bool)

    def shapes(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return np.array(_each(self._shape, starts, ends), int)

    def are_quoted(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return np.array(_each(self._is_quoted, starts, ends), bool)

    def neighbours(self, starts: np.ndarray, ends: np.ndarray) -> tuple[list[str], list[str]]:
        before, after = map(self._before, starts.tolist()), map(self._after, ends.tolist())
        return ["".join(_cut(text)[-1:]) for text in before], ["".join(_cut(text)[:1]) for text in after]

    def count(self, counted: np.ndarray) -> Counter[str]:
        spaces = ["\n" if " " in gap else "" for gap in self.gaps]
        pairs = zip(self.gap_ids[counted].tolist(), self.ids[counted].tolist(), strict=True)
        pieces = "".join([spaces[gap] + self.folded[word] for gap, word in pairs]).split()
        return Counter(word for piece in pieces for word in _cut(piece))

    def _holds_together(self, start: int, end: int) -> bool:
        if self._is_quoted(start, end):
            return True
        if self._gap(start).endswith("《") != self._gap(end).startswith("》"):
            return False  # a part of a longer title
        name = "".join(self._words[start:end])
        gaps = "".join(map(self._gap, range(start + 1, end)))
        if _BRACKET.search(gaps):
            return False
        if len(name) > SHORT_NAME or name.isascii():
            return True
        if _CLAUSE_END.search(gaps):
            return False
        if len(name) > ONE_WORD:
            return True
        before = self._before(start)
        word_ends = {0, *accumulate(map(len, _cut(before + name + self._after(end))))}
        return {len(before), len(before) + len(name)} <= word_ends

    def _shape(self, start: int, end: int) -> int:
        if self._is_quoted(start, end):
            return NAME_LIKE
        is_cued = _CUE_BEFORE.search(self._before(start)) or _CUE_AFTER.match(self._after(end))
        is_listed = (
            not self.adjoins[start] and not self.adjoins[end] and "、" in self._gap(start) + self._gap(end)
        )
        return UNCLEAR if is_cued or is_listed else PLAIN

    def _is_quoted(self, start: int, end: int) -> bool:
        opened = self._gap(start).rstrip().endswith(tuple('《〈“「『【"'))
        return opened and self._gap(end).lstrip(" 。！？!?").startswith(tuple('》〉”」』】"'))

    def _before(self, start: int) -> str:
        first = start
        while start - first < CONTEXT and self.adjoins[first]:
            first -= 1
        return "".join(self._words[first:start])

    def _after(self, end: int) -> str:
        stop = end
        while stop - end < CONTEXT and self.adjoins[stop]:
            stop += 1
        return "".join(self._words[end:stop])

    def _gap(self, before: int) -> str:
        return self.gaps[self.gap_ids[before]]

    @cached_property
    def _words(self) -> np.ndarray:
        return np.array(self.folded, object)[self.ids]


def _each[Answer](ask: Callable[[int, int], Answer], starts: np.ndarray, ends: np.ndarray) -> list[Answer]:
    return list(map(ask, starts.tolist(), ends.tolist(), strict=True))


class Chinese(Language):
    code = "zh"
    separator = ""
    has_capitals = False
    cues = Cues(
        nouns=tuple(_NOUNS.split()),
        title_cues=("看过", "读过", "听过", "推荐", "喜欢", "知道"),
        wishes=("喜欢", "想要", "来点"),
    )
    word = _WORD
    words_type = ChineseWords
    fold = staticmethod(_fold)

    def tokenize(self, text: str) -> list[str]:
        words = _cut(re.sub(r"@[A-Za-z0-9]+", " ", text))
        return [word for word in words if any(map(str.isalnum, word))]

    def everyday_words(self) -> frozenset[str]:
        return ENGLISH.everyday_words()

    def is_everyday(self, words: str) -> bool:
        """A short word of the dictionary that is no proper name, or a short phrase with a word of grammar."""
        name = words.replace(" ", "")
        if name.isascii():
            return name.isdecimal() or ENGLISH.is_everyday(words)
        if len(name) > SHORT_NAME:
            return False
        if len(name) == 1 or not _GRAMMAR.isdisjoint(name):
            return True
        if not _segmenter().has_word(name):
            return False
        part_of_speech = _segmenter().tag(name, hmm=False)[0][1]
        return not part_of_speech.startswith("nr" if len(name) <= ONE_WORD else _NOUNS_AND_IDIOMS)

    def title_forms(self, title: str) -> Forms:
        """Whole, as its subtitle, and as a numbered sequel. Without a number, the first part names the series."""
        if title.isascii():
            yield from ENGLISH.title_forms(title)
            return
        yield self.fold_name(title), 1.0
        head, *subtitles = _SUBTITLE.split(title)
        if subtitles:
            yield self.fold_name(subtitles[-1]), 0.3
        if sequel := _SEQUEL.fullmatch(head):
            series, numeral = sequel[1], _NUMERALS[sequel[2]]
            yield self.fold_name(head), 0.6
            yield self.fold_name(series + numeral), 0.5
            yield self.fold_name(f"{series}第{numeral}部"), 0.5

    def person_forms(self, name: str) -> Forms:
        """Whole, and for a foreign name without the middle names or as the surname alone."""
        yield self.fold_name(name), 1.0
        parts = list(filter(None, map(self.fold_name, _NAME_DOT.split(name))))
        if len(parts) > 2:
            yield f"{parts[0]} {parts[-1]}", 0.5
        if len(parts) > 1 and not self.is_everyday(parts[-1]):
            yield parts[-1], 0.2

    def first_and_last(self, words: str) -> list[str]:
        return []

    def looks_like_person(self, name: str) -> bool:
        if name.isascii():
            return ENGLISH.looks_like_person(name)
        tags = [tag for _, tag in _segmenter().tag(name)]
        return bool(_NAME_DOT.search(name)) or (len(name) < SHORT_NAME and tags[0].startswith("nr"))


CHINESE = Chinese()
