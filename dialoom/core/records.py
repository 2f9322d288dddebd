"""A file's records, whatever its syntax, and the columns in them that a reader asks for by name."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field, PositiveInt, field_validator

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile

HEAD_RECORDS = 50
MAX_TITLE_ROWS = 10
MAX_KEY_SETS = 200
DAMAGE_ALLOWANCE = 3  # records that any file may lose, since a share of a small file is less than one
_EARLY_CHECK = 100_000  # no need to read the rest of a large file in the wrong format
_QUOTE_ADVICE = " (text that holds the separator needs double quotes)"
_NOT_A_LETTER = re.compile(r"[\W_]")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")

Names = Mapping[str, Collection[str]]  # each wanted column's other spellings


class FileSettings(BaseModel, extra="forbid", frozen=True):
    """How to read a file that doesn't show it by its structure."""

    format: str | None = Field(None, description="The format's name, or skip.")
    encoding: str | None = Field(None, description="Such as big5 or cp1251.")
    separator: str | None = Field(None, pattern=r"^ ?[^\r\n\"] ?$", description="What parts a table's cells.")
    quotes: bool | None = Field(None, description="Whether double quotes enclose a table's cells.")
    columns: dict[str, PositiveInt | str] = Field(
        {}, description="For a column that the format needs, its name in the file, or its number from 1."
    )

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        try:
            return "utf-8-sig" if name and "é".encode(name, "replace") == "é".encode() else name
        except LookupError:
            raise ValueError(f"{name!r} is no encoding. Write one such as utf-8, gb18030 or big5.") from None


@dataclass(frozen=True)
class Header:
    """A table's header row, or an object's keys. `columns` says where in `cells` each wanted name stands."""

    place: int
    cells: list[str]
    columns: dict[str, int]


