"""What a turn says: its words, and which of its mentions the speaker turns down.

Dislikes are rare in recommendation dialogs and are usually followed by a similar item anyway, so a model
does not learn them from the next recommendation. They are found by English and Chinese cues within a clause.
"""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from train.turns import Turn

ITEM = "_item"
DISLIKED = "not:"

_HAN = "\u3400-\u9fff"
# A Chinese character counts as a word, so word pairs stand in for Chinese words and no dictionary is needed.
_WORD = re.compile(rf"[{_HAN}]|[^\W{_HAN}]+(?:'\w+)?")
_HAN_PAIR = re.compile(rf"(?=([{_HAN}])([{_HAN}]))")
_CONTRAST = r"\b(?:but|though|although|however|whereas|while|because|so(?= i\b)|instead(?! of))\b"
_CLAUSE_START = (
    r"(?:i|i'm|im|we|my|it|do|can|could|have|any|what|how|maybe|just|something|more|please"
    r"|not|no|nothing|lov\w+|liked?|enjoy\w*|prefer\w*|hated?)\b"
)
_CLAUSE_END = re.compile(rf"[.!?;\n。！？；，]+|但是|不过|{_CONTRAST}|(?:,|\band\b)(?= *{_CLAUSE_START})")
_NOT = r"(?:\bnot|n'?t|\bnever|\bno longer|\bcannot)"
_FILLER = (
    r"(?: (?:really|much|very|too|so|that|all|an?|the|even|ever|been|get|particularly|usually|big|biggest|huge"
    r"|super|just|pretty|kind of|kinda|bit|absolutely))*"
)
_PRAISE = (
    r"like|liked|love|loved|enjoy|enjoyed|care for|cared for|care much for|fan|into|keen|fond|crazy about|stand"
    r"|interested|in the mood|want(?! to)|good|great|my (?:thing|type|style|favou?rite|cup of tea|kind)|for me"
)
_HATES = (
    r"hate[ds]?|dislike[ds]?|detest(?:ed)?|loathed?|despised?|sucks|sucked"
    r"|(?:tired|sick) of|waste of time|let me down"
)
_IS = r"(?:was|is|were|are|it's|its|found \w+)"
_BAD = r"(?:terrible|awful|horrible|boring|dull|lame|bad|disappointing|overrated|garbage|rubbish|the worst)"
# 喜不喜欢 asks, and 不讨厌 is no dislike.
_CHINESE_DISLIKE = r"(?<![喜想爱好欢看])不(?:太|是很|怎么)?(?:喜欢|想看|爱看|好看)|(?<!不)(?:讨厌|难看)"
# These turn down what follows them, or what precedes them if nothing follows: "X? I hated it."
_REJECTS = re.compile(
    rf"{_NOT}{_FILLER} (?:{_PRAISE})\b|(?P<plain>\b(?:{_HATES}|{_IS}{_FILLER} {_BAD})\b)|{_CHINESE_DISLIKE}"
)
# These turn down only what follows them: "anything but horror".
_EXCLUDES = re.compile(
    r"\b(?:anything(?:_but| except| other than)|instead of|avoid|nothing (?:too|like|with)"
    r"|(?:no|not|except|other than)(?: more| too| for| an?)?(?= _entity))\b"
)
_NEGATED = re.compile(rf"{_NOT}{_FILLER} $")
_RHETORICAL = re.compile(r"\b(?:who|if|how|what's|whats|can't go|cant go)\b")
_REFERS_BACK = re.compile(r"\b(?:it|its|that|this|them|those)\b(?! when)")


class Reading(NamedTuple):
    words: list[str]
    """Words and word pairs. A word that is turned down starts with `DISLIKED`."""
    disliked: list[bool]
    """One for each of the turn's mentions."""
    rejects_last_item: bool
    """The turn turns down the item named last before it, as in "I didn't like that one"."""


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def terms_of(text: str) -> set[str]:
    """What a text is searched by: its words, and its pairs of Chinese characters as a `Reading` writes them."""
    return {*words_of(text), *map(" ".join, _HAN_PAIR.findall(text))}


# Training reads a turn for the vocabulary and again for its contexts; a chat reads it at every later turn.
@lru_cache(maxsize=2**17)
def read_turn(turn: Turn) -> Reading:
    text, places = _with_placeholders(turn)
    words: list[str] = []
    disliked = [False] * len(places)
    rejects_last_item = False
    ends = [0, *(match.end() for match in _CLAUSE_END.finditer(text)), len(text)]
    for start, end in pairwise(ends):
        rejected = _rejected_span(text, start, end, places)
        if rejected is None:
            words += _words_and_pairs(text[start:end])
            continue
        words += _words_and_pairs(text[start : rejected[0]])
        words += [DISLIKED + word for word in _words_and_pairs(text[rejected[0] : end])]
        first, last = (bisect_right(places, place - 1) for place in rejected)
        disliked[first:last] = [True] * (last - first)
        if first == last and _REFERS_BACK.search(text, start, end):
            if first:
                disliked[first - 1] = True
            else:
                rejects_last_item = True
    return Reading(words, disliked, rejects_last_item)


def _with_placeholders(turn: Turn) -> tuple[str, list[int]]:
    """Lower-case text and where each mention starts in it. Titles are hidden: "Love Actually" is no cue."""
    pieces, places, length, done = [], [], 0, 0
    for mention in turn.mentions:
        before = turn.text[done : mention.start].lower()
        name = (
            ITEM
            if mention.item_id
            else "_entity " + " ".join(words_of(turn.text[mention.start : mention.end]))
        )
        places.append(length + len(before))
        pieces += [before, name]
        length, done = places[-1] + len(name), mention.end
    text = "".join(pieces) + turn.text[done:].lower()
    return text.replace("’", "'").replace("anything but", "anything_but"), places


def _rejected_span(text: str, start: int, end: int, places: list[int]) -> tuple[int, int] | None:
    if cue := _REJECTS.search(text, start, end):
        if _RHETORICAL.search(text, start, cue.start()) or (
            cue["plain"] and _NEGATED.search(text, start, cue.start())
        ):
            return None
        named_after = bisect_right(places, cue.start()) < bisect_right(places, end - 1)
        return (cue.start() if named_after else start), end
    if cue := _EXCLUDES.search(text, start, end):
        return cue.start(), end
    return None


def _words_and_pairs(text: str) -> list[str]:
    words = [word for word in _WORD.findall(text) if word != "_entity"]
    return words + [f"{first} {second}" for first, second in pairwise(words)]
