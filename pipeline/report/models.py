"""What the report shows of trained models and their evaluations."""

import csv
import math
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from dialoom.core.provenance import METRICS
from pipeline.execution.outputs import read_json
from pipeline.report.charts import Line, line
from pipeline.report.sampling import evenly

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
