from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    labels: Annotated[
        list[Path] | None, typer.Option(help="Tables of pairs that you labelled. Default: inputs.labels.")
    ] = None,
) -> None:
    """Label the posts that ask for a profile value, and mine the pairs that give one.

    Example: dialoom mine-profiles --pairs artifacts/pairs --spec my_keys.yaml --out mined
    """
    from corpus.profiles.labels import read_labels
    from corpus.profiles.mining import mine_profiles
    from corpus.profiles.settings import MiningSettings
    from corpus.profiles.spec import ProfileSpec
    from corpus.text.preparer import TextPreparer
    from dialoom.core.files import list_files
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    config = Params(params)
    settings = config.section("mine_profiles", MiningSettings)
    keys = ProfileSpec.read(config.config_file("profile_spec", spec))
    files = list_files(labels or filter(Path.exists, [config.data("labels")]))
    given = read_labels(files, keys, TextPreparer.load(pairs)) if files else []
    with (
        stage_output(
            out, "mine-profiles", settings, sources=[file.path for file in files], reads=[pairs]
        ) as folder,
        dask_scheduler(config, "Mining", python_bound=True),
    ):
        counts = mine_profiles(pairs, keys, settings, folder, given)
        figures: dict[str, Any] = {
            name: dict(sorted(figure.items())) for name, figure in counts.figures.items()
        }
        if given:
            figures["labels"] = {"rows": len(given), "held_out": counts.held_out}
        write_metrics(folder, counts.pairs, counts.triples, counts.dropped, counts.examples, **figures)
    say(f"Mined {counts.triples:,} triples from {counts.pairs:,} pairs into {out}.")
    if counts.held_out:
        say("On {rows:,} labels held out: precision {precision}, recall {recall}.".format(**counts.held_out))
    if missing := [key for key in keys.keys if key not in counts.figures["triples_per_key"]]:
        say(
            f"No triples for {', '.join(missing)}: only the spec's examples can teach the chatbot these keys. "
            "Add pairs in which people ask for and give them, or add questions and values to the spec."
        )


def describe(params: Params) -> list[str]:
    from corpus.profiles.labels import read_labels
    from corpus.profiles.spec import ProfileSpec
    from corpus.text.preparer import TextPreparer
    from dialoom.core.files import list_files

    path = params.config_file("profile_spec", None)
    spec = ProfileSpec.read(path)
    found = ", ".join(f"{name} ({len(key.questions)} questions)" for name, key in spec.keys.items())
    files = list_files(filter(Path.exists, [params.data("labels")]))
    tables = [f"{file}: {len(read_labels([file], spec, TextPreparer())):,} labels" for file in files]
    return [f"{path or 'Built-in profile spec'}: {found}", *tables]
