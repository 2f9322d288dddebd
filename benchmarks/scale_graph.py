"""A generated dump to finished adjacency, at 2.5 and 25 million triples. Needs 5 GB of disk.

The catalogue grows with the graph: an item for every thousand triples. Times include each command's start-up.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.generated_graph import TRIPLES_PER_ENTITY, entity_iris, write_dump
from benchmarks.harness import Result, command_cost, main

SIZES = (2_500_000, 25_000_000)
DIALOOM = Path(sys.executable).with_name("dialoom")


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    times = []
    for triples in SIZES:
        folder = scratch / str(triples)
        _write_inputs(folder, triples)
        costs = [
            command_cost([DIALOOM, "import-graph", "--graph", "dump.nt"], folder),
            command_cost([DIALOOM, "build-adjacency"], folder),
        ]
        (folder / "dump.nt").unlink()
        times.append(sum(wall for wall, _ in costs))
        yield Result(f"{triples:,} triples to adjacency", "s", times[-1])
        yield Result(f"{triples:,} triples to adjacency, peak memory", "GB", max(peak for _, peak in costs))
    yield Result("Time for ten times the triples", "times", times[1] / times[0])


def _write_inputs(folder: Path, triples: int) -> None:
    dialogs, links = folder / "artifacts/dialogs", folder / "artifacts/links"
    dialogs.mkdir(parents=True)
    links.mkdir()
    write_dump(folder / "dump.nt", triples)
    seeds = np.random.default_rng(0).choice(
        triples // TRIPLES_PER_ENTITY, (2, triples // 1000), replace=False
    )
    ids = pa.array(seeds[0]).cast(pa.string())
    pq.write_table(pa.table({"item_id": ids, "title": ids}), dialogs / "catalogue.parquet")
    pq.write_table(pa.table({"item_id": ids, "iri": entity_iris(seeds[0])}), links / "item_links.parquet")
    pq.write_table(pa.table({"iri": entity_iris(seeds[1])}), links / "mentions.parquet")


if __name__ == "__main__":
    main(run)
