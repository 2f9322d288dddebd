"""Dialogs and catalogues as CSV or TSV."""

from collections.abc import Iterator
from itertools import groupby

from corpus.delimited import Names, find_layout, read_records
from corpus.dialogs.records import Dialog, Item, parse_item, parse_messages, parse_position, parse_split
from corpus.errors import InputError
from corpus.files import InputFile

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
        position = parse_position(row["position"], place)
        rows.append((first_lines.setdefault(row["dialog_id"], line), position, line, row))
    if len(first_lines) == len(rows) > 2:
        raise InputError(
            f"{file}: no two rows have the same dialog_id, so that column seems to number the messages. "
            "Give the name dialog_id to the column that a dialog's rows share."
        )
    for first_line, group in groupby(sorted(rows), lambda entry: entry[0]):
        placed = [(f"{file}, line {line}", row) for *_, line, row in group]
        place, dialog_id = f"{file}, line {first_line}", placed[0][1]["dialog_id"]
        splits = {parse_split(row["split"], at) for at, row in placed} - {None}
        if len(splits) > 1:
            raise InputError(f"{place}: dialog {dialog_id} is in more than one split. Give all its rows one.")
        messages = parse_messages([(row["role"], row["text"], at) for at, row in placed])
        yield Dialog(dialog_id, next(iter(splits), None), messages, place=place)
