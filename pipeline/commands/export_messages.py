from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.execution.subcommand import subcommand
from pipeline.workspace import layout


@subcommand
def run(
    out: Annotated[Path, typer.Argument(help="File to write.")] = Path("messages.jsonl"),
    release: Annotated[Path, typer.Option(help="A profile release.")] = layout.PROFILES_RELEASE,
    split: Annotated[Literal["train", "valid", "test"], typer.Option(help="The split to write.")] = "train",
    everything: Annotated[
        bool, typer.Option("--all", help="Also write conversations with no known profile.")
    ] = False,
) -> None:
    """Write a profile release as chat JSON Lines, with the responder's profile as the system message.

    Example: dialoom export messages train.jsonl --release release/profiles
    """
    import orjson

    from corpus.profiles.export import conversations
    from dialoom.core.writing import replacing_file
    from pipeline.execution.console import say

    count = 0
    with replacing_file(out) as draft, draft.open("wb") as file:
        for messages in conversations(release, split, everything):
            file.write(orjson.dumps({"messages": messages}) + b"\n")
            count += 1
    say(f"Wrote {count:,} conversations of the {split} split to {out}.")
