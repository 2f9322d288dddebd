"""Turns a user's dialog files and catalogue into tables, with train, valid and test splits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from corpus.dialogs.json_lines import read_json_dialogs
from corpus.dialogs.records import SPLITS, Dialog, Item
from corpus.dialogs.redacting import redact_ids, redact_messages
from corpus.dialogs.schemas import CATALOGUE, MESSAGES, OPINIONS
from corpus.dialogs.settings import DialogSettings
from corpus.dialogs.splitting import SPLIT_ORDER, assign_splits
from corpus.dialogs.tables import holds_catalogue, read_catalogue, read_table_dialogs
from corpus.roles import PROMPT_ROLES, UNSPOKEN_ROLES
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile, list_files

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")

Dropped = defaultdict[str, list[str]]


@dataclass(frozen=True)
class DialogCorpus:
    messages: pa.Table
    catalogue: pa.Table
    opinions: pa.Table
    dropped: dict[str, list[str]]  # for each reason, the dialog and position of every message left out
    copies: int  # dialogs that repeat an earlier one, word for word or nearly
    redacted: dict[str, int]  # how many messages and dialog ids held a personal detail

    def save(self, folder: Path) -> None:
        for name in ("messages", "catalogue", "opinions"):
            pq.write_table(getattr(self, name), folder / f"{name}.parquet", compression="zstd")


def find_files(paths: Sequence[Path]) -> tuple[list[InputFile], list[InputFile]]:
    """The files that hold dialogs, and those that hold a catalogue."""
    dialogs: list[InputFile] = []
    catalogues: list[InputFile] = []
    for file in list_files(paths):
        if not file.is_note:
            is_catalogue = file.suffix not in JSON_SUFFIXES and holds_catalogue(file)
            (catalogues if is_catalogue else dialogs).append(file)
    if not dialogs:
        raise InputError(
            f"{_named(paths)}: found no dialogs. Add ReDial's zip, or a .jsonl or .csv file of dialogs."
        )
    return dialogs, catalogues


def read_dialogs(file: InputFile, default_split: str = "train") -> Iterator[Dialog]:
    """A dialog that names no split takes the one in its file's name, as in `test_data.jsonl`."""
    named = [SPLITS[word] for word in re.findall(r"[a-z]+", file.name.lower()) if word in SPLITS]
    file_split = named[0] if len(set(named)) == 1 else default_split
    for dialog in (read_json_dialogs if file.suffix in JSON_SUFFIXES else read_table_dialogs)(file):
        dialog.split, dialog.file = dialog.split or file_split, str(file)
        yield dialog


def import_dialogs(paths: Sequence[Path], settings: DialogSettings | None = None) -> DialogCorpus:
    """Read files, folders and archives of dialogs, with their catalogue."""
    dialog_files, catalogue_files = find_files(paths)
    dropped: Dropped = defaultdict(list)
    dialogs, repeats = _distinct(dialog_files)
    items = _catalogue((item for file in catalogue_files for item in read_catalogue(file)), dialogs)
    if not items:
        raise InputError(f"{_named(paths)}: found no catalogue. Add a CSV file of item_id,title,year rows.")
    redacted = {"dialog_ids": redact_ids([*dialogs, *repeats])}
    dialogs = [dialog for dialog in dialogs if _drop_unspoken(dialog, dropped)]
    if not dialogs:
        raise InputError(f"{_named(paths)}: the files hold no message. Add dialogs.")
    redacted["messages"] = redact_messages(dialogs, items)
    dialogs, left_out, copies = assign_splits(dialogs, settings or DialogSettings())
    left_out["repeated_dialog"] += repeats
    for reason, group in left_out.items():
        for dialog in group:
            dropped[reason] += [_where(dialog, at) for at in range(len(dialog.messages))]
    if dialogs[0].split != "train":
        raise InputError(
            f"{_named(paths)}: no dialog is for training. Add some that are no copies of held-out ones, "
            "or take test or dev out of the file's name."
        )
    messages = [
        (dialog.dialog_id, dialog.split, position, role, text)
        for dialog in dialogs
        for position, (role, text) in enumerate(dialog.messages)
    ]
    opinions = [
        (dialog.dialog_id, item_id, liked)
        for dialog in dialogs
        for item_id, liked in sorted(dialog.liked.items())
        if item_id in items
    ]
    by_id = sorted(items.values(), key=lambda item: (len(item.item_id), item.item_id))
    catalogue = [(item.item_id, item.title, item.year) for item in by_id]
    return DialogCorpus(
        _table(messages, MESSAGES),
        _table(catalogue, CATALOGUE),
        _table(opinions, OPINIONS),
        dict(dropped),
        copies + len(repeats),
        redacted,
    )


