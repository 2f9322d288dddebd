"""A message a row, with its dialog's id and its speaker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple

from corpus.formats.conversation import (
    DIALOG_ID_NAMES,
    NO_EXTRAS,
    SPLIT_NAMES,
    Conversation,
    Extras,
    annotations_of,
    role_of,
    spoken_part,
    text_of,
)
from corpus.formats.turn_lists import TURN
from dialoom.core.errors import InputError
from dialoom.core.formats import Format
from dialoom.core.records import Records, cell_text, parse_id

COLUMNS = TURN | {
    "dialog_id": (*DIALOG_ID_NAMES, "dialog", "id"),
    "position": ("turn", "turn_id"),
    "time": ("timestamp", "created_at", "sent_at", "datetime", "date", "时间"),
    "split": (),
}
REQUIRED = ("dialog_id", "role", "text")
MIN_UNIX_TIME = 1e9  # a smaller number is more likely a duration


class _Message(NamedTuple):
    position: int | None
    place: int
    role: str
    text: str
    split: str
    items: Any
    time: float | None


def gather_messages(
    records: Records, rows: Iterable[tuple[int, dict[str, Any]]], names_titles: bool = False
) -> Iterator[Conversation]:
    """Dialogs in the order of their times, or else of their first rows. Their rows need not be adjacent."""
    dialogs: dict[str, list[_Message]] = defaultdict(list)
    last_id, messages = object(), list[_Message]()
    for place, row in rows:
        if (text := text_of(row["text"])) is None:
            records.skip(place, "the message has no text")
            continue
        if not row.get("items"):  # spans count in the text as written
            text = spoken_part(text)
        if row["dialog_id"] != last_id:
            last_id = row["dialog_id"]
            messages = dialogs[parse_id(last_id, records.where(place), "dialog id")]
        position = _position(row["position"], records, place) if "position" in row else None
        split = role_of(row["split"]) if "split" in row else ""
        role, time = role_of(row["role"]), _time(row["time"], records, place) if "time" in row else None
        messages.append(
            _Message(position, place, role, text, SPLIT_NAMES.get(split, split), row.get("items"), time)
        )
    if len(dialogs) > 2 and all(len(messages) == 1 for messages in dialogs.values()):
        raise InputError(
            f"{records}: no two rows have the same dialog_id, so that column seems to number the messages. "
            "Give the name dialog_id to the column that a dialog's rows share."
        )
    if all(message.time is not None for messages in dialogs.values() for message in messages):
        dialogs = _in_order_of_time(dialogs)
    for dialog_id, messages in dialogs.items():
        yield _conversation(records, dialog_id, messages, names_titles)


def _in_order_of_time(dialogs: dict[str, list[_Message]]) -> dict[str, list[_Message]]:
    """Help desks often export the newest row first. Then messages of the same minute stand backwards too."""

    def time(message: _Message) -> float:
        return message.time or 0

    spans = [time(messages[-1]) - time(messages[0]) for messages in dialogs.values()]
    step = -1 if sum(span < 0 for span in spans) > sum(span > 0 for span in spans) else 1
    ordered = [
        (dialog_id, sorted(messages[::step], key=time) if messages[0].position is None else messages)
        for dialog_id, messages in dialogs.items()
    ]
    return dict(sorted(ordered[::step], key=lambda dialog: time(dialog[1][0])))


def _conversation(
    records: Records, dialog_id: str, messages: list[_Message], names_titles: bool
) -> Conversation:
    first_place = messages[0].place
    positions = [message.position for message in messages if message.position is not None]
    if positions and (len(positions) < len(messages) or positions != sorted(positions)):
        _require_one_order(records, dialog_id, messages)
        messages.sort(key=lambda message: message[:2])
    _, places, roles, texts, splits, items, _ = zip(*messages, strict=True)
    if len(set(splits) - {""}) > 1:
        raise InputError(
            f"{records.where(first_place)}: dialog {dialog_id} is in more than one split. Give all its rows one."
        )
    annotations = [
        found for turn, named in enumerate(items) if named for found in annotations_of(turn, named)
    ]
    extras = Extras(annotations=annotations, names_titles=names_titles) if annotations else NO_EXTRAS
    return Conversation(first_place, texts, roles, dialog_id, max(splits), places, extras=extras)


def _position(value: Any, records: Records, place: int) -> int | None:
    digits = cell_text(value).strip().removesuffix(".0")
    if digits and (not digits.isdecimal() or len(digits) > 30):
        raise InputError(
            f"{records.where(place)}: the position {value!r:.40} is no whole number. "
            "Count from 0, or if these are times, name the column `time` instead."
        )
    return int(digits) if digits else None


def _time(value: Any, records: Records, place: int) -> float | None:
    """From Unix time or ISO 8601. Another form is a fault only in a column that the user has named."""
    text = cell_text(value).strip()
    try:
        if text.replace(".", "", 1).isdecimal() and float(text) >= MIN_UNIX_TIME:
            return float(text)
        moment = datetime.fromisoformat(text.removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        if "time" not in records.settings.columns:
            return None
        raise InputError(
            f"{records.where(place)}: the time {value!r:.40} is unreadable. Write it as 2026-03-29 17:04."
        ) from None


def _require_one_order(records: Records, dialog_id: str, messages: list[_Message]) -> None:
    """Both speakers of a turn may share a position, but none may come round again."""
    first_runs: dict[tuple[int | None, str], int] = {}
    for run, (position, alike) in enumerate(groupby(messages, lambda message: message.position)):
        for message in alike:
            where = records.where(message.place)
            if position is None:
                raise InputError(f"{where}: the position is empty. Number every row of the dialog.")
            if first_runs.setdefault((position, message.role), run) != run:
                raise InputError(
                    f"{where}: dialog {dialog_id} comes to position {position} a second time. "
                    "Give each dialog an id of its own."
                )


def _read(records: Records) -> Iterator[Conversation]:
    return gather_messages(records, records.select(COLUMNS, REQUIRED))


MESSAGES = Format.of_columns("messages", COLUMNS, REQUIRED, _read, wins_over=("catalogue", "blank-lines"))
