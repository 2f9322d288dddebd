"""Named formats, which map records to a schema, and the choice of the one that fits a file."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import translate
from functools import cached_property
from typing import Self

from dialoom.core.errors import InputError
from dialoom.core.files import EncodingError, InputFile
from dialoom.core.records import FileSettings, Names, Records
from dialoom.core.syntaxes import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, open_records

SKIP = "skip"
NOTHING_SAID = FileSettings()


@dataclass(frozen=True)
class Format[T]:
    """`fits` judges by the structure of the first records. `can_read` is the least that a named format needs.

    `wins_over` names the looser formats that its files fit as well.
    """

    name: str
    layout: str
    fits: Callable[[Records], bool]
    read: Callable[[Records], Iterator[T]]
    can_read: Callable[[Records], bool] | None = None
    wins_over: Collection[str] = ()
    needs: Names = field(default_factory=dict)  # the columns that an error may offer to name

    @classmethod
    def of_columns(
        cls,
        name: str,
        names: Names,
        required: Sequence[str],
        read: Callable[[Records], Iterator[T]],
        wins_over: Collection[str] = (),
    ) -> Self:
        """A format that fits any table or objects with the required columns."""
        needs = {column: names[column] for column in required}
        layout = f"the columns {', '.join(required)}"
        return cls(
            name, layout, lambda records: bool(records.header(names, required)), read, None, wins_over, needs
        )


@dataclass(frozen=True)
class Source[T]:
    """Records in a known format."""

    records: Records
    format: Format[T]

    def __str__(self) -> str:
        details, needs = [self.records.describe()], self.format.needs
        if needs and (header := self.records.header(needs, needs)):
            details += [f"{name} in {header.cells[at]!r}" for name, at in header.columns.items()]
        return f"{self.records}: {self.format.name} ({', '.join(details)})"

    def read(self) -> Iterator[T]:
        return self.format.read(self.records)


@dataclass(frozen=True)
class Recogniser[T]:
    """Chooses among `formats`. `files` maps names, or patterns such as `*.csv`, to what the user says of them."""

    formats: Sequence[Format[T]]
    section: str  # the part of params.yaml that holds these settings
    usual: str  # the format that an unknown table is likeliest to be meant as
    files: Mapping[str, FileSettings]
    tolerance: float = 0
    refuses_empty: bool = False
    tolerance_key: str = "max_malformed_share"

    def settings(self, file: InputFile, sheet: str = "") -> FileSettings:
        """Those of the first pattern that fits the file's name, its path's end, or `book.xlsx:Sheet1`."""
        if not self.files:
            return NOTHING_SAID
        names = [file.name, str(file).replace("\\", "/")]
        names += [f"{name}:{sheet}" for name in names if sheet]
        for pattern, settings in self._patterns:
            if any(map(pattern.match, names)):
                return settings
        return NOTHING_SAID

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], FileSettings]]:
        return [
            (re.compile(rf"{re.escape(name)}\z|{translate(name)}|{translate(f'*[/:]{name}')}"), settings)
            for name, settings in self.files.items()
        ]

    def sources(self, file: InputFile) -> list[Source[T]]:
        """One for each sheet of a workbook, and none for a file that is empty or skipped."""
        if (settings := self.settings(file)).format == SKIP:
            return []
        is_text = file.suffix not in PARQUET_SUFFIXES + WORKBOOK_SUFFIXES
        opened = open_records(self.decoded(file) if is_text else file, settings, self.tolerance)
        if not opened and self.refuses_empty:
            raise InputError(f"{file}: the file is empty. Save it again, or remove it.")
        for records in opened:
            records.settings = self.settings(file, records.sheet) if records.sheet else settings
        wanted = (records for records in opened if records.settings.format != SKIP)
        return [self.choose(records) for records in wanted if not records.sheet or records.head]

    def decoded(self, file: InputFile) -> InputFile:
        """The file, with its encoding settled."""
        try:
            return replace(file, known_encoding=self.settings(file).encoding or file.encoding())
        except EncodingError as error:
            setting = self._setting(file.name, f"encoding: {error.likeliest}")
            raise InputError(f"{error} Or name it: {setting}") from None

    def choose(self, records: Records) -> Source[T]:
        named = records.settings.format
        if named:
            candidates = [format for format in self.formats if format.name == named]
            if not candidates:
                raise InputError(
                    f"{self.section}.files: {named!r} is no format. Write one of {self._names()}."
                )
            fitting = [format for format in candidates if (format.can_read or format.fits)(records)]
        else:
            fitting = [format for format in self.formats if format.fits(records)]
            beaten = {name for format in fitting for name in format.wins_over}
            fitting = [format for format in fitting if format.name not in beaten]
        if len(fitting) == 1:
            records.advice = (
                f", or raise {self.section}.{self.tolerance_key} to skip them. It was read as {fitting[0].name}, "
                f"from {records.describe()}; {self.section}.files in params.yaml takes settings for a file"
            )
            return Source(records, fitting[0])
        if not fitting and (members := records.members()):
            return self.choose(members)
        if fitting:
            choice = self._setting(records.name, f"format: {fitting[0].name}")
            names = " and ".join(format.name for format in fitting)
            raise InputError(f"{records}: fits both {names}. {_seen(records)} Name the right one: {choice}")
        cause = f"is not {named}, which has {candidates[0].layout}" if named else "fits no format"
        missing = self._missing_columns(records, named)
        columns = ", ".join(f"{name}: ITS_NAME" for name in missing)
        others = "".join(
            f" For the format {format.name}, name {', '.join(format.needs)} instead."
            for format in self.formats
            if format.needs and not named and format.needs.keys().isdisjoint(missing)
        )
        raise InputError(
            f"{records}: {cause}. {_seen(records)} Say how to read it: "
            f"{self._setting(records.name, f'columns: {{{columns}}}')}{others} A column may be given by its "
            f"number, from 1. Other keys there are encoding, separator and format: one of {self._names()}."
        )

    def _missing_columns(self, records: Records, named: str | None) -> list[str]:
        """Those of the format that comes nearest to fitting."""

        def missing(format: Format[T]) -> list[str]:
            return [name for name in format.needs if not records.header(format.needs, [name])]

        def nearness(format: Format[T]) -> tuple[bool, int, bool]:
            return format.name == named, len(format.needs) - len(missing(format)), format.name == self.usual

        nearest = max((format for format in self.formats if format.needs), key=nearness, default=None)
        return (missing(nearest) or list(nearest.needs)) if nearest else []

    def _setting(self, name: str, setting: str) -> str:
        quoted = json.dumps(name, ensure_ascii=False)
        return f"in params.yaml, under {self.section}, write `files: {{{quoted}: {{{setting}}}}}`."

    def _names(self) -> str:
        return f"{', '.join(format.name for format in self.formats)}, or {SKIP}"


def _seen(records: Records) -> str:
    if records.head:
        place, first = records.head[0]
        shown = f"has the keys {', '.join(map(str, first))}" if isinstance(first, dict) else f"is {first!r}"
        return f"Read as {records.describe()}, its {records.unit} {place} {shown[:150]}."
    if records.damage:
        place = min(records.damage)
        return f"Read as {records.describe()}, its {records.unit} {place} is unreadable: {records.damage[place]}."
    return f"Read as {records.describe()}, it holds no record."
