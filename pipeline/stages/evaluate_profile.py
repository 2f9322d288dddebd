"""The evaluate profile stage."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    model: Annotated[Path, typer.Option(help="Folder of the trained chatbot.")] = layout.PROFILE_BOT,
    release: Annotated[
        Path, typer.Option(help="The profiles release to measure on.")
    ] = layout.PROFILES_RELEASE,
    out: Out = layout.PROFILE_EVALUATION,
    params: ParamsFile = None,
) -> None:
    """Measure the profile chatbot: its detector, stated values, wordings, variety and perplexity.

    Example: dialoom evaluate profile --model models/profile --out reports/profile
    """
    from dialoom.core.provenance import METRICS
    from pipeline.execution.console import progress, say
    from pipeline.execution.outputs import stage_output, write_json
    from pipeline.release.manifest import require_intact
    from pipeline.workspace.params import Params
    from train.profile.evaluation import evaluate_profile_bot
    from train.profile.settings import ProfileEvaluationSettings

    settings = Params(params).section("evaluate_profile", ProfileEvaluationSettings)
    require_intact(release)
    with (
        stage_output(out, "evaluate-profile", settings) as folder,
        progress("evaluate profile", "reply") as report,
    ):
        metrics, samples = evaluate_profile_bot(model, release, settings, report)
        write_json(folder / METRICS, metrics)
        write_json(folder / "samples.json", samples)
    posts, questions = metrics["replies"]["posts"], metrics["answers"]["questions"]
    say(
        f"evaluate profile: {questions} profile questions and {posts} other posts of the {settings.split} split."
    )
    if not (posts and questions):
        say("The figures that have no posts are null. Add more pairs to measure them.")
