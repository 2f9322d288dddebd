from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from pipeline.workspace.params import Params


@subcommand
def run(
    pairs: Annotated[Path, typer.Option(help="Folder that import-pairs wrote.")] = layout.PAIRS,
    spec: Annotated[
        Path | None, typer.Option(help="Profile spec. Default: the workspace's, else the built-in one.")
    ] = None,
    out: Out = layout.MINED,
    params: ParamsFile = None,
) -> None:
    """Label the posts that ask for a profile value, and mine the pairs that give one.

    Example: dialoom mine-profiles --pairs artifacts/pairs --spec my_keys.yaml --out mined
    """
    from corpus.profiles.mining import mine_profiles
    from corpus.profiles.settings import MiningSettings
    from corpus.profiles.spec import ProfileSpec
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    config = Params(params)
    settings = config.section("mine_profiles", MiningSettings)
    keys = ProfileSpec.read(config.config_file("profile_spec", spec))
    with (
        stage_output(out, "mine-profiles", settings, reads=[pairs]) as folder,
        dask_scheduler(config, "Mining", python_bound=True),
    ):
        counts = mine_profiles(pairs, keys, settings, folder)
        figures = {name: dict(sorted(figure.items())) for name, figure in counts.figures.items()}
        write_metrics(folder, counts.pairs, counts.triples, counts.dropped, counts.examples, **figures)
    say(f"Mined {counts.triples:,} triples from {counts.pairs:,} pairs into {out}.")
    if missing := [key for key in keys.keys if key not in counts.figures["triples_per_key"]]:
        say(
            f"No triples for {', '.join(missing)}: only the spec's examples can teach the chatbot these keys. "
            "Add pairs in which people ask for and give them, or add questions and values to the spec."
        )


def describe(params: Params) -> list[str]:
    from corpus.profiles.spec import ProfileSpec

    path = params.config_file("profile_spec", None)
    keys = ProfileSpec.read(path).keys
    found = ", ".join(f"{name} ({len(key.questions)} questions)" for name, key in keys.items())
    return [f"{path or 'Built-in profile spec'}: {found}"]
