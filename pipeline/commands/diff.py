from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand


@subcommand
def run(
    old: Annotated[str, typer.Argument(help="A release, a folder of releases, an archive or an fsspec URL.")],
    new: Annotated[str, typer.Argument(help="The one to compare it with.")],
) -> None:
    """Say what changed between two releases: sources, parameters, rows and links.

    Example: dialoom diff ../published/1.0.0 release
    """
    from pipeline.release.diff import diff
    from pipeline.release.publish import opened_releases

    with opened_releases(old) as before, opened_releases(new) as after:
        print("\n".join(diff(before, after)) or "No differences.")
