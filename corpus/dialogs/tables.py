"""Dialogs and catalogues as CSV or TSV."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from corpus.dialogs.records import (
    Dialog,
    Item,
    parse_item,
    parse_messages,
    parse_position,
    parse_split,
)
from dialoom.core.delimited import Names, find_layout, parse_id, read_records
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile

MESSAGE_COLUMNS: Names = {
    "dialog_id": ["dialogue_id", "conversation_id", "conv_id", "session_id", "chat_id", "dialog", "id"],
    "role": ["speaker"],
    "text": ["content", "utterance", "message"],
    "position": ["turn", "turn_id"],
    "split": [],
}
ITEM_COLUMNS: Names = {
    "item_id": ["movieId", "id"],
    "title": ["movieName", "name"],
    "year": ["release_year", "release_date", "publication_year"],
}


def holds_catalogue(file: InputFile) -> bool:
    """Whether a table is a catalogue. If not, it holds messages."""
    for columns, required in ((MESSAGE_COLUMNS, ["role", "text"]), (ITEM_COLUMNS, ["item_id", "title"])):
        layout = find_layout(file, columns, required)
        if layout and layout.columns:
            return columns is ITEM_COLUMNS
    if not any(line.strip() for line in file.lines()):
        raise InputError(f"{file}: the file is empty. Save it again, or remove it.")
    for columns, present, absent in (
        (MESSAGE_COLUMNS, "role", "text"),
        (MESSAGE_COLUMNS, "text", "role"),
        (ITEM_COLUMNS, "title", "item_id"),
    ):
        if (layout := find_layout(file, columns, [present])) and layout.columns:
            raise InputError(
                f"{file}, line {layout.first_line - 1}: the header has {present} but no {absent}. "
                f"Name that column {absent}, or move the file out of the folder."
            )
    raise InputError(
        f"{file}: found no header row. Begin dialogs with dialog_id,role,text and a catalogue with "
        "item_id,title,year, or move the file out of the folder."
    )


def read_catalogue(file: InputFile) -> Iterator[Item]:
    for line, row in read_records(file, ITEM_COLUMNS, ["item_id", "title"]):
        yield parse_item(row["item_id"], row["title"], row["year"], f"{file}, line {line}")


def read_table_dialogs(file: InputFile) -> Iterator[Dialog]:
    """Dialogs in the order of their first rows. A dialog's rows need not be adjacent."""
    first_lines: dict[str, int] = {}
    rows = []
    for line, row in read_records(file, MESSAGE_COLUMNS, ["dialog_id", "role", "text"]):
        place = f"{file}, line {line}"
        if not row["dialog_id"]:
            raise InputError(f"{place}: the dialog_id is empty. Repeat it on every row of the dialog.")
        row["dialog_id"] = parse_id(row["dialog_id"], place, "dialog id")
        position = parse_position(row["position"], place)
        rows.append((first_lines.setdefault(row["dialog_id"], line), position, line, row))
    if len(first_lines) == len(rows) > 2:
        raise InputError(
            f"{file}: no two rows have the same dialog_id, so that column seems to number the messages. "
            "Give the name dialog_id to the column that a dialog's rows share."
        )
    for first_line, group in groupby(sorted(rows), lambda entry: entry[0]):
        entries = [entry[1:] for entry in group]
        _require_one_order(file, entries)
        placed = [(f"{file}, line {line}", row) for _, line, row in entries]
        place, dialog_id = f"{file}, line {first_line}", placed[0][1]["dialog_id"]
        splits = {parse_split(row["split"], at) for at, row in placed} - {""}
        if len(splits) > 1:
            raise InputError(f"{place}: dialog {dialog_id} is in more than one split. Give all its rows one.")
        messages = parse_messages([(row["role"], row["text"], at) for at, row in placed])
        yield Dialog(dialog_id, next(iter(splits), ""), messages, place=place)


def _require_one_order(file: InputFile, entries: list[tuple[int, int, dict[str, str]]]) -> None:
    """For one dialog's positions, lines and rows. Both speakers of a turn may share a position."""
    numbered = any(row["position"] for *_, row in entries)
    first_runs: dict[tuple[int, str], int] = {}
    as_written = sorted(entries, key=itemgetter(1)) if numbered else []
    for run, (position, rows) in enumerate(groupby(as_written, itemgetter(0))):
        for _, line, row in rows:
            if not row["position"]:
                raise InputError(
                    f"{file}, line {line}: the position is empty. Number every row of the dialog."
                )
            if first_runs.setdefault((position, row["role"].lower()), run) != run:
                raise InputError(
                    f"{file}, line {line}: dialog {row['dialog_id']} comes to position {position} a second time. "
                    "Give each dialog an id of its own."
                )
