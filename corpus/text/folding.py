"""Maps each character to its plain form. One character gives one, so offsets hold."""

import re
import unicodedata
from functools import cache
from itertools import chain

import numpy as np
import rjieba
from opencc import OpenCC

INVISIBLE = 0
SPACE = ord(" ")

# Full-width forms, and circled and bold letters and digits.
_STYLED = (range(0xFF01, 0xFF5F), range(0x24B6, 0x24EA), range(0x1D400, 0x1D800))
# Raised and circled digits mean something else in 10² and ①10元, but a long run of them disguises a number.
_ORNATE_DIGIT = "²³¹⁰⁴-⁹₀-₉①-⑨⓪"
_DISGUISED_NUMBER = re.compile(rf"[\d{_ORNATE_DIGIT}]{{7,}}")
_SPACES = (range(9, 14), range(0x2000, 0x200B), (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000))
_INVISIBLE = (
    range(0x20),
    range(0x7F, 0xA0),
    range(0x200B, 0x2010),
    range(0x202A, 0x202F),
    range(0x2060, 0x2070),
    range(0xD800, 0xF900),  # lone surrogates, and the private-use emoji of old phones
    range(0xFE00, 0xFE10),
    (0xAD, 0x20E3, 0xFEFF, 0xFFFC, 0xFFFD),
)
_HAN = range(0x3400, 0xA000)
# Both scripts write these, and only the word tells whether they change: 乾淨 and 著急 do, 乾隆 and 著名 don't.
_IN_BOTH_SCRIPTS = "乾著瞭藉覆徵甚彷"
_NEEDS_ITS_WORD = re.compile(f"[{_IN_BOTH_SCRIPTS}畫]")
_NEEDS_CONTEXT = re.compile(f"[{_IN_BOTH_SCRIPTS}畫{_ORNATE_DIGIT}]")


@cache
def fold_table(simplify: bool) -> np.ndarray:
    """Code point to folded code point. Every kind of white space gives SPACE."""
    table = np.arange(0x110000, dtype=np.uint32)
    for code in chain(*_STYLED):
        plain = unicodedata.normalize("NFKC", chr(code))
        if len(plain) == 1 and plain.isascii():
            table[code] = ord(plain)
    table[list(chain(*_INVISIBLE))] = INVISIBLE
    table[list(chain(*_SPACES))] = SPACE
    table[ord("〜")] = ord("~")
    if simplify:
        han = [code for code in _HAN if chr(code) not in _IN_BOTH_SCRIPTS]
        simplified = _opencc("t2s").convert("\n".join(map(chr, han))).split("\n")
        table[han] = list(map(ord, simplified))
        table[ord("妳")] = ord("你")
    return table


def folded(text: str) -> str:
    """One short text in simplified script and half-width forms."""
    plain = fold_table(True)[list(map(ord, in_context(text, True)))].tolist()
    return "".join(chr(code) for code in plain if code != INVISIBLE)


def in_context(text: str, simplify: bool) -> str:
    """Fold the characters that `fold_table` can't, because their neighbours decide. The length stays."""
    if not _NEEDS_CONTEXT.search(text):
        return text
    text = _DISGUISED_NUMBER.sub(lambda number: unicodedata.normalize("NFKC", number[0]), text)
    if not simplify or not _NEEDS_ITS_WORD.search(text):
        return text
    # OpenCC sees the Chinese characters alone, since a segmenter may have put spaces inside a word.
    resolved = iter(_resolve_by_word("".join(re.findall("[㐀-鿿]", text))))
    return re.sub("[㐀-鿿]", lambda _: next(resolved), text)


def _resolve_by_word(han: str) -> str:
    """OpenCC's word lists are for traditional text, so in any other a change must also make a known word."""
    traditional = _opencc("s2t").convert(han)
    simplified = _opencc("tw2s").convert(traditional)
    if len(simplified) != len(han):
        return han
    was_traditional = any(fold_table(True)[ord(character)] != ord(character) for character in han)
    word_lengths = [len(word) for word in rjieba.cut(simplified, False) for _ in word]
    resolved = list(han)
    for found in _NEEDS_ITS_WORD.finditer(han):
        particle = found[0] == "著" and traditional == han
        if was_traditional or particle or word_lengths[found.start()] > 1:
            resolved[found.start()] = simplified[found.start()]
    return "".join(resolved)


@cache
def _opencc(conversion: str) -> OpenCC:
    return OpenCC(conversion)
