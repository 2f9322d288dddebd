"""1M and 10M generated pairs, given as one JSON array, from import to position labels."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import orjson

from benchmarks.harness import Result, command_cost, main
from benchmarks.pairs import DIALOOM, generate_pairs

STAGES = ("embed-words", "mine-profiles", "label-positions")


def write_json_array(path: Path, count: int) -> Path:
    with path.open("wb") as file:
        for number, table in enumerate(generate_pairs(count)):
            dialogs = list(zip(*table.to_pydict().values(), strict=True))
            file.write((b"," if number else b"[") + orjson.dumps(dialogs)[1:-1])
        file.write(b"]")
    return path


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    """The pairs are always generated: no public corpus at hand is this large."""
    totals = []
    for millions in (1, 10):
        # In a process of its own, since a command's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1) as pool:
            source = pool.submit(write_json_array, scratch / "pairs.json", millions * 10**6).result()
        yield Result(f"{millions}M pairs as one JSON array", "GB", source.stat().st_size / 2**30)
        costs = {"import-pairs": command_cost([DIALOOM, "import-pairs", "--pairs", source], scratch)}
        costs |= {stage: command_cost([DIALOOM, stage], scratch) for stage in STAGES}
        for stage, (wall, peak) in costs.items():
            yield Result(f"{millions}M pairs, {stage} (peak {peak:.2f} GB)", "s", wall)
        totals.append(sum(wall for wall, _ in costs.values()))
        yield Result(f"{millions}M pairs, import to labels", "s", totals[-1])
        yield Result(f"{millions}M pairs, peak memory", "GB", max(peak for _, peak in costs.values()))
    yield Result("Time of 10M pairs over that of 1M", "times", totals[1] / totals[0])


if __name__ == "__main__":
    main(run)
