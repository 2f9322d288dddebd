"""What all subcommands share, whether the command line or Python calls them."""

import inspect
from collections.abc import Callable
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

Out = Annotated[Path, typer.Option(help="Folder to write.")]
ParamsFile = Annotated[
    Path | None, typer.Option("--params", help="Parameter file. Default: params.yaml, if there is one.")
]
Jsonl = Annotated[
    bool,
    typer.Option("--jsonl", help="Answer one JSON object a line, from standard input to standard output."),
]


def subcommand[**Options](run: Callable[Options, None]) -> Callable[Options, None]:
    """Lets Python callers give a path as text, and one path in place of a list."""

    @wraps(run)
    def call(*args: Options.args, **kwargs: Options.kwargs) -> None:
        given, kinds = inspect.signature(run).bind(*args, **kwargs), get_type_hints(run)
        given.apply_defaults()
        options = {name: _as_kind(value, kinds[name]) for name, value in given.arguments.items()}
        if run.__module__.startswith("pipeline.stages."):
            _run_stage(run, options)
        else:
            run(**options)  # type: ignore[call-arg]

    return call


def _run_stage(run: Callable[..., None], options: dict[str, Any]) -> None:
    from pipeline.execution.outputs import watch_path, watching
    from pipeline.stages.table import stages
    from pipeline.workspace.params import AbsentInputError, Params
    from pipeline.workspace.raw_data import keep_pulled_output

    with watching():
        for name in options.keys() - {"out", "params"}:
            for value in options[name] if isinstance(options[name], list) else [options[name]]:
                if isinstance(value, Path):
                    watch_path(value)
        try:
            run(**options)
        except AbsentInputError as absent:
            stage = next(stage for stage in stages() if stage.module == run.__module__)
            keep_pulled_output(stage._replace(out=options["out"]), Params(options["params"]), absent)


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
