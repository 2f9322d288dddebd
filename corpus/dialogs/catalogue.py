"""The items that dialogs are about, and the format of the table that lists them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import unquote

from corpus.formats.conversation import clean_text
from dialoom.core.errors import InputError
from dialoom.core.formats import Format
from dialoom.core.records import Records, cell_text, parse_id

COLUMNS = {
    "item_id": ("movieId", "id"),
    "title": ("movieName", "name"),
    "year": ("release_year", "release_date", "publication_year"),
}
REQUIRED = ("item_id", "title")
# ReDial's count of mentions includes those in the test split. pandas and R write their row numbers as a column.
_NO_FACT = re.compile(r"nbMentions|Unnamed: \d+|__index_level_\d+__|index")

_ESCAPE = re.compile("%(22|23|25|3F)")  # ReDial took its titles from IRIs: "What About Bob%3F"
_TITLE_AND_YEAR = re.compile(r"(.+?) ?\((\d{4})\)")


@dataclass(frozen=True)
class Item:
    item_id: str
    title: str
    year: int | None
    place: str = field(default="", compare=False)
    facts: Sequence[tuple[str, str]] = field(default=(), compare=False)  # column, value


def parse_item(item_id: object, title: str, year: str, place: str) -> Item:
    """The year may have its own cell, or close the title as in `Heat (1995)`."""
    title = _ESCAPE.sub(lambda escape: unquote(escape[0]), clean_text(title))
    if not title:
        raise InputError(f"{place}: item {item_id} has no title. Add it, or remove the row.")
    if dated := _TITLE_AND_YEAR.fullmatch(title):
        title, year = dated[1], year or dated[2]
    digits = re.search(r"(?<!\d)\d{4}(?!\d)|^\d{1,3}$", year) if year else None
    if year and not digits:
        raise InputError(f"{place}: {year!r:.40} is no year. Write four digits, or leave the cell empty.")
    return Item(parse_id(item_id, place, "item id"), title, int(digits[0]) if digits else None, place)


def by_id(listed: Iterable[Item]) -> dict[str, Item]:
    items: dict[str, Item] = {}
    for item in listed:
        first = items.setdefault(item.item_id, item)
        if first != item:
            raise InputError(f"{item.place}: the id {item.item_id} is taken by {first.place}. Change one.")
        if first is not item:
            items[item.item_id] = replace(first, facts=list(dict.fromkeys([*first.facts, *item.facts])))
    return items


def _read(records: Records) -> Iterator[Item]:
    for place, row in records.select(COLUMNS, REQUIRED, others=True):
        year = cell_text(row.get("year")).strip()
        item = parse_item(row["item_id"], cell_text(row["title"]), year, records.where(place))
        facts = list(_facts(row))
        yield replace(item, facts=facts) if facts else item


def _facts(row: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for column, cell in row.items():
        if column not in COLUMNS and not _NO_FACT.fullmatch(column):
            values = (cell_text(value).strip() for value in (cell if isinstance(cell, list) else [cell]))
            yield from ((column, value) for value in values if value)


CATALOGUE_FORMAT = Format.of_columns("catalogue", COLUMNS, REQUIRED, _read)
