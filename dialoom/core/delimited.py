"""CSV and TSV as people save them: any common separator, title rows, empty rows, and stray quotes."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile

# In order of preference: commas are common inside text, and tabs are not.
SEPARATORS = ("\t", " | ", "|", ";", ",")
QUOTED_BY_SPREADSHEETS = (",", ";")
SAMPLE_LINES = 200
MAX_TITLE_ROWS = 10
MAX_LINES_IN_ROW = 50
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")

Names = Mapping[str, Collection[str]]
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """How a table is written. `columns` maps the wanted names to positions, and is empty without a header."""

    separator: str
    width: int
    first_line: int
    columns: dict[str, int]
    header: list[str] = field(default_factory=list)


def read_records(
    file: InputFile, names: Names, required: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Line number and trimmed cells of each row of a table with a header.

    `names` gives each wanted column's other spellings; case, spaces and punctuation don't matter.
    A column that the file lacks reads as "". An empty file has no rows.
    """
    if not any(line.strip() for line in file.lines()):
        return
    layout = find_layout(file, names, required)
    if layout is None or not layout.columns:
        raise InputError(f"{file}: found no header row. Begin the file with the line: {','.join(required)}")
    for line, cells in read_rows(file, layout):
        if cells[1:] == layout.header[1:] and match_names(cells, names) == layout.columns:
            raise InputError(f"{file}, line {line}: a second header. Give joined files one by one.")
        if any(cell.strip() for cell in cells[layout.width :]):
            raise InputError(
                f"{file}, line {line}: {len(cells)} cells under a header of {layout.width}. "
                f"Put double quotes around text that holds {layout.separator!r}."
            )
        cells += [""] * (layout.width - len(cells))
        yield (
            line,
            dict.fromkeys(names, "") | {name: cells[at].strip() for name, at in layout.columns.items()},
        )


def find_layout(file: InputFile, names: Names, required: Collection[str]) -> Layout | None:
    """The separator under which a header appears, else the one that gives rows of one width, else None."""
    head = list(islice(file.lines(), SAMPLE_LINES))
    samples = {separator: list(_split(head, separator, 1, None)) for separator in SEPARATORS}
    for separator, rows in samples.items():
        for line, cells in rows[: MAX_TITLE_ROWS + 1]:
            columns = match_names(cells, names)
            if columns.keys() >= set(required):
                return Layout(separator, _filled_width(cells), line + 1, columns, cells)
    for separator, rows in samples.items():
        widths = [_filled_width(cells) for _, cells in rows]
        width = max((Counter(w for w in widths if w > 1) or Counter([0])).items(), key=lambda w: w[::-1])[0]
        if width and 2 * sum(len(cells) >= width for _, cells in rows) > len(rows):
            titles = next(at for at, (_, cells) in enumerate(rows) if len(cells) > 1)
            return Layout(separator, width, rows[min(titles, MAX_TITLE_ROWS)][0], {})
    return None


def read_rows(file: InputFile, layout: Layout) -> Iterator[Row]:
    """Line number and cells of each row below the header that isn't empty."""
    lines = islice(file.lines(), layout.first_line - 1, None)
    return _split(lines, layout.separator, layout.first_line, layout.width)


def match_names(header: Iterable[str], names: Names) -> dict[str, int]:
    """Where each wanted name stands in `header`. The name itself wins over its other spellings."""
    folded = [_fold(cell) for cell in header]
    columns = {}
    for name, spellings in names.items():
        if present := [_fold(spelling) for spelling in (name, *spellings) if _fold(spelling) in folded]:
            columns[name] = folded.index(present[0])
    return columns


def parse_id(value: object, place: str, what: str) -> str:
    """An id as text. pandas writes 12 as 12.0 when its column has a gap, and Excel rounds long numbers."""
    text = str(value).strip()
    if _ROUNDED.fullmatch(text):
        raise InputError(
            f"{place}: the {what} {text} is a rounded number, which several may share. "
            "Export the file again with that column as text, and don't save it from a spreadsheet."
        )
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name[:100]).casefold()


def _filled_width(cells: list[str]) -> int:
    """Spreadsheets add empty cells at the end of rows."""
    return max(at + 1 for at, cell in enumerate(cells) if cell.strip()) if any(map(str.strip, cells)) else 0


def _split(lines: Iterable[str], separator: str, number: int, width: int | None) -> Iterator[Row]:
    """Like csv.reader, but a quote that opens no well-formed cell is text: it never swallows later rows."""
    source, ahead = iter(lines), list[str]()
    blank = " \t" + separator
    while (line := ahead.pop(0) if ahead else next(source, None)) is not None:
        cells, used = line.split(separator), 1
        if '"' in line and any(cell.lstrip(" ").startswith('"') for cell in cells):
            # With tabs, a line of the right width is a whole row even if it leaves a quote open.
            whole = separator == "\t" and len(cells) == width and not cells[-1].startswith('"')
            ahead += islice(source, MAX_LINES_IN_ROW - len(ahead))
            cells, used = _quoted([line], [] if whole else ahead, separator) or (cells, 1)
            del ahead[: used - 1]
            line = "".join(cells)
        if line.strip(blank):
            yield number, cells
        number += used


def _quoted(line: list[str], following: list[str], separator: str) -> tuple[list[str], int] | None:
    """The cells of a well-formed row, and how many lines it takes."""
    lines = (text + "\n" for text in chain(line, following))
    reader = csv.reader(lines, delimiter=separator.strip(" "), skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    # Unquoted files: two stray quotes, some rows apart, would make one cell of the rows between them.
    if separator not in QUOTED_BY_SPREADSHEETS and any(separator in cell and "\n" in cell for cell in cells):
        return None
    return cells, reader.line_num
