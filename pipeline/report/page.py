"""Renders releases, models and evaluations as one HTML page that needs no other file and runs no script.

The page is made from releases, never from the stages' own folders, so it cannot show what cleaning removed.
"""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from dialoom.core.errors import InputError
from dialoom.core.provenance import METRICS, PROVENANCE
from kg.iri import iri_label
from pipeline.execution.outputs import read_json
from pipeline.release.manifest import read_manifest, require_intact
from pipeline.report.releases import evenly, summarise_graph, summarise_links, summarise_triples

COUNTS = ("rows_in", "rows_out", "dropped")


def render_report(
    releases: Sequence[Path], models: Sequence[Path] = (), evaluations: Sequence[Path] = ()
) -> str:
    page: dict[str, Any] = {"releases": [], "stages": {}, "curves": {}, "evaluations": {}}
    for release in releases:
        release_id, manifest = require_intact(release), read_manifest(release)[0]
        page["releases"].append((manifest, release_id))
        page["stages"] |= {stage: record.metrics for stage, record in manifest.stages.items()}
        if "item_links" in manifest.tables:
            page["links"] = summarise_links(release)
        if "edges" in manifest.tables:
            page["graph"] = summarise_graph(release)
        if "positions" in manifest.tables:
            page["triples"] = summarise_triples(release)
    for model in models:
        stage = _stage_of(model, "train-")
        page["stages"][stage] = read_json(model / METRICS)
        page["curves"][stage] = read_curves(model)
    for folder in evaluations:
        page["evaluations"][_stage_of(folder, "evaluate-")] = read_evaluation(folder)
    return _environment().get_template("page.html").render(page, stylesheet="style.css")


def _stage_of(folder: Path, prefix: str) -> str:
    stage = read_json(folder / PROVENANCE)["stage"] if (folder / PROVENANCE).is_file() else ""
    if not stage.startswith(prefix):
        raise InputError(
            f"{folder}: not the output of a {prefix}* stage. Name such a folder, or run `dvc repro`."
        )
    return stage


def _without_counts(metrics: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in metrics.items() if name not in COUNTS}


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pipeline.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "bars": bars,
        "largest": largest,
        "figure_tables": figure_tables,
        "number": number,
        "words": words,
        "iri_label": iri_label,
        "without_counts": _without_counts,
    }
    return environment


SAMPLE_REPLIES = 12
NOT_CURVES = ("step", "phase", "epoch")


class Evaluation(NamedTuple):
    metrics: dict[str, Any]
    samples: list[dict[str, Any]]


def read_curves(model: Path) -> dict[str, list[Line]]:
    """One line for each figure of each training phase."""
    series: dict[str, dict[str, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    with (model / "curves.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            for name, cell in row.items():
                if name not in NOT_CURVES and cell and math.isfinite(float(cell)):
                    series[row["phase"]][name].append((int(row["epoch"]), float(cell)))
    return {phase: [line(*figure) for figure in figures.items()] for phase, figures in series.items()}


def read_evaluation(folder: Path) -> Evaluation:
    return Evaluation(read_json(folder / METRICS), evenly(read_json(folder / "samples.json"), SAMPLE_REPLIES))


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
    """In percent of the plot, as a bar is, so that a chart fits any width."""
    epochs, values = zip(*by_epoch, strict=True)
    low, high = min(values), max(values)
    shown = [*by_epoch[: -1 : math.ceil(len(by_epoch) / MOST_POINTS)], by_epoch[-1]]
    points = [(_percent(epoch, epochs[0], epochs[-1]), _percent(value, high, low)) for epoch, value in shown]
    return Line(name, points, low, high, epochs[0], epochs[-1])


def _percent(value: float, start: float, end: float) -> float:
    return round(100 * abs(value - start) / abs(end - start), 2) if end != start else 50.0
