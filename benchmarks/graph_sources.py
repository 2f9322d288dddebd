"""Each kind of graph file to Parquet, beside a library that only reads the same file. Times are CPU seconds."""

import csv
import json
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import pyoxigraph as ox

from benchmarks.generated_graph import entity_names
from benchmarks.harness import Result, main
from dialoom.core.files import InputFile
from kg.iri import DBO, DBR
from kg.sources.cells import facts_of
from kg.sources.dumps import import_dumps
from kg.sources.facts import read_cells
from kg.sources.settings import GraphSettings

SIZES = (5_000, 500_000)
EDGES_PER_HEAD = 10

type Work = Callable[[], object]


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    for size in SIZES:
        folder = scratch / str(size)
        folder.mkdir()
        for name, ours, peer_name, peer in _sources(size, folder):
            repeats = 5 if size == min(SIZES) else 2
            times = _cpu_seconds(ours, repeats), _cpu_seconds(peer, repeats)
            yield Result(f"{name}, {size:,} edges", "CPU s", times[0], peer_name, times[1])


def _sources(size: int, folder: Path) -> Iterator[tuple[str, Work, str, Work]]:
    random = np.random.default_rng(0)
    heads, relations = np.arange(size) // EDGES_PER_HEAD, random.integers(20, size=size)
    tails = ((size // 2) ** random.random(size)).astype(int)
    names = pc.replace_substring(entity_names(np.arange(size // 2)), "_", " ")
    table = pa.table(
        {"head": names.take(heads), "relation": names.take(relations), "tail": names.take(tails)}
    )
    edges = defaultdict(list)
    for head, relation, tail in zip(heads.tolist(), relations.tolist(), tails.tolist(), strict=True):
        edges[head].append([relation, tail])

    def ours(*files: str) -> Work:
        return partial(import_dumps, [folder / file for file in files], folder / "out", GraphSettings())

    pyarrow.csv.write_csv(table, folder / "quoted.csv")
    yield (
        "CSV, every cell quoted",
        ours("quoted.csv"),
        "csv.reader",
        partial(_read_csv, folder / "quoted.csv"),
    )
    rows = zip(*table.to_pydict().values(), strict=True)
    (folder / "a.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    yield "TSV without header", ours("a.tsv"), "csv.reader", partial(_read_csv, folder / "a.tsv", "\t")
    pq.write_table(table, folder / "a.parquet")
    yield "Parquet", ours("a.parquet"), "pyarrow read_table", partial(pq.read_table, folder / "a.parquet")

    iris = [f"<{DBR}{name}>" for name in entity_names(np.arange(size // 2)).to_pylist()]
    numbered = {
        "dbpedia_subkg.json": edges,
        "entity2id.json": {iri: number for number, iri in enumerate(iris)},
        "relation2id.json": {f"<{DBO}p{number}>": number for number in range(20)},
    }
    for file, content in numbered.items():
        (folder / file).write_text(json.dumps(content))
    yield (
        "UniCRS",
        ours(*numbered),
        "json.load",
        lambda: [json.loads((folder / file).read_bytes()) for file in numbered],
    )

    statements = (
        f"{iris[head]} {' ; '.join(f'dbo:p{relation} {iris[tail]}' for relation, tail in own)} .\n"
        for head, own in edges.items()
    )
    (folder / "a.trig").write_text(f"@prefix dbo: <{DBO}> .\ndbo:g {{\n{''.join(statements)}}}\n", "utf-8")
    yield "TriG", ours("a.trig"), "pyoxigraph.parse", lambda: deque(ox.parse(path=folder / "a.trig"), 0)

    entities = (json.dumps(_wikidata_entity(head, own)) for head, own in edges.items())
    (folder / "dump.json").write_text("[\n" + ",\n".join(entities) + "\n]\n")
    yield (
        "Wikidata JSON",
        ours("dump.json"),
        "orjson, a line at a time",
        partial(_read_entities, folder / "dump.json"),
    )

    labels = names.to_pylist()
    cast = ["|".join(labels[tail] for _, tail in own) for own in edges.values()]
    pyarrow.csv.write_csv(pa.table({"item_id": list(edges), "cast": cast}), folder / "facts.csv")
    facts = partial(_read_facts, folder / "facts.csv")
    yield "Facts", facts, "csv.reader and str.split", partial(_read_lists, folder / "facts.csv")


def _wikidata_entity(head: int, edges: list[list[int]]) -> dict[str, object]:
    claims = defaultdict(list)
    for relation, tail in edges:
        value = {
            "value": {"entity-type": "item", "numeric-id": tail, "id": f"Q{tail}"},
            "type": "wikibase-entityid",
        }
        snak = {
            "snaktype": "value",
            "property": f"P{relation}",
            "datavalue": value,
            "datatype": "wikibase-item",
        }
        claims[f"P{relation}"].append({"mainsnak": snak, "type": "statement", "rank": "normal"})
    labels = {"en": {"language": "en", "value": f"Work {head}"}}
    return {"type": "item", "id": f"Q{head}", "labels": labels, "claims": claims}


def _read_csv(path: Path, separator: str = ",") -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.reader(lines, delimiter=separator))


def _read_facts(path: Path) -> pa.Table:
    return facts_of(read_cells([InputFile(path)], GraphSettings())[0], {})


def _read_lists(path: Path) -> list[tuple[str, str]]:
    return [(item, name) for item, cell in _read_csv(path) for name in cell.split("|")]


def _read_entities(path: Path) -> None:
    with path.open("rb") as lines:
        deque((orjson.loads(line.rstrip(b",\n")) for line in lines if len(line) > 2), 0)


def _cpu_seconds(work: Work, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    main(run)
