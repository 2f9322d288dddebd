"""`dialoom serve` as clients meet it: its start, `recommend` under load, and a search of a million messages.

The clients share this machine's cores with the server. Each answer is compared with that of `recommend --jsonl`.
`--data` may also be a built workspace, which is then served as it is.
"""

import asyncio
import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import aiohttp
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import Result, main, seconds
from benchmarks.scale_catalogue import DIALOOM, release_of
from pipeline.workspace import layout
from train.turns import read_dialogs

CLIENTS, REQUESTS, MOST_SECONDS = 32, 2_000, 60
MESSAGES = 1_000_000
DIRECT = build_opener(ProxyHandler({}))  # made once, since it loads certificates


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    is_built = data and (data / layout.RECOMMENDER).is_dir()
    yield from measure(data if data and is_built else build_workspace(data, scratch / "workspace"), scratch)


def build_workspace(data: Path | None, folder: Path) -> Path:
    """Up to a recommender of the default size, which is trained for one epoch."""
    release_of(data, folder)
    (folder / "quick.yaml").write_text("train_recommender: {epochs: 1, refit: false}", "utf-8")
    subprocess.run([DIALOOM, "train-recommender", "--params", "quick.yaml"], cwd=folder, check=True)
    return folder


def measure(workspace: Path, scratch: Path) -> Iterator[Result]:
    requests = conversations(workspace / layout.KNOWLEDGE_RELEASE)
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    command = [str(DIALOOM), "recommend", "--jsonl"]
    done = subprocess.run(
        command, cwd=workspace, input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=True
    )
    expected = [json.loads(line) for line in done.stdout.splitlines()]

    start = time.perf_counter()
    with serving(workspace) as address:
        fetch(f"{address}/health")
        yield Result("Start to health check", "s", time.perf_counter() - start)
        fetch(f"{address}/recommend", {"turns": []})
        yield Result("Start to first recommendation", "s", time.perf_counter() - start)
        answers, rate, slowest = asyncio.run(under_load(address, requests))
    yield Result(f"recommend from {CLIENTS} clients", "requests/s", rate)
    yield Result("Answers unlike the command's", "answers", sum(map(differs, answers, expected, strict=True)))
    yield Result("Slowest health check meanwhile", "s", slowest)

    with serving(enlarged(workspace / layout.KNOWLEDGE_RELEASE, scratch / "large")) as address:
        search = f"{address}/page/browse/dialogs?q="
        yield Result(f"First search of {MESSAGES:,} messages", "s", seconds(lambda: fetch(search + "comedy")))
        slowest = max(seconds(lambda q=q: fetch(search + q)) for q in ("e", "tom+hanks", "no+such+thing"))  # type: ignore[misc]
        yield Result("Slowest later search", "s", slowest)


def differs(answer: dict[str, Any], expected: dict[str, Any]) -> bool:
    """A score's last digit depends on the requests that it is computed with, in the command too."""
    ours, theirs = [[item.pop("score") for item in each["items"]] for each in (answer, expected)]
    return answer != expected or not np.allclose(ours, theirs, rtol=0, atol=1e-5)


def conversations(release: Path) -> list[dict[str, Any]]:
    """One from each dialog, up to a turn of the seeker's, so that the server has read none of it before."""
    requests = []
    dialogs = read_dialogs(release)
    for number in range(REQUESTS):
        turns = dialogs[number % len(dialogs)].turns
        ends = [at + 1 for at, turn in enumerate(turns) if turn.role == "seeker"] or [0]
        said = [{"role": turn.role, "text": turn.text} for turn in turns[: ends[number % len(ends)]]]
        requests.append({"turns": said, "k": 10})
    return requests


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    with subprocess.Popen(
        [DIALOOM, "serve", folder, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().split()[1]
        finally:
            server.terminate()


def fetch(url: str, body: object = None) -> None:
    request = Request(url, None if body is None else json.dumps(body).encode())
    with DIRECT.open(request, timeout=MOST_SECONDS) as response:
        response.read()


async def under_load(address: str, requests: list[dict[str, Any]]) -> tuple[list[Any], float, float]:
    """The answers, their rate, and the slowest health check."""
    answers: list[Any] = [None] * len(requests)
    unasked, slowest = iter(enumerate(requests)), 0.0

    async def ask(session: aiohttp.ClientSession) -> None:
        for number, request in unasked:
            async with session.post("/recommend", json=request) as response:
                answers[number] = await response.json()

    async with (
        asyncio.timeout(MOST_SECONDS),
        aiohttp.ClientSession(address, raise_for_status=True) as session,
    ):
        start = time.perf_counter()
        clients = asyncio.gather(*(ask(session) for _ in range(CLIENTS)))
        while not clients.done():
            sent = time.perf_counter()
            async with session.get("/health"):
                slowest = max(slowest, time.perf_counter() - sent)
            await asyncio.wait([clients], timeout=0.1)
        await clients
        return answers, len(requests) / (time.perf_counter() - start), slowest


def enlarged(release: Path, folder: Path) -> Path:
    """A copy whose dialogs are repeated under new ids."""
    shutil.copytree(release, folder)
    copies = -(-MESSAGES // pq.read_metadata(release / "messages.parquet").num_rows)
    for name in ("messages.parquet", "mentions.parquet"):
        table = pq.read_table(release / name)
        ids = (pc.binary_join_element_wise(table["dialog_id"], str(copy), "-") for copy in range(copies))
        pq.write_table(pa.concat_tables(table.set_column(0, "dialog_id", own) for own in ids), folder / name)
    return folder


if __name__ == "__main__":
    main(run)
