from collections import deque
from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Jsonl, subcommand
from pipeline.workspace import layout

CONTEXT_LINES = 100


@subcommand
def run(
    text: Annotated[
        str | None, typer.Argument(help="A message. Without one, a prompt reads a dialog.")
    ] = None,
    links: Annotated[
        Path | None, typer.Option(help="Output of link-entities, or a release. Default: the workspace's.")
    ] = None,
    jsonl: Jsonl = False,
) -> None:
    """Find the titles, people, genres and studios in text, and give their IRIs.

    With --jsonl, send {"text": ...}, and "context": [earlier messages] to resolve surnames.

    Example: dialoom annotate entities "any good sci fi with harrison ford?"
    """
    from dialoom.core.requests import BaseRequest
    from kg.linking.linker import Linker
    from pipeline.execution.serving import Answer, serve_jsonl, typed_lines
    from pipeline.stages.table import release_in_place_of

    class Request(BaseRequest):
        text: str
        context: tuple[str, ...] = ()

    linker = Linker.load(links or release_in_place_of(layout.LINKS) or layout.LINKS)

    def answer(request: Request) -> Answer:
        return {"mentions": [m._asdict() for m in linker.link_dialog([*request.context, request.text])[-1]]}

    if jsonl:
        serve_jsonl(Request, lambda requests: list(map(answer, requests)))
        return
    dialog: deque[str] = deque(maxlen=CONTEXT_LINES)
    for line in typed_lines(text):
        dialog.append(line)
        mentions = linker.link_dialog(dialog)[-1]
        for mention in mentions:
            item = f" (@{mention.item_id})" if mention.item_id and not mention.marked else ""
            typer.echo(
                f"{line[mention.start : mention.end]}: {mention.kind}{item}, {mention.iri or 'not in the graph'}"
            )
        if not mentions:
            typer.echo("No mentions.")
