"""What the benchmarks share. Each module defines `run(data, scratch)`, which yields `Result`s."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Result:
    measure: str
    unit: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    lower_is_better: bool = True

    def __str__(self) -> str:
        line = f"{self.measure}: {self.ours:,.3f} {self.unit}"
        if self.peer is None:
            return line
        ratio = self.peer / self.ours if self.lower_is_better else self.ours / self.peer
        return f"{line}; {self.peer_name}: {self.peer:,.3f} {self.unit}; ratio {ratio:.1f}"


Benchmark = Callable[[Path | None, Path], Iterable[Result]]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command_cost(command: Sequence[str | Path], cwd: Path | None = None) -> tuple[float, float]:
    """Wall seconds, and peak resident GB of the command's largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def main(*benchmarks: Benchmark) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="folder of real data; by default the data is generated")
    data = parser.parse_args().data
    for benchmark in benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            for result in benchmark(data and data.resolve(), Path(scratch)):
                print(result, flush=True)
