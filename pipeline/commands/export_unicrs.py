from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand
from pipeline.workspace import layout


@subcommand
def run(
    out: Annotated[Path, typer.Argument(help="Folder to write.")] = Path("unicrs"),
    release: Annotated[Path, typer.Option(help="A knowledge release.")] = layout.KNOWLEDGE_RELEASE,
) -> None:
    """Write a knowledge release's dialogs, links and graph in the layout that UniCRS loads.

    Example: dialoom export unicrs unicrs --release release/knowledge
    """
    from dialoom.core.writing import replacing_folder
    from kg.adjacency.export import UNICRS_FILES, unicrs_files
    from pipeline.execution.console import say

    files = unicrs_files(release)
    # UniCRS's own data has the same names. Only an earlier export, which has the last file too, is replaced.
    is_export = (out / UNICRS_FILES[-1]).exists()
    with replacing_folder(out, lambda: UNICRS_FILES if is_export else ()) as folder:
        for name, content in files.items():
            (folder / name).write_bytes(content)
    say(f"Wrote {len(files)} files to {out}.")
