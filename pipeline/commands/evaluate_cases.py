import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand
from pipeline.workspace import layout


@subcommand
def run(
    release: Annotated[
        Path, typer.Option(help="Knowledge release with test dialogs.")
    ] = layout.KNOWLEDGE_RELEASE,
) -> None:
    """Print the recommendation test cases as JSON Lines, for another system to answer.

    Example: dialoom evaluate cases > cases.jsonl
    """
    from pipeline.release.manifest import require_intact
    from train.recommender.comparison import case_requests
    from train.recommender.evaluation import scored_cases
    from train.turns import read_dialogs

    require_intact(release)
    for request in case_requests(
        scored_cases([dialog for dialog in read_dialogs(release) if dialog.split == "test"])
    ):
        sys.stdout.buffer.write(json.dumps(request, ensure_ascii=False).encode() + b"\n")
