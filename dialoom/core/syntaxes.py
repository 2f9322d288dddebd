"""Opens a file as records: delimited or plain text, JSON, JSON Lines, YAML, a workbook or Parquet."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import orjson

from dialoom.core.archives import require_proportion
from dialoom.core.delimited import UNDECODED_CAUSE, Dialect, Row, find_dialect, split_rows
from dialoom.core.documents import Members, json_members, members_of, parse_json, yaml_members
from dialoom.core.errors import InputError
from dialoom.core.files import MAX_LINE_CHARS, SAMPLE_BYTES, UNDECODED, InputFile
from dialoom.core.records import FileSettings, Names, Records, TableRecords, cell_text

SAMPLE_LINES = 200
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A spreadsheet would run such a cell, so we write an apostrophe before it, and take one off in reading.
FORMULA = re.compile(r"'*[=+\-@]")
_OPENS_JSON = re.compile(r'\s*[\[{]\s*[\[{"]')


def open_records(
    file: InputFile, settings: FileSettings | None = None, tolerance: float = 0
) -> list[Records]:
    """One for each sheet of a workbook, none for an empty file, and one for any other."""
    settings = settings or FileSettings()
    if file.suffix in PARQUET_SUFFIXES:
        return [ParquetRecords(file, settings, tolerance)]
    if file.suffix in WORKBOOK_SUFFIXES:
        return [SheetRecords(file, settings, tolerance, sheet) for sheet in _visible_sheets(file)]
    if (encoding := settings.encoding or file.encoding()) != file.known_encoding:
        file = replace(file, known_encoding=encoding)
    with file.open_text() as text:
        sample = text.read(SAMPLE_BYTES)
    if not sample.strip() and len(sample) < SAMPLE_BYTES:
        return []
    if file.suffix in (".yml", ".yaml"):
        return [YamlRecords(file, settings, tolerance)]
    lines = sample.removesuffix("\n").split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    if file.suffix not in JSON_SUFFIXES and not _OPENS_JSON.match(sample):
        return [TextRecords(file, settings, tolerance, first_lines=lines)]
    syntax = JsonLinesRecords if _is_json_lines(file, lines) else JsonRecords
    return [syntax(file, settings, tolerance)]


def read_records(
    file: InputFile, names: Names, required: Collection[str], others: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """Place and trimmed cells of each row of a table with a header, in any syntax. A damaged row is an error.

    `names` gives each wanted column's other spellings; case, spaces and punctuation don't matter.
    A column that the file lacks reads as "". With `others`, the rest come under their own headers.
    """
    for records in open_records(file):
        if not records.header(names, required):
            records = records.members() or records
        for place, fields in records.select(names, required, others):
            yield place, dict.fromkeys(names, "") | {name: _typed(cell) for name, cell in fields.items()}


def _typed(cell: object) -> str:
    text = cell_text(cell).strip()
    return text.removeprefix("'") if FORMULA.match(text) else text


@dataclass
class TextRecords(TableRecords):
    """Text, which a format reads by its lines, or as a table if it has a dialect."""

    first_lines: list[str] = field(default_factory=list)

    unit = "line"

    @cached_property
    def dialect(self) -> Dialect | None:
        lines = self.first_lines
        quoted = [at for at, line in enumerate(lines) if line.count('"') % 2]
        if len(lines) == SAMPLE_LINES and len(quoted) % 2 and quoted[-1]:
            lines = lines[: quoted[-1] + 1]  # the sample may end inside a long cell
        return find_dialect(lines, self.settings.separator, self.settings.quotes)

    @property
    def has_gaps(self) -> bool:
        return "\n\n" in "\n".join(map(str.strip, self.first_lines)).strip()

    def describe(self) -> str:
        encoding = self.file.encoding().removesuffix("-sig")
        return f"{encoding} text" + (f" split by {self.dialect.separator!r}" if self.dialect else "")

    def read(self) -> Iterator[Row]:
        return split_rows(self.file.lines(keep_undecoded=True), self.dialect or Dialect("\t"), self.skip)

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Every line with its number, and None for a damaged one."""
        return self._checked(_whole_lines(self))


class JsonLinesRecords(Records):
    unit = "line"
    title = "JSON Lines"

    def read(self) -> Iterator[tuple[int, Any]]:
        for number, line in _whole_lines(self):
            if line and not line.isspace():
                try:
                    yield number, parse_json(line)
                except ValueError as error:
                    self.skip(number, f"not JSON ({getattr(error, 'msg', error)})")


