"""Saves decisions to the tables that the stages read. Every line but the decided row's stays as it was written."""

import codecs
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from dialoom.core.delimited import Dialect, split_rows
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile, list_files, read_text
from dialoom.core.records import Names, parse_id
from dialoom.core.syntaxes import FORMULA, TextRecords, open_records, read_records
from dialoom.core.writing import replacing_file
from pipeline.server.errors import RefusalError

type Cells = dict[str, str]


def as_cell(text: str) -> str:
    """On one line. The stages compare words, so nothing is lost."""
    return " ".join(text.split())


@dataclass(frozen=True)
class DecisionFile:
    """A row's `key` columns say what was decided, and the others how."""

    path: Path
    columns: Names
    key: tuple[str, ...]
    required: tuple[str, ...]
    check: Callable[[Path], object] = lambda path: (
        None
    )  # the stage's own reader, if it can read the file alone
    notes: tuple[str, ...] = ()  # columns for people, which no stage reads
    has_siblings: bool = False  # the stage reads every table in the folder, and the last by name wins

    def read(self) -> dict[tuple[str, ...], Cells]:
        return {key: cells for _, key, cells in self._rows()}

    def key_of(self, cells: Cells) -> tuple[str, ...]:
        return tuple(
            parse_id(cells[name], str(self.path), "item id") if name == "item_id" else as_cell(cells[name])
            for name in self.key
        )

    def save(self, key: Cells, decision: Cells | None, was: Cells | None, notes: Cells | None = None) -> None:
        """Set a row, or with None remove it. `was` is the decision that the page showed, so none is lost unseen."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}.save.lock")):
            found = [(line, cells) for line, row_key, cells in self._rows() if row_key == self.key_of(key)]
            current = found[-1][1] if found else None
            if current == decision:
                return
            if current != was:
                raise RefusalError(
                    409, f"Another tab or an editor has changed this row of {self.path}. Look again."
                )
            if self.path.exists():
                self.check(self.path)
            if self.has_siblings and decision is not None:
                self._require_last_word(self.key_of(key))
            sheet = _Sheet(self)
            for line, _ in reversed(found):
                sheet.replace(line, decision)
            if decision is not None and not found:
                sheet.append(key | decision | (notes or {}))
            self._write(sheet.content(), self.key_of(key), decision)

    def _require_last_word(self, key: tuple[str, ...]) -> None:
        for file in list_files([self.path.parent]):
            for line, row in (
                read_records(file, self.columns, self.required) if file.name > self.path.name else ()
            ):
                if self.key_of(row) == key:
                    raise RefusalError(
                        400,
                        f"Not saved: {file}, line {line} decides this row, and would win. Change or remove it there.",
                    )

    def _rows(self) -> Iterator[tuple[int, tuple[str, ...], Cells]]:
        if self.path.exists():
            for line, row in read_records(InputFile(self.path), self.columns, self.required):
                yield (
                    line,
                    self.key_of(row),
                    {name: row[name] for name in self.columns if name not in self.key},
                )

    def _write(self, content: bytes, key: tuple[str, ...], decision: Cells | None) -> None:
        with replacing_file(self.path) as draft:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            try:
                self.check(draft)
                rows = replace(self, path=draft).read()
            except InputError as error:
                raise RefusalError(400, f"Not saved: {str(error).partition(': ')[2]}") from None
            # A quote that the user left open can pair with one of ours, and swallow the rows between.
            expected = self.read() | {
                key: decision and {name: as_cell(text) for name, text in decision.items()}
            }
            if rows != {row: cells for row, cells in expected.items() if cells is not None}:
                raise RefusalError(
                    409,
                    f"Not saved: other rows of {self.path} would change. Close any quote that is left open there.",
                )
            if self.path.exists():
                draft.chmod(self.path.stat().st_mode)


class _Sheet:
    """A delimited file's lines, with its separator, its order of columns and its line ends."""

    def __init__(self, file: DecisionFile) -> None:
        self.names = {**file.columns, **dict.fromkeys(file.notes, ())}
        opened = open_records(InputFile(file.path)) if file.path.exists() else []
        # With a byte order mark, Excel reads UTF-8.
        self.dialect, self.line_end, self.encoding = Dialect(","), "\n", "utf-8-sig"
        self.lines, self.header_line = [",".join(self.names)], 1
        self.places, self.width = {name: at for at, name in enumerate(self.names)}, len(self.names)
        if not opened:
            return
        records = opened[0]
        header = records.header(self.names, file.required)
        if (
            not isinstance(records, TextRecords)
            or not records.dialect
            or not header
            or records.file.name != file.path.name
        ):
            raise RefusalError(
                409, f"{file.path}: the page writes only plain CSV and TSV. Save the file as CSV."
            )
        raw = file.path.read_bytes()
        self.dialect, self.lines = records.dialect, read_text(file.path).removesuffix("\n").split("\n")
        self.places, self.width, self.header_line = dict(header.columns), len(header.cells), header.place
        self.line_end = "\r\n" if b"\r" in raw else "\n"
        if records.file.encoding().startswith("utf-8") and not raw.startswith(codecs.BOM_UTF8):
            self.encoding = "utf-8"

    def replace(self, line: int, cells: Cells | None) -> None:
        _, row = next(split_rows(self.lines[line - 1 :], self.dialect))
        last_line = line + sum(cell.count("\n") for cell in row)
        self.lines[line - 1 : last_line] = [] if cells is None else [self._line(row, cells)]

    def append(self, cells: Cells) -> None:
        self.lines.append(self._line([], cells))

    def content(self) -> bytes:
        return "".join(f"{line}\n" for line in self.lines).replace("\n", self.line_end).encode(self.encoding)

    def _line(self, row: list[str], cells: Cells) -> str:
        filled = {name: as_cell(text) for name, text in cells.items() if name in self.places or text}
        for name in filled.keys() - self.places.keys():
            self.lines[self.header_line - 1] += self.dialect.separator + name
            self.places[name], self.width = self.width, self.width + 1
        row = row + [""] * (self.width - len(row))
        for name, text in filled.items():
            row[self.places[name]] = "'" + text if FORMULA.match(text) else text
        return self.dialect.separator.join(map(_quoted, row))


def _quoted(cell: str) -> str:
    """At any usual separator: a spreadsheet may split at another than the file's, and lay a formula bare."""
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(',;\t|"\n') else cell
