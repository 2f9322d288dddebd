"""Turns a user's dialog files and catalogue into tables, with train, valid and test splits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from corpus.dialogs.json_lines import read_json_dialogs
from corpus.dialogs.records import PROMPT, SPLITS, Dialog, Item
from corpus.dialogs.schemas import CATALOGUE, MESSAGES, OPINIONS
from corpus.dialogs.settings import DialogSettings
from corpus.dialogs.tables import holds_catalogue, read_catalogue, read_table_dialogs
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile, list_files

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SPLIT_ORDER = ("train", "valid", "test")

Dropped = defaultdict[str, list[str]]


@dataclass(frozen=True)
class DialogCorpus:
    messages: pa.Table
    catalogue: pa.Table
    opinions: pa.Table
    dropped: dict[str, list[str]]  # for each reason, the dialog and position of every message left out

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
        dialog.split = dialog.split or file_split
        yield dialog


def import_dialogs(paths: Sequence[Path], settings: DialogSettings | None = None) -> DialogCorpus:
    """Read files, folders and archives of dialogs, with their catalogue."""
    dialog_files, catalogue_files = find_files(paths)
    dropped: Dropped = defaultdict(list)
    dialogs = [dialog for dialog in _distinct(dialog_files, dropped) if _drop_unspoken(dialog, dropped)]
    if not dialogs:
        raise InputError(f"{_named(paths)}: the files hold no message. Add dialogs.")
    items = _catalogue((item for file in catalogue_files for item in read_catalogue(file)), dialogs)
    if not items:
        raise InputError(f"{_named(paths)}: found no catalogue. Add a CSV file of item_id,title,year rows.")
    dialogs = _split(dialogs, settings or DialogSettings())
    if dialogs[0].split != "train":
        raise InputError(
            f"{_named(paths)}: no dialog is for training. Add some, or take test or dev out of the file's name."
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
        _table(messages, MESSAGES), _table(catalogue, CATALOGUE), _table(opinions, OPINIONS), dict(dropped)
    )


def _folder_splits(files: Sequence[InputFile]) -> list[str]:
    """The split that each file's folder names. A `dev` or `test` folder names one only beside a `train`."""
    folders = (PurePosixPath(file.member) if file.member else file.path.absolute() for file in files)
    named = [SPLITS.get(path.parent.name.lower()) for path in folders]
    return [split if split and "train" in named else "train" for split in named]


def _distinct(files: Sequence[InputFile], dropped: Dropped) -> list[Dialog]:
    """Repeats are dropped. An id that an earlier file used for another dialog gets its file's name."""
    dialogs: dict[str, Dialog] = {}
    for file, split in zip(files, _folder_splits(files), strict=True):
        own_ids: set[str] = set()
        for dialog in read_dialogs(file, split):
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
                dropped["repeated_dialog"] += [_where(dialog, at) for at in range(len(dialog.messages))]
    return list(dialogs.values())


def _drop_unspoken(dialog: Dialog, dropped: Dropped) -> bool:
    """Remove system prompts and the messages without text, and say whether any is left."""
    for position, (role, text) in enumerate(dialog.messages):
        if role == PROMPT or not text:
            dropped["system_prompt" if text else "empty_message"].append(_where(dialog, position))
    dialog.messages = [(role, text) for role, text in dialog.messages if text and role != PROMPT]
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


def _split(dialogs: list[Dialog], settings: DialogSettings) -> list[Dialog]:
    """Cut the splits that the files don't give from the latest training dialogs, which are most like new ones."""
    dialogs = sorted(dialogs, key=lambda dialog: dialog.age_rank)
    splits = {name: [dialog for dialog in dialogs if dialog.split == name] for name in SPLIT_ORDER}
    total = len(splits["train"])
    for name, share in (("test", settings.test_share), ("valid", settings.valid_share)):
        size = min(max(1, round(share * total)), len(splits["train"]) - 1)
        if share and not splits[name] and size > 0:
            splits[name] = [replace(dialog, split=name) for dialog in splits["train"][-size:]]
            del splits["train"][-size:]
    return [dialog for name in SPLIT_ORDER for dialog in splits[name]]


def _table(rows: Sequence[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table([[row[at] for row in rows] for at in range(len(schema))], schema=schema)


def _where(dialog: Dialog, position: int) -> str:
    return f"dialog {dialog.dialog_id}, message {position + 1}"


def _named(paths: Sequence[Path]) -> str:
    return ", ".join(map(str, paths))
