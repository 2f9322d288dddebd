from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.execution.subcommand import Jsonl, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from train.recommender.answers import Request


def request_model() -> type[Request]:
    from train.recommender.answers import Request

    return Request


def load_answerer(
    folder: Path, k: int = 10, explain: bool = False
) -> Callable[[Sequence[Request]], list[dict[str, Any]]]:
    from train.recommender.answers import Request, answer
    from train.recommender.recommender import Recommender

    recommender = Recommender.load(folder)
    answer(recommender, [Request(turns=[])])  # builds the lookups now, not in the first request
    return lambda requests: answer(recommender, requests, k, explain)


@subcommand
def run(
    text: Annotated[
        str | None, typer.Argument(help="What the seeker says. Without it, type at a prompt.")
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many items to list.")] = 10,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Show what the seeker wants, and why each item fits."),
    ] = False,
    model: Annotated[Path, typer.Option(help="Recommender folder.")] = layout.RECOMMENDER,
    jsonl: Jsonl = False,
) -> None:
    """Recommend new items that meet what the seeker asks for. Lines typed at the prompt add up to one conversation.

    With --jsonl, a request is {"turns": [{"role": "seeker", "text": "..."}], "k": 10}. It may also have
    "require" and "exclude", such as {"genre": "Comedy", "years": [1990, 1999]}, and "drop".

    Example: dialoom recommend --explain "I loved Alien. Something scary for tonight?"
    """
    from pipeline.execution.serving import serve_jsonl, typed_lines
    from train.recommender.answers import Request, readable
    from train.turns import Message

    answer = load_answerer(model, k, explain)
    if jsonl:
        serve_jsonl(Request, answer)
        return
    request = Request(turns=[])
    for line in typed_lines(text):
        request.turns.append(Message(role="seeker", text=line))
        print(readable(answer([request])[0]))
