"""The chat profile command."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.execution.subcommand import Jsonl, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from train.guard.guard import Guard
    from train.profile.profiles import ChatRequest


@subcommand
def run(
    post: Annotated[str | None, typer.Argument(help="What to say. Without it, type at a prompt.")] = None,
    profile: Annotated[
        Path | None, typer.Option(help="YAML file of keys and values. Default: the workspace's profile.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a value; KEY= removes it.")
    ] = None,
    model: Annotated[Path, typer.Option(help="Folder of the trained chatbot.")] = layout.PROFILE_BOT,
    seed: Annotated[int, typer.Option(help="Another seed gives other wordings.")] = 0,
    jsonl: Jsonl = False,
    params: ParamsFile = None,
) -> None:
    """Talk in Chinese to the profile chatbot.

    With --jsonl, {"post", "profile", "history"} is answered by {"reply", "key", "guard", "source"}.

    Example: dialoom chat profile --set city=泉州 你是哪里人
    """
    from pipeline.execution.serving import serve_jsonl, typed_lines
    from pipeline.workspace.params import Params
    from train.guard.guard import Guard

    workspace = Params(params)
    guard = Guard(workspace.config_file("guard", None))
    answer = load_answerer(model, guard, workspace.config_file("profile", profile), changes or [], seed)
    if jsonl:
        serve_jsonl(request_model(), answer)
        return
    history: list[str] = []
    for line in typed_lines(post):
        history += [line, answer([request_model()(post=line, history=history)])[0]["reply"]]
        print(history[-1], flush=True)


def request_model() -> type[ChatRequest]:
    from train.profile.profiles import ChatRequest

    return ChatRequest


def load_answerer(
    folder: Path,
    guard: Guard | None = None,
    profile: Path | None = None,
    changes: Sequence[str] = (),
    seed: int = 0,
) -> Callable[[Sequence[ChatRequest]], list[dict[str, Any]]]:
    """The profile file, after the changes, serves the requests that bring no profile."""
    from train.profile.bot import ProfileBot
    from train.profile.profiles import read_profile

    bot = ProfileBot(folder, guard)
    own = read_profile(profile, changes, bot.keys)
    return lambda requests: [
        bot.reply(r.post, own if r.profile is None else r.profile, seed, history=r.history)._asdict()
        for r in requests
    ]
