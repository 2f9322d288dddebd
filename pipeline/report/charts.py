"""The geometry of the charts, in percent of the plot, so that they fit any width with text of one size."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

MOST_BARS = 25
MOST_POINTS = 200


class Bar(NamedTuple):
    label: str
    value: int
    length: float


class Line(NamedTuple):
    name: str
    points: list[tuple[float, float]]  # from the top left
    low: float
    high: float
    first_epoch: int
    last_epoch: int


def largest(counts: Mapping[str, int]) -> dict[str, int]:
    """The counts in falling order. Those past `MOST_BARS` are summed into one."""
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    if len(ranked) <= MOST_BARS:
        return dict(ranked)
    rest = ranked[MOST_BARS - 1 :]
    return dict(ranked[: MOST_BARS - 1]) | {f"{len(rest):,} others": sum(count for _, count in rest)}


def bars(counts: Mapping[str, int]) -> list[Bar]:
    longest = max(counts.values(), default=0) or 1
    return [Bar(label, count, round(100 * count / longest, 2)) for label, count in counts.items()]


def line(name: str, by_epoch: Sequence[tuple[int, float]]) -> Line:
    epochs, values = zip(*by_epoch, strict=True)
    low, high = min(values), max(values)
    shown = [*by_epoch[: -1 : math.ceil(len(by_epoch) / MOST_POINTS)], by_epoch[-1]]
    points = [(_percent(epoch, epochs[0], epochs[-1]), _percent(value, high, low)) for epoch, value in shown]
    return Line(name, points, low, high, epochs[0], epochs[-1])


def _percent(value: float, start: float, end: float) -> float:
    return round(100 * abs(value - start) / abs(end - start), 2) if end != start else 50.0
