"""Times what users call, start-up included: each stage, help, and an idle `dvc repro`.

    python -m benchmarks.interfaces WORKSPACE

WORKSPACE is a new one from `dialoom init`. It is built here, one subcommand at a time. The data stages then run
again as Python functions, with their imports done.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Result, command_cost, seconds
from dialoom.core.yaml_files import read_yaml
from pipeline.stages import table


def time_workspace(folder: Path) -> Iterator[Result]:
    def quickest(*command: str) -> float:
        return seconds(partial(command_cost, command, folder), repeats=3)

    names = read_yaml(folder / "dvc.yaml")["stages"]
    total = command_cost(["dvc", "repro", "fingerprint-code"], folder)[0]
    for stage in (stage for stage in table.stages() if stage.name in names):
        wall, peak = command_cost(["dialoom", *stage.command.split()], folder)
        total += wall
        yield Result(f"{stage.name} (peak {peak:.2f} GB)", "s", wall)
    yield Result("All stages", "s", total)
    data_stages = [
        stage for branch in table.BRANCHES.values() for stage in branch.data if stage.name in names
    ]
    with chdir(folder):
        for stage in data_stages:
            function = import_module(f"pipeline.stages.{stage.section}").run
            yield Result(f"{stage.name}, from Python", "s", seconds(function, repeats=2))
    subprocess.run(["dvc", "commit", "--force", "--quiet"], cwd=folder, check=True)
    yield Result("dvc repro with nothing to do", "s", quickest("dvc", "repro"))
    for words in (["check"], ["verify"], ["--help"], ["chat", "kbrd", "--help"]):
        yield Result(" ".join(words), "s", quickest("dialoom", *words))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    for result in time_workspace(parser.parse_args().workspace):
        print(result, flush=True)
