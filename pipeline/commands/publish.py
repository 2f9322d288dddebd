from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand
from pipeline.workspace import layout


@subcommand
def run(
    destination: Annotated[str, typer.Argument(help="A folder or fsspec URL.")],
    release: Annotated[Path, typer.Option(help="A release, or a folder of them.")] = layout.RELEASE,
    archive: Annotated[
        bool, typer.Option("--archive", help="Write VERSION.zip in place of a folder.")
    ] = False,
) -> None:
    """Copy releases to DESTINATION/VERSION. A version is never overwritten with other content.

    Example: dialoom publish ../published --archive
    """
    from pipeline.release.publish import opened_releases, publish

    with opened_releases(release) as releases:
        for place in publish(releases, destination, archive):
            print(f"Published {place}")
