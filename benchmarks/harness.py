"""What the benchmarks share. Each module defines `run(data, scratch)`, which yields `Result`s."""

import argparse
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SAMPLING_SECONDS = 0.25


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
    """Wall seconds, and the peak GB of all the command's processes together."""
    start, ended = time.perf_counter(), threading.Event()
    process = psutil.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
    with ThreadPoolExecutor(1) as watcher:
        together = watcher.submit(_peak_of_family, process, ended)
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
        wall = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    # Samples can miss a short peak, but the kernel keeps that of the largest process.
    return wall, max(together.result(), usage.ru_maxrss * 1024) / 2**30


def _peak_of_family(parent: psutil.Process, ended: threading.Event) -> int:
    """Bytes, with a page that forked workers share counted once. Zero for a process that stays alone."""
    peak = 0
    while not ended.wait(SAMPLING_SECONDS):
        with suppress(psutil.Error):
            if children := parent.children(recursive=True):
                peak = max(peak, sum(each.memory_full_info().pss for each in (parent, *children)))
    return peak


def main(*benchmarks: Benchmark) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="folder of real data; by default the data is generated")
    data = parser.parse_args().data
    for benchmark in benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            for result in benchmark(data and data.resolve(), Path(scratch)):
                print(result, flush=True)
