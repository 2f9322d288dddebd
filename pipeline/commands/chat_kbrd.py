from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pipeline.execution.subcommand import Jsonl, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    text: Annotated[str | None, typer.Argument(help="One message. Without it, chat at a prompt.")] = None,
    model: Annotated[Path, typer.Option(help="Trained responder.")] = layout.RESPONDER,
    decoding: Annotated[Literal["sample", "greedy", "beam"], typer.Option(help="How to write.")] = "sample",
    candidates: Annotated[
        int, typer.Option(min=1, max=64, help="Samples to choose from, or the beam's width.")
    ] = 8,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other samples.")] = 0,
    jsonl: Jsonl = False,
    params: ParamsFile = None,
) -> None:
    """Talk to the recommending chatbot. Ctrl-D ends the chat.

    With --jsonl, {"turns": [{"role": "seeker", "text": "..."}]} is answered by {"reply", "items", "guard"}.

    Example: dialoom chat kbrd "I want something scary for tonight."
    """
    from pipeline.execution.serving import serve_jsonl, typed_lines
    from pipeline.workspace.params import Params
    from train.guard.guard import Guard
    from train.responder.responder import Responder
    from train.responder.settings import Decoding
    from train.turns import Message, TurnsRequest

    responder = Responder.load(model, Guard(Params(params).config_file("guard", None)))
    writing = Decoding(method=decoding, candidates=candidates, seed=seed)

    def answer(requests: Sequence[TurnsRequest]) -> list[dict[str, Any]]:
        replies = responder.replies(
            [responder.recommender.link(request.turns) for request in requests], writing
        )
        return [
            {"reply": reply.text, "items": [item._asdict() for item in reply.items], "guard": reply.guard}
            for reply in replies
        ]

    if jsonl:
        serve_jsonl(TurnsRequest, answer)
        return
    conversation: list[Message] = []
    for line in typed_lines(text):
        conversation.append(Message(role="seeker", text=line))
        reply = responder.reply(conversation, writing)
        conversation.append(reply.message)
        print(reply.text, flush=True)
