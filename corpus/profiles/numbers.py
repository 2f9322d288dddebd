"""Numbers as chat writes ages and weights: in digits or in Chinese numerals."""

import re
import unicodedata

NUMBER = r"[0-9]+(?:\.[0-9]+)?|[零一二两三四五六七八九十百]+"
_NUMBER = re.compile(NUMBER)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def as_number(text: str) -> float:
    """The number that `is_number` accepted. Spoken forms count: 一百二 is 120, and 九四 is 94."""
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
