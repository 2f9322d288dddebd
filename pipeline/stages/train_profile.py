"""The train-profile stage."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline import workspace
from pipeline.options import Out, ParamsFile
from pipeline.subcommand import subcommand


@subcommand
def run(
    release: Annotated[
        Path, typer.Option(help="The profiles release to train on.")
    ] = workspace.PROFILES_RELEASE,
    out: Out = workspace.PROFILE_BOT,
    params: ParamsFile = None,
) -> None:
    """Train the profile chatbot: first on all pairs, then on the mined triples and labelled posts.

    Example: dialoom train-profile --release release/profiles --out models/profile
    """
    from pipeline.outputs import write_metrics
    from pipeline.params import Params
    from pipeline.training import training_stage
    from train.profile.settings import ProfileBotSettings
    from train.profile.training import train_profile_bot

    settings = Params(params).section("train_profile", ProfileBotSettings)
    with training_stage(out, "train-profile", settings, release) as (folder, training):
        figures = train_profile_bot(release, folder, settings, training)
        write_metrics(folder, **figures)
