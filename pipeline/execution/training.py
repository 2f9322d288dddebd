"""What the three training stages share: a checked release, checkpoints, progress and curves."""

import csv
import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from pipeline.execution.console import progress, say
from pipeline.execution.outputs import sha256, stage_output, write_json
from pipeline.release.manifest import read_manifest, require_intact
from pipeline.workspace import layout
from pipeline.workspace.fingerprint import stage_fingerprint
from train.loop import Curve, Run

CURVES = "curves.csv"
TRAINED_ON = "trained_on.json"


@contextmanager
def training_stage(
    out: Path, stage: str, settings: BaseModel, release: Path, builds_on: Iterable[Path] = ()
) -> Iterator[tuple[Path, Run]]:
    """Yield the folder to save the model in, and the `Run` for `fit`. `builds_on` are other models' folders.

    A checkpoint is resumed only by a run with the same output, data, settings and code.
    """
    release_id = require_intact(release)
    data_id = hashlib.sha256(read_manifest(release)[0].checksums.encode()).hexdigest()
    identity = [str(out), data_id, settings.model_dump_json(), stage_fingerprint(stage)]
    identity += [sha256(path) for model in builds_on for path in sorted(model.rglob("*.safetensors"))]
    checkpoints = layout.CHECKPOINTS / stage / hashlib.sha256("\n".join(identity).encode()).hexdigest()[:16]
    with stage_output(out, stage, settings) as folder, progress(stage, "step") as on_progress:
        run = Run(checkpoints, on_progress=on_progress, on_epoch=_show_epoch, on_notice=say)
        yield folder, run
        _write_curves(folder / CURVES, run.curves)
        write_json(folder / TRAINED_ON, {"release": release_id, "data": data_id})
    shutil.rmtree(checkpoints, ignore_errors=True)


def _show_epoch(phase: str, figures: dict[str, float]) -> None:
    say(f"{phase}: " + ", ".join(f"{name} {value:.4g}" for name, value in figures.items()))


def _write_curves(path: Path, curves: dict[str, Curve]) -> None:
    """One row per epoch. `step` runs on through the phases, which gives plots one axis."""
    epochs = [{"phase": phase, **row} for phase, curve in curves.items() for row in curve]
    rows = [{"step": step, **row} for step, row in enumerate(epochs, 1)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
