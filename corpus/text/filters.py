"""Finds cleaned texts that a chatbot should not learn from."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.languages.chinese import CUES, LANGUAGE
from corpus.text.folding import folded
from corpus.text.removals import loosely

# Slots that a bot failed to fill, words that a filter has masked, and texts that a spreadsheet took for formulas.
_UNFILLED = (
    r"\{\{?[a-z_][a-z0-9_:.+-]*\}|\[(?:cq)?name\]|\[cq:|\$\(content|<unk>|\*\*\*|%s(?:$|[^a-z])"
    r"|^#(?:name\?|n/a|(?:value|ref|num|div/0)!)$"
)


def holding_any(texts: pa.Array, words: Sequence[str]) -> np.ndarray:
    literals = (re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", word) for word in words)
    return _matching(texts, "|".join(literals)) if words else np.zeros(len(texts), bool)


def unfilled_template(texts: pa.Array) -> np.ndarray:
    return _matching(texts, _UNFILLED)


def service_message(texts: pa.Array) -> np.ndarray:
    """What service bots and the site itself say in place of an answer."""
    return _matching(texts, CUES.service_message.pattern)


def wordless(texts: pa.Array) -> np.ndarray:
    """Nothing but punctuation, such as `=。=`. An emoji says something, and counts as a word."""
    return ~_matching(texts, CUES.letter.pattern + r"|[0-9a-z\x{2600}-\x{27bf}\x{1f300}-\x{1faff}]")


def chinese(texts: pa.Array) -> np.ndarray:
    return _matching(texts, CUES.letter.pattern)


def _matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern, ignore_case=True).to_numpy(zero_copy_only=False)


def is_obscene(text: str) -> bool:
    """For one Chinese or English text, as typed or as a tokenizer has spaced it."""
    return _holds_obscene_word(re.sub(r"(?<=[^ -~]) +| +(?=[^ -~])", "", folded(text)))


def obscene(texts: pa.Array) -> np.ndarray:
    """For many cleaned texts. Arrow, which has no look-arounds, picks the few that are worth segmenting."""
    flags = _matching(texts, loosely_obscene())
    flags[flags] = [_holds_obscene_word(text) for text in texts.filter(flags).to_pylist()]
    return flags


def loosely_obscene() -> str:
    return loosely(_alternatives(""))


def _holds_obscene_word(text: str) -> bool:
    text = text.lower()  # the patterns are several times slower if they ignore case
    found = _terms().search(text)
    if found and _terms("!").search(text, found.start()):
        return True
    words = list(pairwise(accumulate(map(len, LANGUAGE.dictionary_words(text)), initial=0))) if found else []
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
    # Python tries every term at every place, unless one look at the character there rules them all out.
    letters = "".join(sorted(set(filter(str.isalnum, loosely(_alternatives(prefix))))))
    return re.compile(f"(?=[{letters}])(?:{_alternatives(prefix)})")


def _alternatives(prefix: str) -> str:
    lines = files("corpus.text").joinpath("obscene.txt").read_text("utf-8").splitlines()
    return "|".join(
        line.removeprefix("!") for line in lines if line and line[0] != "#" and line.startswith(prefix)
    )
