"""The `dialoom` command. A subcommand's module is imported only when it is used."""

import atexit
import gc
import os
import re
import sys
from collections.abc import Iterable
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import typer

from dialoom.core.errors import DialoomError
from pipeline.stages.table import stages

# Each is the function `run` in the module of its name under pipeline/commands.
OTHER_COMMANDS = (
    "init",
    "check",
    "upgrade",
    "annotate entities",
    "annotate profiles",
    "recommend",
    "add-items",
    "evaluate cases",
    "evaluate predictions",
    "evaluate compare",
    "chat kbrd",
    "chat profile",
    "serve",
    "verify",
    "publish",
    "diff",
    "export-rdf",
    "export unicrs",
    "export messages",
    "fingerprint-code",
)
COMMANDS = {name: "pipeline.commands." + re.sub("[ -]", "_", name) for name in OTHER_COMMANDS}
COMMANDS |= {stage.subcommand: stage.module for stage in stages()}
GROUPS = {
    "": "Turn raw dialogs into reproducible data releases, and train grounded chatbots from them.\n\n"
    "Example: dialoom init demo && cd demo && dvc repro",
    "annotate": 'Link or mine new text.\n\nExample: dialoom annotate entities "I like Tom Hanks"',
    "chat": 'Talk to a trained model.\n\nExample: dialoom chat kbrd "Any good comedies?"',
    "export": "Write a release in another tool's layout.\n\nExample: dialoom export unicrs unicrs-data",
    "evaluate": "Measure a trained model on the test split.\n\nExample: dialoom evaluate kbrd",
}
# `--pairs a b` means `--pairs a --pairs b`, so that shell patterns work.
OPEN_ENDED_OPTIONS = {"--dialogs", "--graph", "--facts", "--pairs", "--labels", "--release"}
ERROR_PREFIX = "Error: "
# Raised for a damaged artifact. Named, because importing their packages is slow.
UNREADABLE_FILE_ERRORS = {"ArrowInvalid", "SafetensorError", "JSONDecodeError"}


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    style: dict[str, Any] = {"rich_markup_mode": None, "no_args_is_help": True}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, help=GROUPS[""], **style)
    app.callback()(_version_option)
    groups = {"": app}
    for name in names:
        group, _, word = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(help=GROUPS[group], **style)
            app.add_typer(groups[group], name=group)
        groups[group].command(word)(import_module(COMMANDS[name]).run)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"dialoom {version('dialoom')}")
        raise typer.Exit


def _version_option(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def repeat_open_ended_options(words: list[str]) -> list[str]:
    repeated: list[str] = []
    for word in words:
        if len(repeated) >= 2 and repeated[-2] in OPEN_ENDED_OPTIONS and not word.startswith("-"):
            repeated.append(repeated[-2])
        repeated.append(word)
    return repeated


def error_line(error: Exception) -> str | None:
    """The message for a fault that the user can fix; None for a fault of ours, which keeps its traceback."""
    if isinstance(error, DialoomError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        fix = "Check the path" if Path("dvc.yaml").exists() else "Check the path, or go to a workspace"
        return f"{error.filename or error}: not found. {fix}; `dvc repro` builds what a stage writes."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if isinstance(error, MemoryError):
        return "out of memory. Lower `workers` or the batch size in params.yaml."
    if type(error).__name__ in UNREADABLE_FILE_ERRORS:
        return f"a stage's output cannot be read or written ({error}). `dvc repro` rebuilds what is damaged."
    return None


def _skip_the_last_collection() -> None:
    if "triton" not in sys.modules:  # training loads it, and it reports what is left uncollected as a leak
        gc.freeze()


def main() -> None:
    # Stages make millions of objects and hardly any cycles; the default spends a tenth of the time looking for them.
    gc.set_threshold(100_000)
    atexit.register(_skip_the_last_collection)
    if isinstance(sys.stdout, TextIOWrapper):  # as standard error does, where the locale lacks Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:]
    named = [name for name in COMMANDS if name.split() == words[: name.count(" ") + 1]]
    if named and named[0].startswith(("init", "import-", "mine-")):
        words = repeat_open_ended_options(words)
    try:
        build_app(named or COMMANDS)(words, prog_name="dialoom")
    except Exception as error:
        if (line := error_line(error)) is None or os.environ.get("DIALOOM_TRACEBACK"):
            raise
        sys.exit(ERROR_PREFIX + " ".join(line.splitlines()))
