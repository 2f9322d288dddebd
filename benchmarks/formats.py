"""Each format of pairs, recognised and read into pairs, beside the plain library read of the same file."""

import csv
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from python_calamine import CalamineWorkbook

from benchmarks.harness import Result, main
from benchmarks.workbooks import write_workbook
from corpus.pairs.reading import find_pair_sources, read_pairs

SIZES = (100, 100_000)
SMALL_FILES = 5_000

Talks = list[tuple[str, str]]


def talks(count: int) -> Talks:
    rng = random.Random(0)
    characters = [chr(code) for code in range(0x4E00, 0x5600)]
    return [
        ("".join(rng.choices(characters, k=14)), "".join(rng.choices(characters, k=10))) for _ in range(count)
    ]


def lines(pattern: str, header: str = "") -> Callable[[Path, Talks], object]:
    return lambda path, pairs: path.write_text(
        header + "".join(pattern.format(*pair, n=n) for n, pair in enumerate(pairs)), "utf-8"
    )


def json_lines(record: Callable[[str, str], Any]) -> Callable[[Path, Talks], object]:
    return lambda path, pairs: path.write_bytes(b"\n".join(orjson.dumps(record(*pair)) for pair in pairs))


def turns(role: str, text: str, **more: Any) -> Callable[[str, str], list[dict[str, Any]]]:
    return lambda post, response: [{role: "user", text: post, **more}, {role: "gpt", text: response, **more}]


def write_alpaca(path: Path, pairs: Talks) -> None:
    path.write_bytes(
        orjson.dumps([{"instruction": post, "input": "", "output": reply} for post, reply in pairs])
    )


def write_parallel(path: Path, pairs: Talks) -> None:
    lines("{0}\n")(path, pairs)
    lines("{1}\n")(path.with_suffix(".target"), pairs)


def write_parquet(path: Path, pairs: Talks) -> None:
    pq.write_table(pa.table(list(zip(*pairs, strict=True)), names=["post", "response"]), path)


def csv_rows(path: Path, separator: str = ",") -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file, delimiter=separator)


def plain_lines(path: Path) -> Iterator[str]:
    for file in path.parent.iterdir():
        with file.open(encoding="utf-8") as text:
            yield from text


def parsed_lines(path: Path) -> Iterator[Any]:
    return map(orjson.loads, plain_lines(path))


INSPIRED_HEADER = "dialog_id\tutt_id\tspeaker\ttext\tmovies\n"
# File, how to write it, and the peer's name and read.
FORMATS: dict[str, tuple[Callable[[Path, Talks], object], str, Callable[[Path], Iterable[Any]]]] = {
    "pairs.csv": (lines("{},{}\n", "post,response\n"), "csv", csv_rows),
    "quoted.csv": (lines('"{}","{}"\n', "post,response\n"), "csv", csv_rows),
    "openai.jsonl": (
        json_lines(lambda *pair: {"messages": turns("role", "content")(*pair)}),
        "orjson",
        parsed_lines,
    ),
    "sharegpt.jsonl": (
        json_lines(lambda *pair: {"conversations": turns("from", "value")(*pair)}),
        "orjson",
        parsed_lines,
    ),
    "unicrs.jsonl": (json_lines(turns("role", "text", movie=[])), "orjson", parsed_lines),
    "alpaca.json": (write_alpaca, "orjson", lambda path: orjson.loads(path.read_bytes())),
    "inspired.tsv": (
        lines("{n}\t1\tSEEKER\t{}\t\n{n}\t2\tRECOMMENDER\t{}\t\n", INSPIRED_HEADER),
        "csv",
        partial(csv_rows, separator="\t"),
    ),
    "pairs.xlsx": (
        lambda path, pairs: write_workbook(path, {"Sheet": [("post", "response"), *pairs]}),
        "calamine",
        lambda path: (
            CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=True).to_python()
        ),
    ),
    "pairs.parquet": (write_parquet, "pyarrow, to Python", lambda path: pq.read_table(path).to_pylist()),
    "talks.conv": (lines("E\nM {}\nM {}\n"), "lines", plain_lines),
    "chatterbot.yml": (
        lines("- - {}\n  - {}\n", "conversations:\n"),
        "PyYAML in C",
        lambda path: yaml.load(path.read_bytes(), yaml.CSafeLoader),
    ),
    "parallel.source": (write_parallel, "lines", plain_lines),
}


def cpu_milliseconds(records: Callable[[], Iterable[Any]], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        deque(records(), maxlen=0)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def our_pairs(folder: Path) -> Iterator[Any]:
    for source in find_pair_sources([folder]):
        yield from read_pairs(source)


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    for size in SIZES:
        pairs, repeats = talks(size), 5 if size == SIZES[0] else 1
        for name, (write, peer, read) in FORMATS.items():
            path = scratch / f"{name}-{size}" / name
            path.parent.mkdir()
            write(path, pairs)
            if size == SIZES[0] and [pair[1:3] for pair in our_pairs(path.parent)] != pairs:
                raise AssertionError(f"{name} was misread")
            ours = cpu_milliseconds(partial(our_pairs, path.parent), repeats)
            yield Result(
                f"{name}, {size:,} pairs",
                "CPU ms",
                ours,
                peer,
                cpu_milliseconds(partial(read, path), repeats),
            )
    folder, pairs = scratch / "small", talks(10)
    folder.mkdir()
    for number in range(SMALL_FILES):
        FORMATS["pairs.csv"][0](folder / f"{number}.csv", pairs)
    plain = cpu_milliseconds(lambda: (row for path in folder.iterdir() for row in csv_rows(path)), 1)
    yield Result(
        f"{SMALL_FILES:,} files of 10 pairs",
        "CPU ms",
        cpu_milliseconds(partial(our_pairs, folder), 1),
        "csv",
        plain,
    )


if __name__ == "__main__":
    main(run)
