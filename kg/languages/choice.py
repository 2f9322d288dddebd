"""Chooses the rules for a text."""

import re
from collections.abc import Iterable

from kg.languages.chinese import CHINESE, HAN
from kg.languages.english import ENGLISH
from kg.languages.language import Language

LANGUAGES = {language.code: language for language in (ENGLISH, CHINESE)}

_HAN = re.compile(f"[{HAN}]")


def language_for(tag: str) -> Language:
    """By a tag such as `zh` or `zh-TW`. English rules serve every language that has none of its own."""
    return LANGUAGES.get(tag.lower().partition("-")[0], ENGLISH)


def detect_language(texts: Iterable[str]) -> Language:
    """Chinese if a tenth of the texts have Chinese characters: its rules read Latin names too."""
    has_han = [bool(_HAN.search(text)) for text in texts]
    return CHINESE if 10 * sum(has_han) > len(has_han) else ENGLISH
