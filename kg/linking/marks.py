"""Finds `@id` marks, and tells them from e-mail addresses, prices, times and longer ids."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from kg.languages.language import MARK

# Anything written like a mark, whether or not it names an item. For those who drop marks from text.
MARK_PATTERN = r"@[A-Za-z0-9]+(?:[-_.:/][A-Za-z0-9]+)*"
# No price, time or quantity has so many digits.
LONG_NUMBER = 5

_CJK = "\u2e80-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_CJK}]"  # of a script that parts its words with spaces
_RUN_ON_WORD = r"(?:is|was|and|or|but|too|has|with|that|which)\b"
_LONGER_ID = rf"(?!{_RUN_ON_WORD}){_LETTER}|[-:/]{_LETTER}|\.\d|,\d{{2}}"
_DOMAIN = re.compile(r"\.[A-Za-z]{2}")
_KNOWN_DOMAIN = r"\.(?:com|net|org|edu|gov|cn|[a-z]{2,}\.[a-z]{2,})\b"
_GOES_ON = re.compile(f"{_LONGER_ID}|{_KNOWN_DOMAIN}")
_TIME = r"[ap]\.?m\b|o['’]?clock|noon\b|点|时|：\d"
_PRICE = r"[$€£¥%](?!\s?\d)|(?:dollars?|bucks|euros?|pounds|cents|usd|eur|gbp|rmb|per|apiece)\b|元|块"
_EACH = r"each\b(?!\s\w)"
_UNIT = re.compile(rf" ?(?:{_TIME}|{_PRICE}|{_EACH})", re.IGNORECASE)
_WORD_BEFORE = re.compile(rf"(?<={_LETTER})")
_NUMBER_MARK = re.compile(r"@(\d+)")


class Mark(NamedTuple):
    start: int
    end: int
    item_id: str


# The number of a text among others, and a mark in it.
type NumberedMark = tuple[int, int, int, str]


class MarkFinder:
    def __init__(self, item_ids: Collection[str]) -> None:
        """`item_ids` is kept and searched, so it should be a set or a mapping."""
        self.item_ids = item_ids
        self._lengths = sorted(set(map(len, self.item_ids)), reverse=True)

    def find(self, text: str) -> list[Mark]:
        """Each `@` before a whole catalogue id. Of the ids `1` and `1-2`, the longer is meant."""
        return [Mark(start, end, item_id) for _, start, end, item_id in self.find_all([text])]

    def find_all(self, texts: Iterable[str]) -> list[NumberedMark]:
        marks = []
        for number, text in enumerate(texts):
            end = -1
            start = text.find(MARK)
            while start >= 0:
                item_id = self._longest_id(text, start + 1)
                if item_id and _is_mark(text, start, item_id, follows_mark=start == end):
                    end = start + 1 + len(item_id)
                    marks.append((number, start, end, item_id))
                start = text.find(MARK, max(start + 1, end))
        return marks

    def count_unknown(self, text: str) -> int:
        """How many marks such as `@123` name no item. Many mean that the catalogue is not the dialogs' own."""
        numbers = (
            mark for mark in _NUMBER_MARK.finditer(text) if not self._longest_id(text, mark.start(1), mark[1])
        )
        return sum(_is_mark(text, mark.start(), mark[1], follows_mark=False) for mark in numbers)

    def _longest_id(self, text: str, start: int, at_least: str = "") -> str | None:
        for length in self._lengths:
            written = text[start : start + length]
            if written in self.item_ids and len(written) >= len(at_least):
                return written
        return None


def _is_mark(text: str, start: int, item_id: str, follows_mark: bool) -> bool:
    end = start + 1 + len(item_id)
    if _GOES_ON.match(text, end):
        return False
    if start and text[start - 1].isalnum() and _DOMAIN.match(text, end):
        return False
    if item_id.isdecimal() and len(item_id) >= LONG_NUMBER:
        return True  # even in `try@12345`
    if _WORD_BEFORE.match(text, start) and not follows_mark:
        return False
    return not (item_id.isdecimal() and _UNIT.match(text, end))
