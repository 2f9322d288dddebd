"""Finds curses and sexual terms, as words and not as runs of characters."""

import re
from functools import cache
from importlib.resources import files
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import rjieba

from corpus.text.folding import folded


def is_obscene(text: str) -> bool:
    """For one Chinese or English text, as typed or as a tokenizer has spaced it."""
    return _holds_obscene_word(re.sub(r"(?<=[^ -~]) +| +(?=[^ -~])", "", folded(text)))


def obscene(texts: pa.Array) -> np.ndarray:
    """For many cleaned texts. Arrow, which has no look-arounds, picks the few that are worth segmenting."""
    loose = re.sub(r"\(\?<?[=!][^()]*\)", "", _terms().pattern)
    flags = pc.match_substring_regex(texts, loose, ignore_case=True).to_numpy(zero_copy_only=False)
    flags[flags] = [_holds_obscene_word(text) for text in texts.filter(flags).to_pylist()]
    return flags


def _holds_obscene_word(text: str) -> bool:
    if _terms("!").search(text):
        return True
    found = _terms().search(text)
    words = list(pairwise(accumulate(map(len, rjieba.cut(text, False)), initial=0))) if found else []
    while found:
        if found[0].isascii() or not any(_cuts_through(word, found.span()) for word in words):
            return True
        found = _terms().search(text, found.start() + 1)
    return False


def _cuts_through(word: tuple[int, int], term: tuple[int, int]) -> bool:
    """Whether the word takes a part of the term elsewhere, or hides all of it as an idiom does.

    A word that only adds to one end of the term, as 色情片 does, is as obscene as the term.
    """
    return word[0] < term[0] < word[1] != term[1] or term[0] != word[0] < term[1] < word[1]


@cache
def _terms(prefix: str = "") -> re.Pattern[str]:
    lines = files("corpus.text").joinpath("obscene.txt").read_text("utf-8").splitlines()
    wanted = [line.removeprefix("!") for line in lines if line and line[0] != "#" and line.startswith(prefix)]
    return re.compile("|".join(wanted), re.IGNORECASE)
