from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Jsonl, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    text: Annotated[
        str | None, typer.Argument(help="What the seeker says. Without it, type at a prompt.")
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many items to list.")] = 10,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Show the attention over mentions, and graph paths to each item."),
    ] = False,
    model: Annotated[Path, typer.Option(help="Recommender folder.")] = layout.RECOMMENDER,
    jsonl: Jsonl = False,
) -> None:
    """Recommend items that the conversation has not named. Lines typed at the prompt add up to one conversation.

    With --jsonl, a request is {"turns": [{"role": "seeker", "text": "..."}], "k": 10}.

    Example: dialoom recommend --explain "I loved Alien. Something scary for tonight?"
    """
    from pipeline.execution.serving import serve_jsonl, typed_lines
    from train.recommender.answers import Request, answer, readable
    from train.recommender.recommender import Recommender
    from train.turns import Message

    recommender = Recommender.load(model)
    if jsonl:
        serve_jsonl(Request, lambda requests: answer(recommender, requests, k, explain))
        return
    request = Request(turns=[])
    for line in typed_lines(text):
        request.turns.append(Message(role="seeker", text=line))
        print(readable(answer(recommender, [request], k, explain)[0]))
