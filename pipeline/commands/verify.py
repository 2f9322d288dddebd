from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand
from pipeline.workspace import layout


@subcommand
def run(
    path: Annotated[
        str, typer.Argument(help="A release, a folder of releases, an archive or an fsspec URL.")
    ] = str(layout.RELEASE),
) -> None:
    """Check releases against their manifests, and name each changed, missing or extra file.

    Example: dialoom verify release
    """
    from dialoom.core.errors import InputError
    from pipeline.release.manifest import REPAIR, find_releases, problems
    from pipeline.release.publish import as_given, local_folder

    damaged = 0
    with local_folder(path) as folder:
        releases = find_releases(folder)
        for release in releases:
            try:
                found = problems(release)
            except InputError as error:
                found = [str(error)]
            print(as_given("\n".join(found) or f"{release}: intact", folder, path))
            damaged += bool(found)
    if damaged:
        raise InputError(f"{path}: {damaged} of {len(releases)} releases failed. {REPAIR}")
