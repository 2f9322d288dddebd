"""`.conv` files, as of Xiaohuangji: a line `E` begins a dialog, and each `M` line is a turn."""

import re
from collections.abc import Iterator

from corpus.formats.blank_lines import gather_lines
from corpus.formats.conversation import Conversation
from dialoom.core.formats import Format
from dialoom.core.records import Records
from dialoom.core.syntaxes import TextRecords

_LINE = re.compile(r"E\s*|M(\s.*)?")


def _fits(records: Records) -> bool:
    lines = [line for line in records.first_lines if line.strip()] if isinstance(records, TextRecords) else []
    return "E" in map(str.strip, lines) and 3 * sum(map(bool, map(_LINE.fullmatch, lines))) > 2 * len(lines)


def _read(records: Records) -> Iterator[Conversation]:
    assert isinstance(records, TextRecords)
    return gather_lines(records, _turns(records))


def _turns(records: TextRecords) -> Iterator[tuple[int, str | None]]:
    said = [line for line in records.first_lines if line.startswith("M")]
    is_segmented = 2 * sum("/" in line for line in said) > len(said)  # 你/多/大/了
    for place, line in records.lines():
        if line is None:
            yield place, ""
        elif line.strip() == "E":
            yield place, None
        elif line[:2].strip() == "M":
            yield place, line[2:].replace("/", " ") if is_segmented else line[2:]
        elif line.strip():
            records.skip(place, "expected E, or M and a text")
            yield place, ""


CONV = Format("conv", "lines that begin with E or M", _fits, _read, wins_over=("blank-lines", "two-columns"))
