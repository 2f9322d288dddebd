"""Runs a stage, or a whole workspace, from Python. Faults that the user can fix are raised as DialoomError."""

import os
import subprocess
import sys
import sysconfig
from contextlib import chdir
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from dialoom.core.errors import DialoomError, InputError
from pipeline.cli import COMMANDS, ERROR_PREFIX, error_line
from pipeline.stages.table import stages
from pipeline.workspace import layout


def run_stage(name: str, workspace: str | Path = ".", /, **options: Any) -> None:
    """Run one stage or other subcommand, without DVC. Relative paths start at `workspace`.

    The process's working folder is `workspace` meanwhile, so run one stage at a time.
    """
    command, arguments = _find(name)
    run = import_module(COMMANDS[command]).run
    try:
        signature(run).bind(*arguments, **options)
    except TypeError as error:
        raise InputError(
            f"{name}: {error}. Its options are {', '.join(signature(run).parameters)}."
        ) from None
    try:
        with chdir(workspace):
            run(*arguments, **options)
    except Exception as error:
        if isinstance(error, DialoomError) or (line := error_line(error)) is None:
            raise
        raise InputError(line) from error


def build_workspace(folder: str | Path = ".", *targets: str) -> None:
    """Run what is out of date, as `dvc repro` does: every stage, or the `targets` and those before them."""
    if not Path(folder, layout.DVC_YAML).exists():
        raise InputError(f"{folder}: not a workspace. Check the path, or make one with `dialoom init`.")
    # A notebook's kernel may run in an environment that is not on the PATH, and shows only Python's own output.
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    errors = []
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "dvc", "repro", *targets],
        cwd=folder,
        env=os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as dvc:
        for line in dvc.stdout or ():
            sys.stderr.write(line)
            if line.startswith((ERROR_PREFIX, "ERROR: ")):  # a stage's own error comes before DVC's
                errors.append(line.partition(": ")[2].strip())
    if dvc.returncode:
        raise DialoomError(errors[0] if errors else f"`dvc repro` ended with status {dvc.returncode}.")


def _find(name: str) -> tuple[str, list[str]]:
    """The subcommand and its arguments, for a name as DVC, the command line or Python spells it."""
    known: dict[str, tuple[str, list[str]]] = {
        command.replace(" ", "-"): (command, []) for command in COMMANDS
    }
    for stage in stages():
        known[stage.name] = (stage.subcommand, stage.command.removeprefix(stage.subcommand).split())
    try:
        return known[name.replace(" ", "-").replace("_", "-")]
    except KeyError:
        names = ", ".join(stage.name for stage in stages())
        raise InputError(f"{name}: no such stage. Choose one of {names}.") from None
