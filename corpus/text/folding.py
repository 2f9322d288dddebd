"""Maps each character to its plain form. One character gives one, so offsets hold."""

import unicodedata
from functools import cache
from itertools import chain

import numpy as np
from opencc import OpenCC

INVISIBLE = 0
SPACE = ord(" ")

# Full-width forms, and the circled, raised and bold digits and letters that disguise phone numbers.
_STYLED = (range(0xFF01, 0xFF5F), range(0x2070, 0x208A), range(0x2460, 0x24EB), range(0x1D400, 0x1D800))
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
# Simplified text writes these too (乾隆, 瞭望), so a character table must leave them alone.
_IN_BOTH_SCRIPTS = "乾瞭"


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
        simplified = OpenCC("t2s").convert("\n".join(map(chr, han))).split("\n")
        table[han] = list(map(ord, simplified))
        table[ord("妳")] = ord("你")
    return table


def folded(text: str) -> str:
    """One short text in simplified script and half-width forms."""
    plain = fold_table(True)[list(map(ord, text))].tolist()
    return "".join(chr(code) for code in plain if code != INVISIBLE)
