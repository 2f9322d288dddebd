from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pipeline.execution.subcommand import Jsonl, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from train.conversation.choosing import Wishes
    from train.guard.guard import Guard
    from train.responder.settings import Decoding


def request_model() -> type[Wishes]:
    from train.conversation.choosing import Wishes

    return Wishes


def load_answerer(
    folder: Path, guard: Guard | None = None, decoding: Decoding | None = None
) -> Callable[[Sequence[Wishes]], list[dict[str, Any]]]:
    from train.responder.responder import Responder

    responder = Responder.load(folder, guard)
    return lambda requests: [reply.data for reply in responder.replies(requests, decoding)]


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

    With --jsonl, {"turns": [{"role": "seeker", "text": "..."}]} is answered by {"reply", "items", "guard",
    "composed", "state", "loosened"}. A request may also have "require", "exclude", "drop" and "explain".

    Example: dialoom chat kbrd "I want something scary for tonight."
    """
    from pipeline.execution.serving import serve_jsonl, typed_lines
    from pipeline.workspace.params import Params
    from train.guard.guard import Guard
    from train.responder.responder import Responder
    from train.responder.settings import Decoding
    from train.turns import Message

    guard = Guard(Params(params).config_file("guard", None))
    writing = Decoding(method=decoding, candidates=candidates, seed=seed)
    if jsonl:
        serve_jsonl(request_model(), load_answerer(model, guard, writing))
        return
    responder = Responder.load(model, guard)
    conversation: list[Message] = []
    for line in typed_lines(text):
        conversation.append(Message(role="seeker", text=line))
        reply = responder.reply(conversation, writing)
        conversation.append(reply.message)
        print(reply.text, flush=True)