@dataclass
class Records:
    """Objects and lists, as in JSON. Each comes with its place: its number, in the `unit` that users can find.

    A damaged record is left out and noted in `damage`. Past `tolerance`, a share of them, reading ends in an error.
    """

    file: InputFile
    settings: FileSettings = field(default_factory=FileSettings)
    tolerance: float = 0
    sheet: str = ""
    damage: dict[int, str] = field(default_factory=dict)
    sections: list[tuple[int, str]] = field(default_factory=list)  # where each named list begins
    advice: str = ""  # what else the user can do about damage
    remark: str = ""  # what the format made of the records, for `check` to show

    title = ""  # the syntax, as users know it
    unit = "record"

    def __str__(self) -> str:
        return f"{self.file}:{self.sheet}" if self.sheet else str(self.file)

    @property
    def name(self) -> str:
        """Without folders."""
        return f"{self.file.name}:{self.sheet}" if self.sheet else self.file.name

    def where(self, place: int) -> str:
        return f"{self}, {self.unit} {place}"

    def describe(self) -> str:
        return self.title

    def section(self, place: int) -> str:
        """The name of the sheet or the list that a record stands in."""
        at = bisect_right(self.sections, place, key=lambda section: section[0])
        return self.sections[at - 1][1] if at else self.sheet

    def members(self) -> Records | None:
        """The records inside, where the file's one value may be a record or a collection of them."""
        return None

    def read(self) -> Iterator[tuple[int, Any]]:
        """What each syntax provides."""
        raise NotImplementedError

    @cached_property
    def head(self) -> list[tuple[int, Any]]:
        """The first records, by which a format is told."""
        return list(islice(self.read(), HEAD_RECORDS))

    def values(self) -> Iterator[tuple[int, Any]]:
        is_all_read = len(self.head) < HEAD_RECORDS and not self.damage
        return self._checked(self.head if is_all_read else self.read())

    def skip(self, place: int, cause: str) -> None:
        self.damage[place] = cause
        if len(self.damage) == _EARLY_CHECK:
            self.require_mostly_whole(place)

    def require_mostly_whole(self, total: int) -> None:
        allowed = max(min(DAMAGE_ALLOWANCE, total / 2), self.tolerance * total) if self.tolerance else 0
        if len(self.damage) > allowed:
            place = min(self.damage)
            more = f" {len(self.damage):,} of {total:,} {self.unit}s are unreadable." * bool(self.tolerance)
            raise InputError(f"{self.where(place)}: {self.damage[place]}.{more} Fix the file{self.advice}.")

    def losses(self) -> list[str]:
        """The place and cause of each record that was left out."""
        return [f"{self.name}, {self.unit} {place}: {cause}" for place, cause in sorted(self.damage.items())]

    def _checked[T](self, records: Iterable[tuple[int, T]]) -> Iterator[tuple[int, T]]:
        place = 0
        self.damage.clear()  # of the look at the first records
        for record in records:
            yield record
            place = record[0]
        self.require_mostly_whole(max([place, *self.damage]))

    def match(self, cells: Iterable[object], names: Names) -> dict[str, int]:
        """Where each wanted name stands in a header. The name itself wins over its other spellings."""
        places = {_fold(str(cell)[:100]): at for at, cell in reversed(list(enumerate(cells)))}
        found = {}
        for name in names:
            for word in self._spellings(name, names):
                if word in places:
                    found[name] = places[word]
                    break
        return found

    def _spellings(self, name: str, names: Names) -> list[str]:
        return _folded_spellings(name, tuple(names[name]), *self.settings.columns.items())

    def header(self, names: Names, required: Collection[str]) -> Header | None:
        """The first header that has all the required names."""
        for keys in dict.fromkeys(tuple(value) for _, value in self.head if isinstance(value, dict)):
            columns = self.match(keys, names)
            if columns.keys() >= set(required):
                return Header(0, list(keys), columns)
        return None

    def select(
        self, names: Names, required: Collection[str], others: bool = False
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each record's wanted fields under their names, and with `others` the rest under their own."""
        fields_of, needed = FieldReader(self, names), set(required)
        for place, value in self.values():
            fields = fields_of(value, others) if isinstance(value, dict) else {}
            if fields.keys() >= needed:
                yield place, fields
            else:
                self.skip(place, f"expected an object with {' and '.join(required)}")


class FieldReader:
    """Gives an object's wanted fields under their names. Each set of keys is matched once."""

    def __init__(self, records: Records, names: Names) -> None:
        self.records, self.names = records, names
        self.known: dict[tuple[str, ...], dict[str, str]] = {}

    def __call__(self, value: dict[str, Any], others: bool = False) -> dict[str, Any]:
        if (keys := self.known.get(own := tuple(value))) is None:
            keys = {name: own[at] for name, at in self.records.match(own, self.names).items()}
            if len(self.known) < MAX_KEY_SETS:
                self.known[own] = keys
        fields = {name: value[key] for name, key in keys.items()}
        if others:
            return {key: member for key, member in value.items() if key not in keys.values()} | fields
        return fields


class TableRecords(Records):
    """Rows of cells, perhaps under title rows and a header."""

    unit = "row"

    @cached_property
    def _top_cells(self) -> set[str]:
        return {_fold(cell[:100]) for _, cells in self.head[: MAX_TITLE_ROWS + 1] for cell in cells}

    def header(self, names: Names, required: Collection[str]) -> Header | None:
        numbered = {name: at - 1 for name, at in self.settings.columns.items() if isinstance(at, int)}
        if self.head and numbered.keys() >= set(required) and names.keys() >= numbered.keys():
            width = max(*(len(cells) for _, cells in self.head), max(numbered.values()) + 1)
            return Header(0, [f"column {at + 1}" for at in range(width)], numbered)
        if any(self._top_cells.isdisjoint(self._spellings(name, names)) for name in required):
            return None  # as for most formats, so it is worth seeing at once
        for place, cells in self.head[: MAX_TITLE_ROWS + 1]:
            columns = self.match(cells, names)
            if columns.keys() >= set(required):
                return Header(place, cells, columns)
        return None

    def select(
        self, names: Names, required: Collection[str], others: bool = False
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        header = self.header(names, required)
        if header is None:
            raise InputError(
                f"{self}: found no header row. Begin the file with the line: {','.join(required)}"
            )
        columns = header.columns
        if others and header.place:
            rest = {cell.strip(): at for at, cell in enumerate(header.cells) if at not in columns.values()}
            columns = {name: at for name, at in rest.items() if name} | columns
        width, spare = filled_width(header.cells), self._spare_width(header)
        last = max(header.columns[name] for name in required)
        needed = last + 1 if self.tolerance else 0  # in a file typed by hand, a short row means empty cells
        titles = {*header.cells, *names, *(name for spellings in names.values() for name in spellings)} - {""}
        positions = list(columns.items())
        for place, cells in self.values():
            if place <= header.place:
                continue
            if len(cells) != width:
                if not needed <= len(cells) <= spare or filled_width(cells) > width:
                    advice = _QUOTE_ADVICE if len(cells) > width else ""
                    self.skip(place, f"{len(cells)} cells where the table has {width}{advice}")
                    continue
                cells = cells + [""] * (width - len(cells))
            again = self.match(cells, names) if cells[last] in titles else None
            if not again or not again.keys() >= set(required):
                yield place, {name: cells[at] for name, at in positions}
            elif again != header.columns or any(name.endswith("_id") for name in required):
                # Joined files repeat their header. That is harmless, unless their columns or ids may clash.
                raise InputError(f"{self.where(place)}: a second header. Give joined files one by one.")

    def _spare_width(self, header: Header) -> int:
        """Some programs end every row with a separator. One that only a few rows have shifts their cells."""
        rows = [cells for place, cells in self.head if place > header.place]
        if any("".join(cells[len(header.cells) :]).strip() for cells in rows):
            return len(header.cells)
        return max(len(header.cells), min(map(len, rows), default=0))


def filled_width(cells: list[str]) -> int:
    """Spreadsheets add empty cells at the end of rows."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def cell_text(value: object) -> str:
    """A value as a table would show it. A list is parted by bars, and a number past 15 digits shows its rounding."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if value != value:
            return ""
        case float() if value.is_integer():
            return str(int(value)) if abs(value) < 1e15 else f"{value:.14E}"
        case list():
            return "|".join(map(cell_text, value))
    return str(value)


def parse_id(value: object, place: str, what: str) -> str:
    """An id as text. pandas writes 12 as 12.0 when its column has a gap, and Excel rounds long numbers."""
    text = cell_text(value).strip()
    if what == "item id":
        text = text.removeprefix("@")
    if not text or isinstance(value, list | dict):
        raise InputError(f"{place}: the {what} is empty. Give each row a number or a code.")
    if "+" in text and _ROUNDED.fullmatch(text):
        raise InputError(
            f"{place}: the {what} {text} is a rounded number, which several may share. "
            "Export the file again with that column as text, and don't save it from a spreadsheet."
        )
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


@lru_cache(maxsize=1000)
def _folded_spellings(name: str, others: tuple[str, ...], *given: tuple[str, str | int]) -> list[str]:
    """A column that the user has named is that column alone."""
    chosen = {wanted: _fold(str(spelling)) for wanted, spelling in given}
    usual = [spelling for spelling in map(_fold, (name, *others)) if spelling not in chosen.values()]
    return [chosen[name]] if name in chosen else usual


@lru_cache(maxsize=1000)
def _fold(name: str) -> str:
    return _NOT_A_LETTER.sub("", name).casefold()
