"""Times the five commands on new text: as a subcommand, from Python and through the server.

    python -m benchmarks.new_text WORKSPACE

WORKSPACE is a built one with both branches. Each interface gets the same requests, made from its dialogs and pairs.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow.parquet as pq

import dialoom
from benchmarks.harness import seconds
from benchmarks.server import conversations, fetch, serving

REQUESTS = 100
type Request = dict[str, Any]

# The folder that Python loads for each command, and the call that answers a request.
CALLS: dict[str, tuple[str, Callable[[Any, Request], object]]] = {
    "annotate entities": ("release/knowledge", lambda release, request: release.link(**request)),
    "annotate profiles": ("release/profiles", lambda release, request: release.annotate(**request)),
    "recommend": ("models/recommender", lambda model, request: model.recommend(request["turns"])),
    "chat kbrd": ("models/responder", lambda bot, request: bot.reply(request["turns"])),
    "chat profile": ("models/profile", lambda bot, request: bot.reply(**request)),
}


def requests_of(workspace: Path) -> dict[str, list[Request]]:
    dialogs = [each["turns"] for each in conversations(workspace / "release/knowledge") if each["turns"]]
    turns = [{"turns": said} for said in dialogs[:REQUESTS]]
    table = pq.read_table(workspace / "release/profiles/pairs.parquet", columns=["post", "response"])
    pairs = table.take(list(range(0, len(table), max(len(table) // REQUESTS, 1)))[:REQUESTS]).to_pylist()
    return {
        "annotate entities": [{"text": said[-1]["text"]} for said in dialogs[:REQUESTS]],
        "annotate profiles": pairs,
        "recommend": turns,
        "chat kbrd": turns,
        "chat profile": [{"post": pair["post"], "profile": {"city": "泉州"}} for pair in pairs],
    }


def time_interfaces(workspace: Path) -> Iterator[str]:
    with serving(workspace) as address:
        for name, requests in requests_of(workspace).items():
            alone, together = (
                seconds(partial(_pipe, workspace, name, some)) for some in (requests[:1], requests)
            )
            yield f"{name}, subcommand: {alone:.2f} s for one request, {together:.2f} s for {len(requests)}"
            folder, call = CALLS[name]
            start = time.perf_counter()
            loaded = dialoom.load(workspace / folder)
            loading = time.perf_counter() - start
            yield f"{name}, Python: {_one_by_one(partial(call, loaded), requests, loading)}"
            url = f"{address}/{name.replace(' ', '/')}"
            yield f"{name}, server: {_one_by_one(partial(fetch, url), requests)}"


def _pipe(workspace: Path, name: str, requests: list[Request]) -> None:
    lines = "".join(json.dumps(request) + "\n" for request in requests).encode()
    command = ["dialoom", *name.split(), "--jsonl"]
    subprocess.run(command, cwd=workspace, input=lines, stdout=subprocess.DEVNULL, check=True)


def _one_by_one(answer: Callable[[Request], object], requests: list[Request], loading: float = 0) -> str:
    first, *later = (seconds(partial(answer, request)) for request in requests)
    return (
        f"{loading + first:.2f} s to the first answer, "
        f"then a median of {median(later) * 1000:.1f} ms and at most {max(later) * 1000:.0f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    for line in time_interfaces(parser.parse_args().workspace.resolve()):
        print(line, flush=True)