def _folder_splits(files: Sequence[InputFile]) -> list[str]:
    """The split that each file's folder names. A `dev` or `test` folder names one only beside a `train`."""
    folders = (PurePosixPath(file.member) if file.member else file.path.absolute() for file in files)
    named = [SPLITS.get(path.parent.name.lower()) for path in folders]
    return [split if split and "train" in named else "train" for split in named]


def _distinct(files: Sequence[InputFile]) -> tuple[list[Dialog], list[Dialog]]:
    """The dialogs, and their repeats. An id that an earlier file used for another dialog gets its file's name."""
    dialogs: dict[str, Dialog] = {}
    repeats = []
    for file, split in zip(files, _folder_splits(files), strict=True):
        own_ids: set[str] = set()
        for dialog in _hear_system(list(read_dialogs(file, split))):
            while (
                dialog.dialog_id not in own_ids
                and dialogs.get(dialog.dialog_id, dialog).messages != dialog.messages
            ):
                dialog.dialog_id = f"{file.name}:{dialog.dialog_id}"
            first = dialogs.setdefault(dialog.dialog_id, dialog)
            if first.messages != dialog.messages:
                raise InputError(
                    f"{dialog.place}: the id {dialog.dialog_id} is taken by {first.place}. Change one."
                )
            if first is dialog:
                own_ids.add(dialog.dialog_id)
            else:
                first.split = max(first.split, dialog.split, key=SPLIT_ORDER.index)
                repeats.append(dialog)
    return list(dialogs.values()), repeats


def _hear_system(dialogs: list[Dialog]) -> list[Dialog]:
    """Research corpora call the recommender `system`. It is that only in a file where nobody else answers.

    What it says before the seeker has spoken can't be told from a prompt, and stays one.
    """
    if any(role == "recommender" for dialog in dialogs for role, _ in dialog.messages):
        return dialogs
    for dialog in dialogs:
        asked = False
        for position, (role, text) in enumerate(dialog.messages):
            asked |= role == "seeker"
            if asked and role == "system":
                dialog.messages[position] = "recommender", text
    return dialogs


def _drop_unspoken(dialog: Dialog, dropped: Dropped) -> bool:
    """Remove prompts, tool traffic and the messages without text, and say whether any is left."""
    for position, (role, text) in enumerate(dialog.messages):
        if role in UNSPOKEN_ROLES:
            dropped["system_prompt" if role in PROMPT_ROLES else "tool_message"].append(
                _where(dialog, position)
            )
        elif not text:
            dropped["empty_message"].append(_where(dialog, position))
    dialog.messages = [(role, text) for role, text in dialog.messages if text and role not in UNSPOKEN_ROLES]
    return bool(dialog.messages)


def _catalogue(listed: Iterable[Item], dialogs: Iterable[Dialog]) -> dict[str, Item]:
    items: dict[str, Item] = {}
    for item in listed:
        first = items.setdefault(item.item_id, item)
        if first != item:
            raise InputError(f"{item.place}: the id {item.item_id} is taken by {first.place}. Change one.")
    for dialog in dialogs:
        for item in dialog.items:
            items.setdefault(item.item_id, item)
    return items


def _table(rows: Sequence[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table([[row[at] for row in rows] for at in range(len(schema))], schema=schema)


def _where(dialog: Dialog, position: int) -> str:
    return f"dialog {dialog.dialog_id}, message {position + 1}"


def _named(paths: Sequence[Path]) -> str:
    return ", ".join(map(str, paths))
