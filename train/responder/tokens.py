"""Cuts turns into words, sentence marks and item placeholders, and joins a reply's words into text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from train.turns import Role, Turn

NEW_ITEM, NAMED_ITEM = "<item>", "<named>"
SENTENCE_MARKS = (".", "!", "?")
MARKS = (*SENTENCE_MARKS, ",")

_SKIPPED = r"https?://\S+|www\.\S+|\S+@\w+\.\w+|@\w+|[:;]-?[DPp]\b"
_TOKEN = re.compile(rf"(?<!\S)(?:{_SKIPPED})|(\d+(?:[.:/]\d+)+|\w+(?:['-]\w+)*|[.!?,&\n])")
_QUESTION = re.compile(
    r"(what|which|who|how|any|anything)\b|(have|do|did|are|can|could|would) (you|u)\b|(is|was) (it|that|there)\b",
    re.IGNORECASE,
)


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
        tokenized.append(TokenizedTurn(turn.role, list(_punctuated(words)), items))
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
