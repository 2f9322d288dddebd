"""The chat profile command."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Jsonl, ParamsFile, subcommand
from pipeline.workspace import layout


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

    With --jsonl, {"post", "profile"} is answered by {"reply", "key", "guard"}.

    Example: dialoom chat profile --set city=泉州 你是哪里人
    """
    from collections.abc import Sequence
    from typing import Any

    from dialoom.core.requests import BaseRequest
    from pipeline.execution.serving import Answer, serve_jsonl, typed_lines
    from pipeline.workspace.params import Params
    from train.guard.guard import Guard
    from train.profile.bot import ProfileBot
    from train.profile.profiles import read_profile

    class Request(BaseRequest):
        post: str
        profile: dict[str, Any] | None = None

    workspace = Params(params)
    bot = ProfileBot(model, Guard(workspace.config_file("guard", None)))
    own = read_profile(workspace.config_file("profile", profile), changes or [], bot.keys)

    def answer(requests: Sequence[Request]) -> list[Answer]:
        return [bot.reply(r.post, own if r.profile is None else r.profile, seed)._asdict() for r in requests]

    if jsonl:
        serve_jsonl(Request, answer)
    else:
        for line in typed_lines(post):
            print(bot.reply(line, own, seed).reply, flush=True)
