"""A few hundred common Chinese characters, saved as GBK, are also valid UTF-8: 女 reads as Ů, and 猫 as è."""

import re
from collections.abc import Sequence
from contextlib import suppress

_CHINESE = re.compile("[\u3400-\u9fff]")
# An accented letter inside a Latin word, as in José, is what it seems.
_OUT_OF_PLACE = re.compile("[\u0250-\u07ff]|(?<![A-Za-z])[\xa1-\u024f](?![A-Za-z])")


def misreading(texts: Sequence[str]) -> str | None:
    """For texts from one file that should be Chinese: what to tell the user if they seem misread."""
    if not any(map(_CHINESE.search, texts)):
        for text in filter(_OUT_OF_PLACE.search, texts):
            with suppress(UnicodeError):
                return f"'{text}' may be {text.encode().decode('gb2312')} in a file saved as GBK. Save it as UTF-8."
    return None
