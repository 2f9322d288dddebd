from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.execution.subcommand import Jsonl, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from kg.linking.linker import LinkRequest
    from pipeline.execution.serving import Answer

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
    from kg.linking.linker import Linker
    from pipeline.execution.serving import serve_jsonl, typed_lines
    from pipeline.stages.table import release_in_place_of

    folder = links or release_in_place_of(layout.LINKS) or layout.LINKS
    if jsonl:
        serve_jsonl(request_model(), load_answerer(folder))
        return
    linker = Linker.load(folder)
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


def request_model() -> type[LinkRequest]:
    from kg.linking.linker import LinkRequest

    return LinkRequest


def load_answerer(folder: Path) -> Callable[[Sequence[LinkRequest]], list[Answer]]:
    from kg.linking.linker import Linker

    linker = Linker.load(folder)

    def answer(requests: Sequence[LinkRequest]) -> list[Answer]:
        dialogs = linker.link_dialogs([[*request.context, request.text] for request in requests])
        return [{"mentions": [mention._asdict() for mention in dialog[-1]]} for dialog in dialogs]

    return answer
