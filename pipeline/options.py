"""Options that many subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option(help="Folder to write.")]
ParamsFile = Annotated[
    Path | None, typer.Option("--params", help="Parameter file. Default: params.yaml, if there is one.")
]
Jsonl = Annotated[
    bool,
    typer.Option("--jsonl", help="Answer one JSON object a line, from standard input to standard output."),
]
