"""Chinese: names are matched character by character, and a segmenter says where words end.

Quotes and neighbouring words such as 看过 and 这部 do the work of capitals. Latin words fold as in English.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from kg.languages.english import ENGLISH, fold_word
from kg.languages.language import MARK, NAME_LIKE, PLAIN, UNCLEAR, Cues, Forms, Language, Text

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


class ChineseText(Text):
    __slots__ = ()

    def adjoins(self, at: int) -> bool:
        return 0 < at < len(self.words) and not self.gap(at).strip()

    def holds_together(self, start: int, end: int) -> bool:
        if self.is_quoted(start, end):
            return True
        if self.gap(start).endswith("《") != self.gap(end).startswith("》"):
            return False  # a part of a longer title
        name = "".join(self.words[start:end])
        gaps = "".join(self.gap(at) for at in range(start + 1, end))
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

    def shape(self, start: int, end: int) -> int:
        if self.is_quoted(start, end):
            return NAME_LIKE
        is_cued = _CUE_BEFORE.search(self._before(start)) or _CUE_AFTER.match(self._after(end))
        is_listed = (
            not self.adjoins(start) and not self.adjoins(end) and "、" in self.gap(start) + self.gap(end)
        )
        return UNCLEAR if is_cued or is_listed else PLAIN

    def is_quoted(self, start: int, end: int) -> bool:
        opened = self.gap(start).rstrip().endswith(tuple('《〈“「『【"'))
        return opened and self.gap(end).lstrip(" 。！？!?").startswith(tuple('》〉”」』】"'))

    def neighbours(self, start: int, end: int) -> tuple[str, str]:
        before, after = _cut(self._before(start)), _cut(self._after(end))
        return before[-1] if before else "", after[0] if after else ""

    def dictionary_words(self) -> list[str]:
        return [word for word in _cut("".join(self.words)) if word != MARK] + [MARK] * self.words.count(MARK)

    def _before(self, start: int) -> str:
        first = start
        while start - first < CONTEXT and self.adjoins(first):
            first -= 1
        return "".join(self.words[first:start])

    def _after(self, end: int) -> str:
        stop = end
        while stop - end < CONTEXT and self.adjoins(stop):
            stop += 1
        return "".join(self.words[end:stop])


class Chinese(Language):
    code = "zh"
    separator = ""
    has_capitals = False
    cues = Cues(
        nouns=tuple(_NOUNS.split()),
        title_cues=("看过", "读过", "听过", "推荐", "喜欢", "知道"),
        wishes=("喜欢", "想要", "来点"),
    )

    def read(self, message: str, fold: Callable[[str], str] | None = None) -> Text:
        return ChineseText(_WORD.split(message), fold or _fold)

    def fold(self, word: str) -> str:
        return _fold(word)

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
