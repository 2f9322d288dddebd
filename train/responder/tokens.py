"""Cuts turns into words, sentence marks and item placeholders, and joins a reply's words into text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from corpus.text.personal import DOMAINS, PLACEHOLDERS
from kg.linking.marks import MARK_PATTERN
from train.turns import Role, Turn

NEW_ITEM, NAMED_ITEM = "<item>", "<named>"
SENTENCE_MARKS = (".", "!", "?")
MARKS = (*SENTENCE_MARKS, ",")

_SKIPPED = rf"https?://\S+|www\.\S+|\S+@\w+\.\w+|{MARK_PATTERN}|[:;]-?[DPp]\b"
_REDACTED = frozenset(PLACEHOLDERS.values())
_REDACTION = "|".join(map(re.escape, PLACEHOLDERS.values()))
_TOKEN = re.compile(rf"(?<!\S)(?:{_SKIPPED})|({_REDACTION}|\d+(?:[.:/]\d+)+|\w+(?:['-]\w+)*|[.!?,&\n])")
_QUESTION = re.compile(
    r"(what|which|who|how|any|anything)\b|(have|do|did|are|can|could|would) (you|u)\b|(is|was) (it|that|there)\b",
    re.IGNORECASE,
)

_EVERYDAY_NUMBER = re.compile(
    r"""(19|20)\d\d('?s)? | \d0'?s     # a year or a decade
    | \d{1,4}[.:]\d\d | \d\d?/10      # a price, a time or a rating""",
    re.VERBOSE,
)
_DOMAIN_ENDING = re.compile(rf"(\.|\bdot) ({DOMAINS}) ")
LEAST_DETAIL_DIGITS = 4


class TokenizedTurn(NamedTuple):
    """`items` has the id behind each placeholder, new or named, in order."""

    role: Role
    words: list[str]
    items: list[str]


def split_words(text: str) -> list[str]:
    """Words as typed, marks and line breaks. Addresses, emoticons, quotes and brackets are left out."""
    return [token for token in _TOKEN.findall(text.replace("’", "'")) if token]


def tokenize(turns: Iterable[Turn]) -> list[TokenizedTurn]:
    """An item is NEW_ITEM the first time a dialog names it, by `@id` or by title, and NAMED_ITEM after."""
    named: set[str] = set()
    tokenized = []
    for turn in turns:
        words: list[str] = []
        items, read = [], 0
        for mention in turn.mentions:
            if mention.item_id is not None and mention.start >= read:
                words += split_words(turn.text[read : mention.start])
                words.append(NAMED_ITEM if mention.item_id in named else NEW_ITEM)
                named.add(mention.item_id)
                items.append(mention.item_id)
                read = mention.end
        words += split_words(turn.text[read:])
        tokenized.append(TokenizedTurn(turn.role, list(_without_redactions(_punctuated(words))), items))
    return tokenized


def _punctuated(words: list[str]) -> Iterator[str]:
    """End each message with a mark, since a turn joins several, and keep one mark of a run such as '?!!'."""
    sentence: list[str] = []
    for word in [*words, "\n"]:
        if word == "\n" or word in SENTENCE_MARKS:
            if sentence:
                yield from sentence[:-1] if sentence[-1] == "," else sentence
                yield word if word != "\n" else "?" if _QUESTION.match(" ".join(sentence[:2])) else "."
            sentence = []
        elif word != "," or (sentence and sentence[-1] != ","):
            sentence.append(word)


def _without_redactions(words: Iterable[str]) -> Iterator[str]:
    """Leave out a sentence such as "Your number is [phone].", which the bot could only parrot.

    One that names an item stays, less its placeholder.
    """
    sentence: list[str] = []
    for word in words:
        sentence.append(word)
        if word in SENTENCE_MARKS:
            if _REDACTED.isdisjoint(sentence) or {NEW_ITEM, NAMED_ITEM} & set(sentence):
                yield from (word for word in sentence if word not in _REDACTED)
            sentence = []


def holds_cut_up_detail(words: Sequence[str]) -> bool:
    """Whether the words hold a piece of a phone, card or account number, or of an address.

    A model that was trained on uncleaned dialogs knows these in the pieces that `split_words` cut them into.
    """
    unmarked = (word for word in words if word not in MARKS)
    for _, run in groupby(unmarked, lambda word: any(map(str.isdigit, word))):
        numbers = list(run)
        digits = sum(map(str.isdigit, "".join(numbers)))
        if digits >= LEAST_DETAIL_DIGITS and not all(map(_EVERYDAY_NUMBER.fullmatch, numbers)):
            return True
    return bool(_DOMAIN_ENDING.search(" ".join([*words, ""]).lower()))


def join_words(words: Sequence[str], titles: Iterable[str]) -> str:
    """The text of a reply, with sentences capitalised and the next of `titles` for each NEW_ITEM."""
    titles = iter(titles)
    text = ""
    for before, word in zip([".", *words], words, strict=False):
        if word == NEW_ITEM:
            text += (", " if before == NEW_ITEM else " ") + next(titles)
        elif word in MARKS:
            text += word
        else:
            text += " " + (word[0].upper() + word[1:] if before in SENTENCE_MARKS else word)
    return text.strip()
