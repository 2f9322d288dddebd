"""The train-profile stage."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    release: Annotated[
        Path, typer.Option(help="The profiles release to train on.")
    ] = layout.PROFILES_RELEASE,
    out: Out = layout.PROFILE_BOT,
    params: ParamsFile = None,
) -> None:
    """Train the profile chatbot: first on all pairs, then on the mined triples and labelled posts.

    Example: dialoom train-profile --release release/profiles --out models/profile
    """
    from pipeline.execution.outputs import write_metrics
    from pipeline.execution.training import training_stage
    from pipeline.workspace.params import Params
    from train.profile.settings import ProfileBotSettings
    from train.profile.training import train_profile_bot

    settings = Params(params).section("train_profile", ProfileBotSettings)
    with training_stage(out, "train-profile", settings, release) as (folder, training):
        figures = train_profile_bot(release, folder, settings, training)
        write_metrics(folder, **figures)
