from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand
from pipeline.workspace import layout


@subcommand
def run(
    release: Annotated[list[Path] | None, typer.Option(help="A data release; repeat for each.")] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A trained model's folder; repeat for each.")
    ] = None,
    evaluation: Annotated[
        list[Path] | None, typer.Option(help="An evaluation's folder; repeat for each.")
    ] = None,
    out: Annotated[Path, typer.Option(help="File to write.")] = layout.REPORT,
) -> None:
    """Write one offline HTML page about releases, models and evaluations: by default, all in the workspace.

    Example: dialoom report --release release/knowledge --out knowledge.html
    """
    from dialoom.core.errors import InputError
    from dialoom.core.writing import replacing_file
    from pipeline.execution.console import say
    from pipeline.release.manifest import find_releases
    from pipeline.report.page import render_report

    if out.is_dir():
        raise InputError(f"{out}: is a folder. Name the file to write, such as {out / 'report.html'}.")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the report is a web page. Give it a name that ends in .html.")
    if release or model or evaluation:
        releases = [found for path in release or () for found in find_releases(path)]
        page = render_report(releases, model or (), evaluation or ())
    else:
        page = render_report(
            _built(layout.KNOWLEDGE_RELEASE, layout.PROFILES_RELEASE) or find_releases(layout.RELEASE),
            _built(layout.RECOMMENDER, layout.RESPONDER, layout.PROFILE_BOT),
            _built(layout.KBRD_EVALUATION, layout.PROFILE_EVALUATION),
        )
    with replacing_file(out) as draft:
        draft.write_bytes(page.encode())
    say(f"Wrote {out}. Open it in a browser.")


def _built(*folders: Path) -> list[Path]:
    return [folder for folder in folders if folder.is_dir()]
