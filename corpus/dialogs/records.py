"""Dialogs and catalogue items as the readers yield them, and the cell values that all formats share."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from corpus.roles import UNSPOKEN_ROLES
from dialoom.core.delimited import parse_id
from dialoom.core.errors import InputError

MAX_MESSAGE_CHARS = 100_000
SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("valid", "validation", "val", "dev"), "valid"
)
ROLES = dict.fromkeys(("seeker", "user", "customer", "human"), "seeker") | dict.fromkeys(
    ("recommender", "assistant", "agent", "bot"), "recommender"
)

_ENTITY = re.compile(r"&#?\w{1,30};")
_ESCAPE = re.compile("%(22|23|25|3F)")  # ReDial took its titles from IRIs: "What About Bob%3F"
_TITLE_AND_YEAR = re.compile(r"(.+?) ?\((\d{4})\)")


@dataclass(frozen=True)
class Item:
    item_id: str
    title: str
    year: int | None
    place: str = field(default="", compare=False)


@dataclass
class Dialog:
    dialog_id: str
    split: str  # empty until it is known
    messages: list[tuple[str, str]]  # role, text
    liked: dict[str, bool] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)  # ReDial repeats the titles in each dialog
    age_rank: int = 0  # larger is later; equal ranks keep the order of the files
    place: str = field(default="", compare=False)
    has_own_id: bool = True
    file: str = ""


def clean_text(text: str) -> str:
    """HTML entities decoded, and white space as single spaces."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(text.replace("\0", " ").split())


def parse_messages(turns: Sequence[tuple[object, object, str]]) -> list[tuple[str, str]]:
    """One dialog's messages, from each one's role, text and place. The importer settles UNSPOKEN_ROLES."""
    return [_parse_message(*turn) for turn in turns]


def _parse_message(role: object, text: object, place: str) -> tuple[str, str]:
    known_role = str(role).strip().lower()
    if known_role in UNSPOKEN_ROLES:
        return known_role, clean_text(text[:MAX_MESSAGE_CHARS]) if isinstance(text, str) else ""
    if text is None and ROLES.get(known_role) == "recommender":  # a chatbot that only calls a tool
        text = ""
    if known_role not in ROLES:
        raise InputError(f"{place}: the role {role!r:.40} is unknown. Write seeker or recommender.")
    if not isinstance(text, str):
        raise InputError(f'{place}: a message has no text. Give each one "text" as a string.')
    if len(text) > MAX_MESSAGE_CHARS:
        raise InputError(f"{place}: a message is over {MAX_MESSAGE_CHARS:,} characters. Split or remove it.")
    return ROLES[known_role], clean_text(text)


def parse_split(value: object, place: str) -> str:
    name = str(value or "").strip().lower()
    if name and name not in SPLITS:
        raise InputError(f"{place}: the split {value!r:.40} is unknown. Write train, valid or test.")
    return SPLITS.get(name, "")


def parse_position(value: str, place: str) -> int:
    digits = value.removesuffix(".0") or "0"
    if not digits.isdecimal() or len(digits) > 30:
        raise InputError(f"{place}: the position {value!r:.40} is no whole number. Count from 0.")
    return int(digits)


def parse_item_id(value: object, place: str) -> str:
    item_id = parse_id(str(value).strip().removeprefix("@"), place, "item id")
    if not item_id or not isinstance(value, str | int | float):
        raise InputError(f"{place}: an item has no id. Give each item a number or a code.")
    return item_id


def parse_item(item_id: object, title: str, year: str, place: str) -> Item:
    """The year may have its own cell, or close the title as in `Heat (1995)`."""
    title = _ESCAPE.sub(lambda escape: unquote(escape[0]), clean_text(title))
    if not title:
        raise InputError(f"{place}: item {item_id} has no title. Add it, or remove the row.")
    if dated := _TITLE_AND_YEAR.fullmatch(title):
        title, year = dated[1], year or dated[2]
    digits = re.search(r"(?<!\d)\d{4}(?!\d)|^\d{1,3}$", year)
    if year and not digits:
        raise InputError(f"{place}: {year!r:.40} is no year. Write four digits, or leave the cell empty.")
    return Item(parse_item_id(item_id, place), title, int(digits[0]) if digits else None, place)
