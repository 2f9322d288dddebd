"""Turns a user's dialog files and catalogue into tables, with train, valid and test splits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from corpus.dialogs.catalogue import Item, by_id, parse_item
from corpus.dialogs.records import Dialog, DialogSettings, Mention, find_dialog_sources, read_distinct
from corpus.dialogs.redacting import redact_facts, redact_ids, redact_messages
from corpus.dialogs.splitting import assign_splits
from corpus.formats.conversation import PROMPT_ROLES, UNSPOKEN_ROLES, clean_text
from dialoom.core.errors import InputError
from dialoom.core.tables import described_schema, rows_table

MESSAGES = described_schema(
    ("dialog_id", pa.string(), "The dialog's id. Within a split, the oldest dialog comes first."),
    ("split", pa.string(), "train, valid or test."),
    ("position", pa.int32(), "The message's place in its dialog, from 0."),
    ("role", pa.string(), "seeker or recommender."),
    ("text", pa.string(), "The message, with HTML entities decoded. @123 marks item 123."),
)
CATALOGUE = described_schema(
    ("item_id", pa.string(), "The item's id in the source."),
    ("title", pa.string(), "The title, without its year."),
    ("year", pa.int16(), "Year of release, if known."),
)
OPINIONS = described_schema(
    ("dialog_id", pa.string(), "The dialog in which the seeker gave the opinion."),
    ("item_id", pa.string(), "The item."),
    ("liked", pa.bool_(), "Whether the seeker liked it."),
)
ANNOTATIONS = described_schema(
    ("dialog_id", pa.string(), "The dialog. If it has a row here, its other messages name no item."),
    ("position", pa.int32(), "The message that the corpus itself says names the item."),
    ("item_id", pa.string(), "The item."),
    ("start", pa.int32(), "Where the name begins in the message's text, if the corpus says so."),
    ("end", pa.int32(), "Where it ends."),
)
ITEM_FACTS = described_schema(
    ("item_id", pa.string(), "The item."),
    ("column", pa.string(), "The header of one of the catalogue's other columns."),
    ("value", pa.string(), "The cell, or one element of a JSON list."),
)


Dropped = defaultdict[str, list[str]]
_DROP_REASONS = {role: "system_prompt" if role in PROMPT_ROLES else "tool_message" for role in UNSPOKEN_ROLES}


@dataclass(frozen=True)
class DialogCorpus:
    messages: pa.Table
    catalogue: pa.Table
    opinions: pa.Table
    annotations: pa.Table
    item_facts: pa.Table
    dropped: dict[str, list[str]]  # for each reason, the place of every message or damaged record left out
    copies: int  # dialogs that repeat an earlier one, word for word or nearly
    redacted: dict[str, int]  # how many messages and dialog ids held a personal detail
    unknown_annotations: int  # those that name no item of the catalogue

    def save(self, folder: Path) -> None:
        for name, table in vars(self).items():
            if isinstance(table, pa.Table):
                pq.write_table(table, folder / f"{name}.parquet", compression="zstd")


def import_dialogs(paths: Sequence[Path | str], settings: DialogSettings | None = None) -> DialogCorpus:
    """Read files, folders and archives of dialogs, with their catalogue."""
    settings, named = settings or DialogSettings(), ", ".join(map(str, paths))
    dialog_sources, catalogue_sources = find_dialog_sources([Path(path) for path in paths], settings)
    dialogs, repeats = read_distinct(dialog_sources, settings)
    items = by_id(item for source in catalogue_sources for item in source.read())
    _add_own_items(items, dialogs)
    unknown_annotations = _resolve_mentions(dialogs, items)
    if not items:
        raise InputError(f"{named}: found no catalogue. Add a CSV file of item_id,title,year rows.")

    dropped: Dropped = defaultdict(list)
    if losses := [loss for source in dialog_sources + catalogue_sources for loss in source.records.losses()]:
        dropped["malformed"] = losses
    redacted = {"dialog_ids": redact_ids([*dialogs, *repeats])}
    dialogs = [dialog for dialog in dialogs if _drop_unspoken(dialog, dropped)]
    if not dialogs:
        raise InputError(f"{named}: the files hold no message. Add dialogs.")
    redacted["messages"] = redact_messages(dialogs, items)

    dialogs, left_out, copies = assign_splits(dialogs, settings)
    left_out["repeated_dialog"] += repeats
    for reason, group in left_out.items():
        for dialog in group:
            dropped[reason] += [_where(dialog, at) for at in range(len(dialog.messages))]
    if dialogs[0].split != "train":
        raise InputError(
            f"{named}: no dialog is for training. Add some that are no copies of held-out ones, "
            "or take test or dev out of the file's name."
        )
    return DialogCorpus(
        *_tables(dialogs, items), dict(dropped), copies + len(repeats), redacted, unknown_annotations
    )


def _add_own_items(items: dict[str, Item], dialogs: Iterable[Dialog]) -> None:
    """ReDial repeats the titles in each dialog. INSPIRED's annotations are titles, and stand in for a catalogue."""
    has_catalogue = bool(items)
    for dialog in dialogs:
        titles = dialog.extras.titles
        if dialog.extras.names_titles and not has_catalogue:
            titles = {clean_text(mention.item): mention.item for mention in dialog.mentions}
        for item_id, title in titles.items():
            if item_id not in items:
                item = parse_item(item_id, title, "", dialog.place)
                items.setdefault(item.item_id, item)


