"""Lays metrics out as tables and charts. A chart is in percent of its plot, so it fits any width."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

MISSING = "–"


class FigureTable(NamedTuple):
    title: str
    columns: list[str]  # empty for a plain list of figures
    rows: dict[str, list[str]]


def words(name: str) -> str:
    return name.replace("_", " ")


def number(value: Any) -> str:
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(number, value))
    if isinstance(value, float):
        return f"{value:,.3f}" if abs(value) < 10 else f"{value:,.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def figure_tables(metrics: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[FigureTable]:
    """Groups that share a figure, such as a model and its baselines, become the columns of one table."""
    title = " · ".join(map(words, path))
    groups = {name: group for name, group in metrics.items() if isinstance(group, Mapping) and group}
    plain = _cells(metrics)
    flat = {name: _cells(group) for name, group in groups.items() if _is_flat(group)}
    # Figures that a group repeats are the model's own, and the group is their baseline.
    if "model" not in flat and (
        repeated := [name for name in plain if any(name in cells for cells in flat.values())]
    ):
        flat = {"model": {name: plain.pop(name) for name in repeated}} | flat
    if plain:
        yield FigureTable(title, [], {name: [cell] for name, cell in plain.items()})
    columns = {
        name: cells
        for name, cells in flat.items()
        if any(cells.keys() & flat[other].keys() for other in flat if other != name)
    }
    if columns:
        names = dict.fromkeys(name for cells in columns.values() for name in cells)
        rows = {name: [cells.get(name, MISSING) for cells in columns.values()] for name in names}
        yield FigureTable(title, [words(name) for name in columns], rows)
    for name, group in groups.items():
        if name not in columns:
            yield from figure_tables(group, (*path, name))


def _is_flat(group: Mapping[str, Any]) -> bool:
    return not any(isinstance(value, Mapping) for value in group.values())


def _cells(group: Mapping[str, Any]) -> dict[str, str]:
    """The group's own figures as text, each with its confidence interval if it has one."""
    figures = {name: value for name, value in group.items() if not isinstance(value, Mapping)}
    cells = {name: number(value) for name, value in figures.items()}
    for name in figures:
        if {f"{name}_low", f"{name}_high"} <= figures.keys():
            cells[name] += f"\n({cells.pop(f'{name}_low')}–{cells.pop(f'{name}_high')})"
    return {words(name): cell for name, cell in cells.items()}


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
