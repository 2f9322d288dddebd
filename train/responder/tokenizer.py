"""Cuts turns into words, sentence marks and item placeholders, and joins a reply's words into text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from corpus.text.emails import DOMAINS
from corpus.text.personal import PLACEHOLDERS
from kg.languages.chinese import CHINESE, HAN
from kg.linking.marks import MARK_PATTERN
from train.turns import Role, Turn
from train.vocabulary import UNKNOWN_TOKEN, Vocabulary, most_frequent

NEW_ITEM, NAMED_ITEM = "<item>", "<named>"
SPECIAL = ("<rare>", "<end>", NEW_ITEM, NAMED_ITEM)
RARE, END, ITEM, NAMED = range(len(SPECIAL))
SENTENCE_MARKS = (".", "!", "?")
MARKS = (*SENTENCE_MARKS, ",")

_SENTENCE_ENDS = frozenset([*SENTENCE_MARKS, "\n"])
_CHINESE_MARKS = "。！？，"
_TO_PLAIN = str.maketrans(f"{_CHINESE_MARKS}、’", "".join(MARKS) + ",'")
_HAN_RUN = re.compile(f"[{HAN}]+")
_SPACE_IN_CHINESE = re.compile(f"(?<=[{HAN}{_CHINESE_MARKS}]) | (?=[{HAN}{_CHINESE_MARKS}])")
_ADDRESS = r"https?://\S+|www\.\S+|\S+@\w+\.\w+"
_EMOTICON = r"[:;]-?[DPp]\b"
_SKIPPED = rf"(?<!\S)(?:{_ADDRESS}|{MARK_PATTERN}|{_EMOTICON})"
_NUMBER = r"\d+(?:[.:/]\d+)+"
_WORD = r"\w+(?:['-]\w+)*"
_REDACTED = frozenset(PLACEHOLDERS.values())
_REDACTION = "|".join(map(re.escape, PLACEHOLDERS.values()))
_TOKEN = re.compile(rf"{_SKIPPED}|({_REDACTION}|{_NUMBER}|{_WORD}|[.!?,&\n])")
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
    if not text.isascii():
        text = _HAN_RUN.sub(lambda run: f" {' '.join(CHINESE.tokenize(run[0]))} ", text.translate(_TO_PLAIN))
    return list(filter(None, _TOKEN.findall(text)))


def tokenize(turns: Iterable[Turn], earlier: Iterable[Turn] = ()) -> list[TokenizedTurn]:
    """An item is NEW_ITEM the first time a dialog names it, by `@id` or by title, and NAMED_ITEM after.

    `earlier` are the dialog's turns before these.
    """
    named = {mention.item_id for turn in earlier for mention in turn.mentions}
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
        words = [word for sentence in _sentences(words) for word in _without_redactions(sentence)]
        tokenized.append(TokenizedTurn(turn.role, words, items))
    return tokenized


def _sentences(words: list[str]) -> Iterator[list[str]]:
    """End each message with a mark, since a turn joins several, and keep one mark of a run such as '?!!'."""
    sentence: list[str] = []
    for word in [*words, "\n"]:
        if word in _SENTENCE_ENDS:
            if sentence:
                if word == "\n":
                    word = "?" if _QUESTION.match(" ".join(sentence[:2])) else "."
                yield [*(sentence[:-1] if sentence[-1] == "," else sentence), word]
            sentence = []
        elif word != "," or (sentence and sentence[-1] != ","):
            sentence.append(word)


def _without_redactions(sentence: list[str]) -> list[str]:
    """Leave out a sentence such as "Your number is [phone].", which the bot could only parrot.

    One that names an item stays, less its placeholder.
    """
    if _REDACTED.isdisjoint(sentence):
        return sentence
    names_item = NEW_ITEM in sentence or NAMED_ITEM in sentence
    return [word for word in sentence if word not in _REDACTED] if names_item else []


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
    if any(map(_HAN_RUN.match, words)):
        marks = dict(zip(MARKS, _CHINESE_MARKS, strict=True))
        spaced = " ".join(next(titles) if word == NEW_ITEM else marks.get(word, word) for word in words)
        return _SPACE_IN_CHINESE.sub("", spaced)
    text = ""
    for before, word in zip([".", *words], words, strict=False):
        if word == NEW_ITEM:
            text += (", " if before == NEW_ITEM else " ") + next(titles)
        elif word in MARKS:
            text += word
        else:
            text += " " + (word[0].upper() + word[1:] if before in SENTENCE_MARKS else word)
    return text.strip()


def build_vocabulary(turns: Sequence[TokenizedTurn], min_count: int, max_words: int) -> Vocabulary:
    """The special tokens, the words in their usual case by their frequency in replies, and the unknown word."""
    words = [word for turn in turns for word in turn.words]
    counts = Counter(map(str.lower, words))
    for special in SPECIAL:
        del counts[special]
    in_replies = Counter(
        [word.lower() for turn in turns if turn.role == "recommender" for word in turn.words]
    )
    inside_sentences = Counter([word for before, word in pairwise(words) if before not in SENTENCE_MARKS])
    kept = most_frequent(counts, max_words - len(SPECIAL) - 1, min_count)
    kept.sort(key=lambda word: -in_replies[word])
    rising = sorted(inside_sentences, key=lambda word: (inside_sentences[word], word))
    usual_case = {word.lower(): word for word in rising}
    return Vocabulary(
        [*SPECIAL, *(usual_case.get(word, word) for word in kept), UNKNOWN_TOKEN], ignore_case=True
    )
