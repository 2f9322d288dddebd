"""The recommender with default settings on large catalogues and on long dialogs. Takes about ten minutes.

Times include each command's start-up. Requests go to `recommend --jsonl` one at a time.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.generated_graph import entity_names
from benchmarks.harness import Result, command_cost, main

DIALOOM = Path(sys.executable).with_name("dialoom")
STAGES = ("import-dialogs", "import-graph", "link-entities", "build-adjacency", "freeze knowledge")
SIZES = (100_000, 1_000_000)
MESSAGES, REQUESTS = 40_000, 200
GENRES = ("drama", "comedy", "horror", "romance", "thriller", "western", "fantasy", "musical")
ITEMS_PER_DIRECTOR = 20
ASKS = (
    "I loved @{item}. What else is there?",
    "I want a {genre} like @{item}",
    "Seen that. @{item} was better",
)
OFFERS = ("Try @{item}", "How about @{item}? It is a fine {genre}", "You may like @{item} as well")


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    for items in SIZES:
        folder, name = scratch / str(items), f"{items:,} items"
        costs = build_release(folder, items)
        yield Result(f"{name}, files to release", "s", sum(wall for wall, _ in costs))
        yield Result(f"{name}, files to release, peak memory", "GB", max(peak for _, peak in costs))
        wall, peak = command_cost([DIALOOM, "train-recommender"], folder)
        yield Result(f"{name}, training", "s", wall)
        yield Result(f"{name}, training, peak memory", "GB", peak)
        yield from request_costs(folder, items)
    times = []
    for turns in (10, 1_000):
        build_release(scratch / f"turns-{turns}", 5_000, turns)
        times.append(command_cost([DIALOOM, "train-recommender"], scratch / f"turns-{turns}")[0])
    yield Result(
        "Training on 1,000-turn dialogs, against the same messages in 10-turn ones",
        "times",
        times[1] / times[0],
    )


def release_of(data: Path | None, folder: Path) -> Path:
    """The knowledge release of a new workspace, on ReDial and DBpedia or on generated data of their size."""
    if data:
        sources = [f"--dialogs={data}/redial/redial_dataset.zip", f"--graph={data}/dbpedia"]
        subprocess.run([DIALOOM, "init", folder, *sources], check=True, capture_output=True)
        for stage in STAGES:
            subprocess.run([DIALOOM, *stage.split()], cwd=folder, check=True, capture_output=True)
    else:
        build_release(folder, items=7_000)
    return folder / "release/knowledge"


def build_release(
    folder: Path, items: int, turns: int = 10, messages: int = MESSAGES
) -> list[tuple[float, float]]:
    """The seconds and the peak GB of each stage."""
    (folder / "in").mkdir(parents=True)
    csv.write_csv(catalogue(items), folder / "in/catalogue.csv")
    said = [message for chat in chats(items, messages // 10, seed=0) for message in chat]
    dialogs = (json.dumps({"turns": said[at : at + turns]}) + "\n" for at in range(0, messages, turns))
    (folder / "in/chats.jsonl").write_text("".join(dialogs), "utf-8")
    first = command_cost([DIALOOM, STAGES[0], "--dialogs", "in"], folder)
    return [first, *(command_cost([DIALOOM, *stage.split()], folder) for stage in STAGES[1:])]


def catalogue(items: int) -> pa.Table:
    """Each item has a director, who keeps to one genre, an actor, and a description of a few words."""
    rng, numbers = np.random.default_rng(0), np.arange(items)
    directors = numbers % (items // ITEMS_PER_DIRECTOR)
    actors = items + (items // 5 * rng.random(items) ** 2).astype(int)
    genres = pa.array(GENRES).take(directors % len(GENRES))

    def names(of: np.ndarray) -> pa.Array:
        return pc.replace_substring(entity_names(of), "_", " ")

    topics = pc.utf8_lower(names(rng.integers(items, size=items)))
    return pa.table(
        {
            "item_id": numbers + 1,
            "title": names(3 * items + numbers),
            "year": rng.integers(1950, 2026, items),
            "genre": genres,
            "director": names(directors),
            "actor": names(actors),
            "description": pc.binary_join_element_wise("A story about", topics, " "),
        }
    )


def chats(items: int, count: int, seed: int) -> Iterator[list[dict[str, str]]]:
    """Ten messages each. Most items of a chat share a director, and popularity follows Zipf's law."""
    rng, directors = np.random.default_rng(seed), items // ITEMS_PER_DIRECTOR
    for _ in range(count):
        favourite, *others = (directors ** rng.random(11)).astype(int) - 1
        chat = []
        for position, other in enumerate(others):
            director = favourite if rng.random() < 0.6 else other
            item = 1 + director + directors * int(ITEMS_PER_DIRECTOR * rng.random() ** 2)
            role, forms = ("recommender", OFFERS) if position % 2 else ("seeker", ASKS)
            text = forms[rng.integers(len(forms))].format(item=item, genre=GENRES[director % len(GENRES)])
            chat.append({"role": role, "text": text})
        yield chat


def request_costs(folder: Path, items: int) -> Iterator[Result]:
    name, start = f"{items:,} items, recommend", time.perf_counter()
    command: list[str | Path] = [DIALOOM, "recommend", "--jsonl"]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def ask(turns: list[dict[str, str]]) -> dict[str, Any]:
            assert process.stdin and process.stdout
            print(json.dumps({"turns": turns}), file=process.stdin, flush=True)
            return dict(json.loads(process.stdout.readline()))

        ask([])
        yield Result(f"{name}, start to first answer", "s", time.perf_counter() - start)
        times, hits = [], 0
        for number, chat in enumerate(chats(items, REQUESTS, seed=1)):
            end, start = 1 + 2 * (number % 5), time.perf_counter()
            found = ask(chat[:end])["items"]
            times.append(1000 * (time.perf_counter() - start))
            hits += any(f"@{item['id']}" in chat[end]["text"].replace("?", "").split() for item in found)
        yield Result(f"{name}, median request", "ms", float(np.median(times)))
        yield Result(f"{name}, 95th percentile", "ms", float(np.percentile(times, 95)))
        yield Result(f"{name}, Recall@10", "", hits / REQUESTS)
        yield Result(f"{name}, memory", "GB", psutil.Process(process.pid).memory_info().rss / 2**30)


if __name__ == "__main__":
    main(run)
