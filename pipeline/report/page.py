"""Renders releases, models and evaluations as one HTML page that needs no other file and runs no script.

The page is made from releases, never from the stages' own folders, so it cannot show what cleaning removed.
"""

import csv
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from dialoom.core.errors import InputError
from dialoom.core.provenance import METRICS, PROVENANCE
from kg.iri import iri_label
from pipeline.execution.outputs import read_json
from pipeline.release.manifest import read_manifest, require_intact
from pipeline.report import figures
from pipeline.report.figures import Line, line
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
        "bars": figures.bars,
        "largest": figures.largest,
        "figure_tables": figures.figure_tables,
        "number": figures.number,
        "words": figures.words,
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
