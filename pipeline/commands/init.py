from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.execution.subcommand import subcommand


@subcommand
def run(
    folder: Annotated[Path, typer.Argument(help="Where to make the workspace.")],
    dialogs: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH...", help="Dialogs and their catalogue: files, folders or URLs."),
    ] = None,
    graph: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH...",
            help="RDF, tables of triples or JSON: files, folders or URLs. Or a SPARQL endpoint.",
        ),
    ] = None,
    pairs: Annotated[
        list[Path] | None, typer.Option(metavar="PATH...", help="Chinese pairs: files, archives or folders.")
    ] = None,
    release: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH...", help="Train from releases: folders, archives or URLs."),
    ] = None,
    preset: Annotated[
        Literal["published", "published-2022"] | None,
        typer.Option(help="Use the official ReDial download, with DBpedia of 2016 or of 2022."),
    ] = None,
    facts: Annotated[
        list[Path] | None, typer.Option(metavar="TABLE...", help="Facts about the items, by item id.")
    ] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(metavar="TABLE...", help="Pairs that you labelled with a profile key and value."),
    ] = None,
) -> None:
    """Make a workspace: on the bundled sample, or on copies of your own files.

    A URL is downloaded by `dvc repro`, and may end in #sha256=HASH.

    Example: dialoom init demo --dialogs redial.zip --graph dumps/ --pairs pairs.csv
    """
    from pipeline.execution.console import say
    from pipeline.workspace.scaffold import create_workspace, gather_sources

    sources = gather_sources(
        dialogs or [], graph or [], pairs or [], release or [], preset, facts or [], labels or []
    )
    create_workspace(folder, sources)
    say(
        f"Made a workspace in {folder}. Go there, look at params.yaml, and run `dialoom check` and `dvc repro`."
    )