def _resolve_mentions(dialogs: Sequence[Dialog], items: dict[str, Item]) -> int:
    """Give each mention its item's id, and return how many name none and are left out."""
    namesakes = defaultdict(list)
    for item in items.values():
        for year in {item.year, None}:
            namesakes[item.title.casefold(), year].append(item.item_id)
    exact = {(item.title, item.year): item.item_id for item in reversed(items.values())}

    def find(name: str, dialog: Dialog) -> str | None:
        if not dialog.extras.names_titles and name.removeprefix("@") in items:
            return name.removeprefix("@")
        item = parse_item(name, name, "", dialog.place)
        alike = namesakes[item.title.casefold(), item.year]
        return exact.get((item.title, item.year), alike[0] if len(alike) == 1 else None)

    unknown = 0
    for dialog in dialogs:
        found = [(mention, find(mention.item, dialog)) for mention in dialog.mentions]
        dialog.mentions = [mention._replace(item=item_id) for mention, item_id in found if item_id]
        unknown += len(found) - len(dialog.mentions)
    return unknown


def _drop_unspoken(dialog: Dialog, dropped: Dropped) -> bool:
    """Remove prompts, tool traffic and the messages without text, and say whether any is left."""
    kept = []
    for position, (role, text) in enumerate(dialog.messages):
        if text and role not in UNSPOKEN_ROLES:
            kept.append(position)
        else:
            dropped[_DROP_REASONS.get(role, "empty_message")].append(_where(dialog, position))
    dialog.messages = [dialog.messages[position] for position in kept]
    positions = {old: new for new, old in enumerate(kept)} if dialog.mentions else {}
    dialog.mentions = [
        mention._replace(position=positions[mention.position])
        for mention in dialog.mentions
        if mention.position in positions
    ]
    return bool(kept)


def _tables(
    dialogs: Sequence[Dialog], items: dict[str, Item]
) -> tuple[pa.Table, pa.Table, pa.Table, pa.Table, pa.Table]:
    messages, opinions, annotations = [], [], []
    for dialog in dialogs:
        name = dialog.dialog_id
        messages += [(name, dialog.split, at, *message) for at, message in enumerate(dialog.messages)]
        opinions += [
            (name, item, liked) for item, liked in sorted(dialog.extras.liked.items()) if item in items
        ]
        annotations += [
            (name, found.position, found.item, *_span(found, dialog)) for found in dialog.mentions
        ]
    in_order = sorted(items.values(), key=lambda item: (len(item.item_id), item.item_id))
    facts = redact_facts([(item.item_id, *fact) for item in in_order for fact in item.facts])
    return (
        rows_table(messages, MESSAGES),
        rows_table(((item.item_id, item.title, item.year) for item in in_order), CATALOGUE),
        rows_table(opinions, OPINIONS),
        rows_table(dict.fromkeys(annotations), ANNOTATIONS),
        rows_table(facts, ITEM_FACTS),
    )


def _span(mention: Mention, dialog: Dialog) -> tuple[int | None, int | None]:
    """Cleaning and redaction move the words, so take them where they stand nearest to their old place."""
    _, text = dialog.messages[mention.position]
    starts = [found.start() for found in re.finditer(re.escape(mention.words), text)] if mention.words else []
    if not starts:
        return None, None
    start = min(starts, key=lambda start: abs(start - mention.near))
    return start, start + len(mention.words)


def _where(dialog: Dialog, position: int) -> str:
    return f"dialog {dialog.dialog_id}, message {position + 1}"