@dataclass
class JsonRecords(Records):
    """A document's one value if it is small, or else the members of its lists."""

    whole: bool = True

    title = "JSON"

    def members(self) -> Records | None:
        return replace(self, whole=False, damage={}, sections=[]) if self.whole else None

    def read(self) -> Iterator[tuple[int, Any]]:
        document = self._parsed(SAMPLE_BYTES if self.whole else MAX_LINE_CHARS)
        if self.whole:
            return iter([(1, document)] if document else [])
        return self._numbered(json_members(self.file) if document is None else members_of(document))

    def _parsed(self, most_chars: int) -> Any:
        """None if the document has to be streamed, for its size or to find its fault."""
        with self.file.open_text() as stream:
            text = stream.read(most_chars)
        try:
            return parse_json(text) if len(text) < most_chars and UNDECODED not in text else None
        except ValueError:
            return None

    def _numbered(self, members: Members) -> Iterator[tuple[int, Any]]:
        self.sections, last_key = [], ""
        for number, (key, record) in enumerate(members, 1):
            if key != last_key:
                self.sections.append((number, key))
                last_key = key
            if UNDECODED.encode() in orjson.dumps(record, default=str):
                self.skip(number, UNDECODED_CAUSE)
            else:
                yield number, record


class YamlRecords(JsonRecords):
    title = "YAML"

    def members(self) -> None:
        return None

    def read(self) -> Iterator[tuple[int, Any]]:
        return self._numbered(yaml_members(self.file))


class SheetRecords(TableRecords):
    title = "a sheet"

    def read(self) -> Iterator[Row]:
        with _workbook(self.file) as workbook:
            sheet = workbook.get_sheet_by_name(self.sheet, load_merged_cells=True)
        rows = sheet.to_python(skip_empty_area=False)
        # A cell merged down several rows, such as a dialog's id, belongs to each of them.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        margin = sheet.start[1] if sheet.start else 0
        for number, row in enumerate(rows, 1):
            cells = [cell if type(cell) is str else cell_text(cell) for cell in row[margin:]]
            if any(cells):
                yield number, cells


class ParquetRecords(Records):
    unit = "row"
    title = "Parquet"

    def read(self) -> Iterator[tuple[int, Any]]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with self.file.open_bytes() as stream:
            try:
                # The index of a Parquet file is at its end, so a packed one has to be unpacked first.
                parquet = pq.ParquetFile(stream if stream.seekable() else pa.BufferReader(stream.read()))
                rows = (row for batch in parquet.iter_batches(2000) for row in batch.to_pylist())
                yield from enumerate(rows, 1)
            except pa.ArrowInvalid, OSError, UnicodeError:
                raise InputError(f"{self}: not a whole Parquet file. Write or download it again.") from None


def _whole_lines(records: Records) -> Iterator[tuple[int, str | None]]:
    for number, line in enumerate(records.file.lines(keep_undecoded=True), 1):
        if UNDECODED in line:
            records.skip(number, UNDECODED_CAUSE)
            yield number, None
        else:
            yield number, line


def _is_json_lines(file: InputFile, lines: list[str]) -> bool:
    """Whether there are several lines, and each is meant to be a value. Half of the first may be damaged."""
    filled = [line.strip() for line in lines[:20] if line.strip()]
    if file.suffix in (".jsonl", ".ndjson") and filled[:1] not in (["["], ["{"]) and len(filled) > 1:
        return True
    return len(filled) > 1 and filled[0] not in "[{" and 2 * sum(map(_is_whole_value, filled)) >= len(filled)


def _is_whole_value(line: str) -> bool:
    try:
        return line.endswith(("]", "}")) and isinstance(parse_json(line), list | dict)
    except ValueError:
        return False


@contextmanager
def _workbook(file: InputFile) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    with file.open_bytes() as stream:
        content = io.BytesIO(stream.read())
    try:
        if zipfile.is_zipfile(content):
            require_proportion(zipfile.ZipFile(content), file.path)
        content.seek(0)
        with CalamineWorkbook.from_filelike(content) as workbook:
            yield workbook
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{file}: not a readable workbook ({error}). Save it again, without a password."
        ) from None


def _visible_sheets(file: InputFile) -> list[str]:
    """A sheet that the user hid is not data."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    with _workbook(file) as workbook:
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        return [sheet.name for sheet in workbook.sheets_metadata if (sheet.typ, sheet.visible) == shown]
