import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialoom.core.errors import InputError
from pipeline.execution.subcommand import subcommand

if TYPE_CHECKING:
    import pyarrow as pa

Report = Annotated[
    Path, typer.Argument(help="A folder that `evaluate kbrd` or `evaluate predictions` wrote.")
]
System = Annotated[str | None, typer.Option(help="A baseline in that folder, such as popularity.")]


@subcommand
def run(
    first: Report,
    second: Report,
    first_system: System = None,
    second_system: System = None,
    standard: Annotated[
        bool, typer.Option("--standard", help="All targets, not only the new items.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare two evaluations on the same cases, with a paired test over dialogs.

    Example: dialoom evaluate compare reports/kbrd reports/mine
    """
    from train.recommender.comparison import compare_ranks
    from train.recommender.evaluation import MASKINGS

    ranks = _read_ranks(first, first_system), _read_ranks(second, second_system)
    compared = {masking: compare_ranks(*ranks, masking, new_only=not standard) for masking in MASKINGS}
    if as_json:
        print(json.dumps(compared, indent=2))
        return
    for masking, metrics in compared.items():
        protocol = f"{'standard' if standard else 'new items'}, {masking}"
        print(f"{protocol:20} first  second  difference (95% interval)      p")
        for metric, figures in metrics.items():
            row = "{first:.3f}   {second:.3f}  {difference:+.3f} ({low:+.3f} to {high:+.3f}) {p:.4f}"
            print(f"  {metric:18} {row.format_map(figures)}")


def _read_ranks(folder: Path, system: str | None) -> pa.Table:
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    from dialoom.core.provenance import require_unchanged
    from train.recommender.evaluation import RANKS_FILE

    require_unchanged(folder, "Evaluate again.")
    if not (folder / RANKS_FILE).is_file():
        raise InputError(
            f"{folder}: has no {RANKS_FILE}. Give a folder that `evaluate kbrd` or `evaluate predictions` wrote."
        )
    ranks = pq.read_table(folder / RANKS_FILE)
    systems = pc.unique(ranks["system"]).to_pylist()
    if system and system not in systems:
        raise InputError(f"{folder}: has no system '{system}'. Choose from: {', '.join(systems)}.")
    return ranks.filter(pc.field("system") == (system or systems[0])) if systems else ranks
