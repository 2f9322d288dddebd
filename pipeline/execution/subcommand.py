"""What all subcommands share, whether the command line or Python calls them."""

import gc
import inspect
from collections.abc import Callable
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ParamSpec, get_type_hints

import typer

Out = Annotated[Path, typer.Option(help="Folder to write.")]
ParamsFile = Annotated[
    Path | None, typer.Option("--params", help="Parameter file. Default: params.yaml, if there is one.")
]
Jsonl = Annotated[
    bool,
    typer.Option("--jsonl", help="Answer one JSON object a line, from standard input to standard output."),
]


Options = ParamSpec("Options")

# At Python's default of 700, a quarter of a short command's time goes to searching live objects for garbage.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def subcommand[**Options](run: Callable[Options, None]) -> Callable[Options, None]:
    """Lets Python callers give a path as text, and one path in place of a list."""

    @wraps(run)
    def call(*args: Options.args, **kwargs: Options.kwargs) -> None:
        given, kinds = inspect.signature(run).bind(*args, **kwargs), get_type_hints(run)
        given.arguments = {name: _as_kind(value, kinds[name]) for name, value in given.arguments.items()}
        usual = gc.get_threshold()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        try:
            run(*given.args, **given.kwargs)
        finally:
            gc.set_threshold(*usual)

    return call


def _as_kind(value: Any, kind: object) -> Any:
    if value is None:
        return None
    if kind in (Path, Path | None):
        return Path(value)
    members = [value] if isinstance(value, str | PathLike) else value
    if kind in (list[Path], list[Path] | None):
        return list(map(Path, members))
    if kind in (list[str], list[str] | None):
        return list(map(str, members))
    return value
