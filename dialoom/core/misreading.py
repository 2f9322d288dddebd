"""Tells text that decoded without error, but in another encoding than it was saved in."""

import re
from collections.abc import Sequence
from contextlib import suppress

_CHINESE = re.compile("[\u3400-\u9fff]")
# An accented letter inside a Latin word, as in José, is what it seems.
_OUT_OF_PLACE = re.compile("[\u0250-\u07ff]|(?<![A-Za-z])[\xa1-\u024f](?![A-Za-z])")
_NOT_ASCII = re.compile("[^\0-\x7f]")
_WESTERN_RUN = "(?:[\u2018\u2019“”„…–—«»\xa0]|[¡¿][ÁÉÍÓÚ]|[ß-ÿ]{1,2}(?![ß-ÿ]))++(?![^\0-\x7f])"
# These two decode almost any bytes. What is seldom written in them is what other encodings' bytes turn into.
_SELDOM_WRITTEN = {
    "cp1252": re.compile(
        f"(?<![^\0-\x7f])(?!{_WESTERN_RUN})[^\0-\x7f]{{2,}}|(?<=[A-Za-z])[ŠŽŒ\xa1-\xb3\xb8-\xde](?=[a-z])"
    ),
    "gb18030": re.compile("[\u0370-\u04ff\u3040-\u312f\ue000-\uf8ff]+"),
}


def garbled_line(sample: bytes, encoding: str) -> int | None:
    """Where the garbling starts, if a third of what is not ASCII in `sample` is out of place in `encoding`."""
    if encoding not in _SELDOM_WRITTEN:
        return None
    text = sample.decode(encoding, "replace")
    odd = list(_SELDOM_WRITTEN[encoding].finditer(text))
    if odd and 3 * sum(len(found[0]) for found in odd) >= len(_NOT_ASCII.findall(text)):
        return text.count("\n", 0, odd[0].start()) + 1
    return None


def misreading(texts: Sequence[str]) -> str | None:
    """For texts from one file that should be Chinese: what to tell the user if they seem misread.

    A few hundred common characters, saved as GBK, are also valid UTF-8: 女 reads as Ů, and 猫 as è.
    """
    if not any(map(_CHINESE.search, texts)):
        for text in filter(_OUT_OF_PLACE.search, texts):
            with suppress(UnicodeError):
                return f"'{text}' may be {text.encode().decode('gb2312')} in a file saved as GBK. Save it as UTF-8."
    return None
