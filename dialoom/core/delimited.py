"""CSV and TSV through the csv module, with one rule on top: a stray quote never swallows rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dialoom.core.files import UNDECODED

# In order of preference: commas are common inside text, and tabs are not.
SEPARATORS = ("\t", " | ", "|", ";", ",")
_QUOTED_BY_SPREADSHEETS = (",", ";")
UNDECODED_CAUSE = "a character is cut off, or in another encoding"
_DOUBTFUL_QUOTES = (
    "the quotes on lines {} and {} enclose what look like rows (the file's setting `quotes: true` "
    "reads them as one cell, and `quotes: false` as rows)"
)

Row = tuple[int, list[str]]
Skip = Callable[[int, str], None]


@dataclass(frozen=True)
class Dialect:
    """`width` is the usual number of cells, and `quotes` says whether quotes enclose cells, if the user knows."""

    separator: str
    width: int = 0
    quotes: bool | None = None
    has_quoted_cells: bool = False


def find_dialect(lines: Sequence[str], separator: str | None, quotes: bool | None) -> Dialect | None:
    """The separator that gives most rows one width. None if it leaves half of them whole."""
    text = "\n".join(lines)
    best, best_share = None, 0.0
    for candidate in [separator] if separator else (known for known in SEPARATORS if known in text):
        rows = [cells for _, cells in split_rows(lines, Dialect(candidate, quotes=quotes))]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths or (2 * widths.total() < len(rows) and not separator):
            continue
        width = max(widths, key=lambda width: (widths[width], width))
        if widths[width] / len(rows) > best_share:
            quoted = any(candidate in cell and "\n" not in cell for cells in rows for cell in cells)
            best, best_share = Dialect(candidate, width, quotes, quoted), widths[width] / len(rows)
    return best


def split_rows(
    lines: Iterable[str], dialect: Dialect, skip: Skip = lambda line, cause: None
) -> Iterator[Row]:
    """Line number and cells of each row that isn't empty. `skip` hears of the lines that can't be read."""
    source, ahead = iter(lines), list[str]()
    separator, blank = dialect.separator, " \t" + dialect.separator
    opens_cell = re.compile(rf'(?:^|{re.escape(separator)}) *"').search
    # One reader serves all the rows that take one line. Asked for a second line, it finds the slot empty.
    slot: list[str] = []
    one_line = _reader(iter(slot.pop, None), separator)
    number = 1
    while (line := ahead.pop(0) if ahead else next(source, None)) is not None:
        used = 1
        if '"' in line and dialect.quotes is not False and opens_cell(line):
            slot.append(line)
            try:
                cells = next(one_line)
            except csv.Error:
                cells = line.split(separator)
            except IndexError:
                cells, used = _long_row(line, ahead, source, dialect)
                for at in range(number, number + used) if not cells else ():
                    skip(at, _DOUBTFUL_QUOTES.format(number, number + used - 1))
            line = "".join(cells)
        else:
            cells = line.split(separator)
        if UNDECODED in line:
            skip(number, UNDECODED_CAUSE)
        elif line.strip(blank):
            yield number, cells
        number += used


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator.strip(" ") or " ", skipinitialspace=True, strict=True)


def _long_row(line: str, ahead: list[str], source: Iterator[str], dialect: Dialect) -> tuple[list[str], int]:
    """The cells of a row whose first line leaves a quote open, none if in doubt, and how many lines it takes.

    Lines that were read from `source` and are no part of the row are left in `ahead`.
    """

    def feed() -> Iterator[str]:
        yield from (text + "\n" for text in [line, *ahead])
        for text in source:
            ahead.append(text)
            yield text + "\n"

    reader, as_written = _reader(feed(), dialect.separator), (line.split(dialect.separator), 1)
    try:
        cells, used = next(reader), reader.line_num
    except csv.Error:
        return as_written
    if _may_be_rows([line, *ahead[: used - 1]], dialect):
        if dialect.separator not in _QUOTED_BY_SPREADSHEETS:
            return as_written
        cells = []
    del ahead[: used - 1]
    return cells, used


def _may_be_rows(lines: list[str], dialect: Dialect) -> bool:
    """Whether the lines of one quoted row could as well be rows of their own, with two stray quotes."""
    widths = [line.count(dialect.separator) + 1 for line in lines if line.strip()]
    if dialect.quotes or (dialect.has_quoted_cells and len(widths) == 2):
        return False
    width = dialect.width or widths[0]
    return min(widths) > 1 and widths[0] == width and 3 * widths.count(width) > 2 * len(widths)
