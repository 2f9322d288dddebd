"""Tables, parallel files, and dialogs with a blank line between them."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from corpus.pairs.columns import COLUMNS
from corpus.pairs.records import NO_DETAILS, Details, RawPair, dialog_pairs, in_dialog, malformed
from dialoom.core.delimited import Layout, match_names, parse_id, read_rows
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile

MAX_TURNS = 10_000
_LABELS = {"positive": True, "negative": False}
_KEY_NAMES = {"location": "city"}


def read_table(file: InputFile, layout: Layout) -> Iterator[RawPair]:
    post, response = layout.columns.get("post", 0), layout.columns.get("response", 1)
    dialog, width = layout.columns.get("dialog_id"), layout.width
    needed = max(post, response, dialog or 0) + 1
    names = (
        {layout.header[response], *COLUMNS["post"], *COLUMNS["response"], *COLUMNS} if layout.header else ()
    )
    for line, cells in read_rows(file, layout):
        if len(cells) != width and (len(cells) < needed or "".join(cells[width:]).strip()):
            yield malformed(line)
        elif (
            cells[response] in names and {"post", "response"} <= (again := match_names(cells, COLUMNS)).keys()
        ):
            # Joined files repeat their header.
            if again != layout.columns:
                raise InputError(
                    f"{file}, line {line}: a header with other columns. Give joined files one by one."
                )
        else:
            yield (
                line,
                cells[post],
                cells[response],
                NO_DETAILS
                if dialog is None
                else in_dialog(parse_id(cells[dialog], f"{file}, line {line}", "dialog id")),
            )


def read_blank_line_dialogs(file: InputFile) -> Iterator[RawPair]:
    turns: list[str] = []
    for number, line in enumerate(chain(file.lines(), [""]), 1):
        if line.strip():
            turns.append(line)
            if len(turns) > MAX_TURNS:
                raise InputError(
                    f"{file}, line {number}: a dialog of over {MAX_TURNS:,} turns. Put a blank line between dialogs."
                )
        elif turns:
            for offset, (line_number, *pair) in enumerate(dialog_pairs(number - len(turns), turns)):
                yield (line_number + offset, *pair)  # type: ignore[misc]
            turns = []


def read_parallel(posts: InputFile, responses: InputFile, keys: InputFile | None = None) -> Iterator[RawPair]:
    files = [posts, responses, keys] if keys else [posts, responses]
    for number, lines in enumerate(zip_longest(*(file.lines() for file in files)), 1):
        if not any(line and line.strip() for line in lines):
            continue
        if None in lines:
            longer = next(file for file, line in zip(files, lines, strict=True) if line and line.strip())
            raise InputError(
                f"{files[lines.index(None)]}: ends at line {number - 1}, but {longer.name} goes on. "
                "Parallel files need one line each for every pair."
            )
        yield number, lines[0], lines[1], _given_label(keys, number, lines[2]) if keys else NO_DETAILS


def _given_label(file: InputFile, number: int, line: str) -> Details:
    words = line.lower().split()
    if not words:
        return NO_DETAILS
    if words[0] not in _LABELS or len(words) > 2 or words == ["positive"]:
        raise InputError(
            f"{file}, line {number}: write 'positive KEY' or 'negative KEY', such as 'positive age'."
        )
    key = _KEY_NAMES.get(words[1], words[1]) if words[1:] else None
    return Details(given_key=key, given_positive=_LABELS[words[0]])
