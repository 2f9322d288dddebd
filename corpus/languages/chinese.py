"""Mandarin, folded to simplified script. Its cue words are in chinese.yaml."""

import re
import unicodedata
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from opencc import OpenCC

from corpus.languages.language import Cues, Language

_HAN = re.compile("[㐀-鿿]")
# Both scripts write these, and only the word tells whether they change: 乾淨 and 著急 do, 乾隆 and 著名 don't.
_IN_BOTH_SCRIPTS = "乾著瞭藉覆徵甚彷"
_BY_WORD = f"{_IN_BOTH_SCRIPTS}畫"
_NEEDS_ITS_WORD = re.compile(f"[{_BY_WORD}]")
_opencc = cache(OpenCC)


@cache
def _rjieba() -> Any:
    import rjieba  # loads its dictionary, which English text never needs

    return rjieba


@cache
def segmenter(name: str) -> Callable[[str], list[str]]:
    if name == "rjieba":
        return _rjieba().cut
    with warnings.catch_warnings(action="ignore"):
        import jieba

    # Loaded by hand, because jieba's own way keeps a cache file that all users of the machine share.
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer.lcut


def dictionary_words(text: str) -> list[str]:
    return _rjieba().cut(text, False)


def tagged_words(text: str) -> list[tuple[str, str]]:
    return _rjieba().tag(text)


@cache
def standard_characters() -> dict[int, int]:
    han = [chr(code) for code in range(0x3400, 0xA000) if chr(code) not in _IN_BOTH_SCRIPTS]
    simplified = _opencc("t2s").convert("\n".join(han)).split("\n")
    return {
        ord(old): ord(new) for old, new in [*zip(han, simplified, strict=True), ("妳", "你")] if old != new
    }


def fold_by_word(text: str) -> str:
    if not _NEEDS_ITS_WORD.search(text):
        return text
    # OpenCC sees the Chinese characters alone, since a segmenter may have put spaces inside a word.
    resolved = iter(_resolved("".join(_HAN.findall(text))))
    return _HAN.sub(lambda _: next(resolved), text)


def _resolved(han: str) -> str:
    """OpenCC's word lists are for traditional text, so in any other a change must also make a known word."""
    traditional = _opencc("s2t").convert(han)
    simplified = _opencc("tw2s").convert(traditional)
    if len(simplified) != len(han):
        return han
    was_traditional = han.translate(standard_characters()) != han
    word_lengths = [len(word) for word in dictionary_words(simplified) for _ in word]
    resolved = list(han)
    for found in _NEEDS_ITS_WORD.finditer(han):
        particle = found[0] == "著" and traditional == han
        if was_traditional or particle or word_lengths[found.start()] > 1:
            resolved[found.start()] = simplified[found.start()]
    return "".join(resolved)


def as_number(text: str) -> float:
    """Spoken forms count: 一百二 is 120, and 九四 is 94."""
    if text.isascii():
        return float(text)
    total, digits, scale = 0.0, 0.0, 1.0
    for character in text:
        number = unicodedata.numeric(character.replace("两", "二"))
        if number >= 10:
            total, digits, scale = total + (digits or 1) * number, 0, number / 10
        else:
            digits, scale = digits * 10 + number, scale if number else 1
    return total + digits * scale


@cache
def word_list(name: str) -> list[str]:
    lines = Path(__file__).with_name(f"chinese_{name}.txt").read_text("utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


CUES = Cues(Path(__file__).with_suffix(".yaml"))
LANGUAGE = Language(
    CUES,
    segmenter,
    dictionary_words,
    tagged_words,
    standard_characters,
    _BY_WORD,
    fold_by_word,
    as_number,
    word_list,
)
