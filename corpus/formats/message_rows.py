"""A message a row, with its dialog's id and its speaker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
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
from corpus.formats.times import has_date, is_number, read_times, time_columns
from corpus.formats.turn_lists import TURN
from dialoom.core.errors import InputError
from dialoom.core.formats import Format
from dialoom.core.records import HEAD_RECORDS, Records, cell_text, parse_id

COLUMNS = TURN | {
    "dialog_id": (*DIALOG_ID_NAMES, "dialog", "id"),
    "position": ("turn", "turn_id"),
    "time": ("timestamp", "created_at", "sent_at", "datetime", "date", "时间"),
    "split": (),
}
REQUIRED = ("dialog_id", "role", "text")
ONE_WAY = 0.9  # the share of steps in one direction by which times show how a file is sorted


class _Message(NamedTuple):
    position: int | None
    place: int
    role: str
    text: str
    split: str
    items: Any
    time: str


def gather_messages(
    records: Records, rows: Iterable[tuple[int, dict[str, Any]]], names_titles: bool = False
) -> Iterator[Conversation]:
    """Dialogs in the order of their times, or else of their first rows. Their rows need not be adjacent."""
    rows = iter(rows)
    head = list(islice(rows, HEAD_RECORDS))
    timed = _time_columns(records, head)
    dialogs: dict[str, list[_Message]] = defaultdict(list)
    last_id, messages = object(), list[_Message]()
    for place, row in chain(head, rows):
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
        role = role_of(row["role"])
        time = " ".join(cell_text(row.get(column)) for column in timed).strip() if timed else ""
        messages.append(
            _Message(position, place, role, text, SPLIT_NAMES.get(split, split), row.get("items"), time)
        )
    if len(dialogs) > 2 and all(len(messages) == 1 for messages in dialogs.values()):
        raise InputError(
            f"{records}: no two rows have the same dialog_id, so that column seems to number the messages. "
            "Give the name dialog_id to the column that a dialog's rows share."
        )
    if timed:
        dialogs = _in_order_of_time(records, dialogs, is_guess="time" not in timed)
    for dialog_id, messages in dialogs.items():
        yield _conversation(records, dialog_id, messages, names_titles)


def _time_columns(records: Records, head: Sequence[tuple[int, dict[str, Any]]]) -> list[str]:
    rows, named = [row for _, row in head], records.settings.columns.get("time")
    others = dict.fromkeys(column for row in rows for column in row if column not in COLUMNS)
    if columns := time_columns(rows, others, bool(named)):
        return columns
    if named and not any("time" in row for row in rows):
        raise InputError(f"{records}: has no column {named!r}. Correct `time` under `files` in params.yaml.")
    for place, row in head:
        text = cell_text(row.get("time")).strip()
        if text and (named or not (is_number(text) or "position" in row)):
            raise InputError(
                f"{records.where(place)}: the time {text!r:.40} is unreadable. Write it as 2026-03-29 17:04, "
                "or put the oldest rows first and remove that column."
            )
    return []


def _in_order_of_time(
    records: Records, dialogs: dict[str, list[_Message]], is_guess: bool
) -> dict[str, list[_Message]]:
    """Help desks often export the newest row first. Then messages of the same minute stand backwards too.

    A column that was found by its content may hold birthdays, so it counts only if it runs one way.
    """
    try:
        seconds = read_times(message.time for messages in dialogs.values() for message in messages)
    except ValueError as error:
        raise InputError(f"{records}: the date {error}. Write all dates alike, as in 2026-03-29.") from None
    times = {
        dialog_id: [seconds[message.time] for message in messages if message.time in seconds]
        for dialog_id, messages in dialogs.items()
    }
    within = [fell for known in times.values() for fell in _falls(known)]
    between = _falls(min(known) for known in times.values() if known)
    falls = within or between
    if not falls or (is_guess and 1 - ONE_WAY < sum(falls) / len(falls) < ONE_WAY):
        return dialogs
    is_numbered = any(messages[0].position is not None for messages in dialogs.values())
    if not within and not is_numbered and len(between) > 1 and all(between):
        raise InputError(
            f"{records}: the newest dialog comes first, and the times don't show whether its messages run "
            "backwards too. Export the oldest rows first, or add a column `position` that numbers the messages."
        )
    step = -1 if sum(within) > len(within) / 2 else 1
    ordered = {
        dialog_id: messages if is_numbered else messages[::step]
        for dialog_id, messages in list(dialogs.items())[::step]
    }
    records.remark = "read from the last row to the first" if step < 0 else ""
    if not has_date(next(iter(seconds))):  # a clock alone starts again at midnight
        return ordered
    for dialog_id, messages in ordered.items():
        if not is_numbered and len(times[dialog_id]) == len(messages):
            messages.sort(key=lambda message: seconds[message.time])
    records.remark = f"sorted by time, from {min(seconds, key=seconds.__getitem__)}"
    starts, start = {}, float("-inf")
    for dialog_id in ordered:  # a dialog without a time stays after its neighbour
        starts[dialog_id] = start = min(times[dialog_id], default=start)
    return dict(sorted(ordered.items(), key=lambda dialog: starts[dialog[0]]))


def _falls(times: Iterable[float]) -> list[bool]:
    """For each change of time, whether it goes back."""
    return [after < before for before, after in pairwise(times) if after != before]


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
    return gather_messages(records, records.select(COLUMNS, REQUIRED, others=True))


MESSAGES = Format.of_columns("messages", COLUMNS, REQUIRED, _read, wins_over=("catalogue", "blank-lines"))
