"""Raw data stays out of git and DVC's cache, so a copy of a workspace comes without it.

An experiment's temporary copy borrows it from the original. A clone goes on with what `dvc pull` fetched.
"""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

from dialoom.core.errors import InputError
from dialoom.core.files import walk
from dialoom.core.yaml_files import read_yaml
from pipeline.execution.console import say
from pipeline.execution.outputs import require_one_run, sha256
from pipeline.stages import table
from pipeline.workspace import layout
from pipeline.workspace.params import AbsentInputError, Params, section_model, workspace_stages

ABSENT_NOTE = (
    "The raw data is not in this copy of the workspace. Put it here, or delete this file to do without.\n"
)


def provide_inputs(params: Params) -> None:
    """DVC needs every folder that a stage depends on, even an empty one."""
    if not layout.DVC_YAML.exists():
        return
    stages = workspace_stages()
    inputs = {getattr(params.inputs, name) for stage in stages for name in stage.inputs}
    if original := _original_workspace():
        given = {branch.freeze.out for branch in table.BRANCHES.values() if branch.freeze not in stages}
        for path in (*inputs, *given, layout.DOWNLOADS):
            _borrow(original, path)
    for folder in (path for path in inputs if path.parent == layout.DATA):
        if not folder.exists() and not _is_added_to_dvc(folder):
            folder.mkdir(parents=True)
            if folder in _inputs_that_had_files():
                (folder / layout.ABSENT).write_bytes(ABSENT_NOTE.encode())
            else:
                (folder / layout.PLACEHOLDER).touch()
        elif (folder / layout.ABSENT).exists() and any(walk(folder)):
            (folder / layout.ABSENT).unlink()


def require_imports_to_survive(params: Params) -> None:
    """DVC deletes an output before its stage runs, unless dvc.yaml says `persist`. That of version 0.1 does not.

    In a clone of such a workspace, the run has to stop here, before it reaches an import that it can't make again.
    """
    if not layout.DVC_YAML.exists():
        return
    entries = read_yaml(layout.DVC_YAML)["stages"]
    imports = (stage for stage in table.stages() if stage.name.startswith("import-"))
    for stage in imports:
        entry = entries.get(stage.name, {})
        if stage.out.as_posix() in entry.get("outs", ()) and not entry.get("frozen") and stage.out.exists():
            for folder in _inputs_that_had_files() & {getattr(params.inputs, name) for name in stage.inputs}:
                if folder.is_dir() and not any(walk(folder)):
                    raise InputError(
                        f"{folder}: the raw data is not in this copy of the workspace, and with this dvc.yaml "
                        f"DVC would delete {stage.out}. Run `dialoom upgrade` to keep that, or put the files there."
                    )


def unlisted_inputs(stage: table.Stage, params: Params) -> str:
    """The hashes of files that the stage reads and dvc.yaml does not list, as lines for its fingerprint.

    They are what only an endpoint needs, and inputs that are newer than the workspace.
    """
    names = [name for name in stage.inputs if name not in params.inputs.model_fields_set]
    section = params.values.get(stage.section)
    if isinstance(section, dict) and section.get("endpoint"):
        names += stage.endpoint_inputs
    places = (getattr(params.inputs, name) for name in names)
    files = sorted(file for place in places if place.exists() for file in walk(place))
    return "".join(f"{file.as_posix()} {sha256(file)}\n" for file in files)


def keep_pulled_output(stage: table.Stage, params: Params, absent: AbsentInputError) -> None:
    """Stand in for a stage whose raw data is absent, if its output was made with today's settings."""
    model = section_model(stage.section)
    last_run = _locked_stages().get(stage.name, {})
    locked = last_run.get("params", {}).get(layout.PARAMS.name, {})
    if not stage.out.exists():
        raise InputError(f"{absent} Put the files there, or run `dvc pull` for {stage.out}.")
    if model.model_validate(locked.get(stage.section) or {}) != params.section(stage.section, model):
        raise InputError(
            f"{absent} Put the files there, or undo the change to {stage.section} in params.yaml."
        )
    hashes = {Path(dependency["path"]): dependency.get("md5") for dependency in last_run.get("deps", ())}
    for path in (getattr(params.inputs, name) for name in stage.inputs):
        if path.is_file() and hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest() != hashes.get(
            path
        ):
            raise InputError(f"{absent} Put the files there, or undo the change to {path}.")
    try:
        require_one_run([*stage.reads, stage.out])
    except InputError:
        raise InputError(
            f"{absent} {stage.out} or its inputs have changed. Put the files there, or run `dvc pull --force`."
        ) from None
    say(f"{absent} Keeping {stage.out}.")


def _original_workspace() -> Path | None:
    """DVC names it while `dvc exp run --temp` or `--queue` works in a copy below its .dvc folder."""
    root = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    return root if Path.cwd().resolve().is_relative_to(root / ".dvc") else None


def _borrow(original: Path, path: Path) -> None:
    is_within = not path.is_absolute() and ".." not in path.parts
    if is_within and (original / path).exists() and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if (original / path).is_dir():
            shutil.copytree(original / path, path, copy_function=_link_or_copy)
        else:
            _link_or_copy(original / path, path)


def _link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(Path(source).resolve(), target)
    except OSError:  # another disk, or one without hard links
        shutil.copy2(source, target)


def _is_added_to_dvc(folder: Path) -> bool:
    return any(Path(f"{path}.dvc").exists() for path in (folder, folder.parent))


def _inputs_that_had_files() -> set[Path]:
    return {
        Path(dependency["path"])
        for entry in _locked_stages().values()
        for dependency in entry.get("deps", ())
        if dependency.get("size")
    }


def _locked_stages() -> dict[str, Any]:
    """What DVC recorded of each stage's last run."""
    return (read_yaml(layout.DVC_LOCK) or {}).get("stages", {}) if layout.DVC_LOCK.exists() else {}
