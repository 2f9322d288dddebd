"""Finds numbers that are said in words. They are written in digits, and then judged as any other number is."""

import re
from collections.abc import Iterator
from itertools import pairwise

from corpus.text.numbers import NUMBERS
from corpus.text.passwords import SECRETS
from corpus.text.removals import Removal, Span

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_HAN = "零〇 一幺壹 二贰貳 三叁參 四肆 五伍 六陆陸 七柒 八捌 九玖"
_HAN_DIGITS = {
    character: str(value) for value, spellings in enumerate(_HAN.split()) for character in spellings
}
_DIGITS = {word: str(value) for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
_DIGITS |= {word: f"{value}0" for value, word in enumerate(_TENS.split(), 2)}
_DIGITS |= {"oh": "0", "o": "0", "hundred": "00"}
_OPEN_ZEROS = dict.fromkeys(_TENS.split(), 1) | {"hundred": 2}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_NUMBER_WORD = "|".join([*_DIGITS, *_REPEATS])
_HAN_DIGIT = f"[{''.join(_HAN_DIGITS)}]"
_SAID = re.compile(rf"(?<![a-z'])(?:{_NUMBER_WORD})(?![a-z'])|{_HAN_DIGIT}", re.IGNORECASE)
_FEWEST_SAID, _SHORTEST_PHONE = 3, 7
_PERSONAL_IF_NAMED = "4829135"


def _in_digits(said: str) -> str:
    """`four fifteen, double five` gives `415 55`."""
    digits, times, last = "", 1, ""
    for piece in re.findall(r"[a-z]+|\d+|[^ ]", said.lower()):
        if piece in _REPEATS:
            times = _REPEATS[piece]
        elif piece in _DIGITS:
            # `fifty five` and `two hundred fifty` fill the zeros of the word before.
            fills = len(_DIGITS[piece]) == _OPEN_ZEROS.get(last) and _DIGITS[piece][0] != "0"
            digits = digits[: -len(_DIGITS[piece]) if fills else None] + _DIGITS[piece] * times
            times = 1
        elif piece.isdecimal():
            digits += " " * last.isdecimal() + piece
        elif piece != "-":
            digits += _HAN_DIGITS.get(piece, " ")
        last = last if piece == "-" else piece
    return digits


def _kind_in_digits(before: str, digits: str, after: str) -> str | None:
    text = f"{before}{digits}{after}\n"
    spans = (span for rule in (*SECRETS, *NUMBERS) for span in rule.find(text))
    return next(
        (kind for kind, start, end in spans if start < len(before + digits) and end > len(before)), None
    )


def _said_number(match: re.Match[str]) -> Iterator[Span]:
    words = [word.lower() for word in _SAID.findall(match[0])]
    if len(words) < _FEWEST_SAID:
        return
    text, digits = match.string, _in_digits(match[0])
    before = text[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
    kind = _kind_in_digits(before, digits, text[match.end() : match.end() + 10].partition("\n")[0])
    steps = [abs(int(a) - int(b)) for a, b in pairwise(digits.replace(" ", "").removesuffix("10"))]
    if steps.count(1) >= 0.7 * len(steps) or not any(steps):
        kind = kind if _kind_in_digits(before, _PERSONAL_IF_NAMED, "") else None  # else counting, or a song
    elif not kind and len(steps) + 1 == _SHORTEST_PHONE and len(words) > 4 and len(set(digits)) > 2:
        kind = "phone"  # nobody reads out an amount digit by digit
    if kind:
        yield "phone" if kind == "user_id" and words[0].isascii() else kind, *match.span()


_PIECE = rf"(?:{_SAID.pattern}|(?<![@\d])\d{{1,4}}(?!\d))"
SAID_NUMBER = Removal(
    "phone",
    rf"(?:(?:^|[^a-z])(?:{_NUMBER_WORD})|{_HAN_DIGIT})"
    rf"(?:(?:[ ,.\d-]|dash )*(?:{_NUMBER_WORD}|{_HAN_DIGIT})){{{_FEWEST_SAID - 1}}}",
    rf"{_PIECE}(?:[ ,.-]{{0,3}}(?:dash )?{_PIECE}){{2,40}}",
    _said_number,
)
