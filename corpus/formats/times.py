"""The times of a table's messages, however a help desk or a spreadsheet wrote them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from dateutil import parser

from dialoom.core.records import cell_text

MAX_CHARS = 50
MIN_UNIX_TIME = 1e9  # a smaller number is more likely a duration
NO_DATE = datetime(2000, 1, 1)  # dateutil would otherwise fill in today's
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b")
_DATE = re.compile(r"\d[/.年-]\d\d?[/.月-]\d|\d[ -][A-Za-z]{3,9}[ ,-]+\d\d|[A-Za-z]{3}\.? \d")
_NO_VERSION = re.compile(r"\d{4}|[/:a-z]")  # 1.12.10 is a date only under a header that says so
_CLOCK = re.compile(r"\d:\d\d")
_CHINESE = str.maketrans({"年": "/", "月": "/", "日": " "})
_HALF_OF_DAY = re.compile(r"([上下])午 ?([\d:]+)")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def has_date(text: str) -> bool:
    return is_number(text) or bool(_DATE.search(text))


def _may_be_time(text: str) -> bool:
    return not is_number(text) and bool(_NO_VERSION.search(text))


def time_columns(rows: Sequence[Mapping[str, Any]], others: Iterable[str], is_named: bool) -> list[str]:
    """The columns that together give a row's time: one with a date, and `time` if that has only the clock.

    A ticket's dates repeat in each of its rows, so a message's own are those that vary most.
    """

    def cells(column: str) -> list[str]:
        return [text for row in rows if (text := cell_text(row.get(column)).strip())]

    def is_dated(column: str) -> bool:
        texts = [text for text in cells(column) if column == "time" or _may_be_time(text)]
        dated = sum(has_date(text) and _seconds(text) is not None for text in texts)
        return dated > len(cells(column)) / 2

    if is_named and is_dated("time"):
        return ["time"]
    dated = max(filter(is_dated, ["time", *others]), key=lambda name: len({*cells(name)}), default=None)
    clocks = [text for text in cells("time") if _CLOCK.search(text) and not has_date(text)]
    if clocks and not (dated and any(map(_CLOCK.search, cells(dated)))):
        return [dated, "time"] if dated else ["time"]
    return [dated] if dated and not is_named else []


def read_times(texts: Iterable[str]) -> dict[str, float]:
    """For each text that holds a time, a number in the order of the times. ValueError if the dates clash."""
    distinct = dict.fromkeys(texts)
    day_first = _is_day_first(distinct)
    return {text: time for text in distinct if (time := _seconds(text, day_first)) is not None}


def _is_day_first(texts: Iterable[str]) -> bool:
    """Where no number is over 12, the right reading is the one in which neighbouring rows are closer in time."""
    found = (_DAY_AND_MONTH.search(text[:MAX_CHARS]) for text in texts)
    dates = [(int(date[1]), int(date[2]), int(date[3]), date[0]) for date in found if date]
    day_first = next((text for first, _, _, text in dates if first > 12), None)
    month_first = next((text for _, second, _, text in dates if second > 12), None)
    if day_first and month_first:
        raise ValueError(f"{day_first} begins with the day, but {month_first} with the month")
    if day_first or month_first:
        return bool(day_first)

    def travel(days: Iterable[int]) -> int:
        return sum(abs(after - before) for before, after in pairwise(days))

    return travel(366 * year + 31 * month + day for day, month, year, _ in dates) < travel(
        366 * year + 31 * month + day for month, day, year, _ in dates
    )


def _seconds(text: str, day_first: bool = False) -> float | None:
    if not text or len(text) > MAX_CHARS:
        return None
    if is_number(text) and float(text) >= MIN_UNIX_TIME:
        return float(text)
    try:
        moment = datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        if is_number(text):
            return None
        text = _HALF_OF_DAY.sub(lambda half: f"{half[2]} {'am' if half[1] == '上' else 'pm'}", text)
        day_first &= bool(_DAY_AND_MONTH.search(text))  # dateutil would also turn 2026/03/05 round
        try:
            moment = parser.parse(
                text.translate(_CHINESE), default=NO_DATE, dayfirst=day_first, ignoretz=True
            )
        except ValueError, ArithmeticError:
            return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
