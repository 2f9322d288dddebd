"""What the report shows of a knowledge release's adjacency."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from kg.iri import iri_label

HUBS = 10


class Graph(NamedTuple):
    entities: int
    edges: int
    edges_by_relation: dict[str, int]
    entities_by_degree: dict[str, int]
    hubs: dict[str, int]


def summarise_graph(release: Path) -> Graph:
    """Inverse edges only mirror the others, so they are not counted."""
    relations = [
        row for row in pq.read_table(release / "relations.parquet").to_pylist() if not row["inverse"]
    ]
    labels = pq.read_table(release / "entities.parquet", columns=["label"])["label"]
    forward = [relation["relation_id"] for relation in relations]
    degrees = np.zeros(len(labels), np.int64)
    for batch in pq.ParquetFile(release / "edges.parquet").iter_batches(1 << 20):
        counted = np.isin(batch["relation_id"].to_numpy(), forward)
        for end in ("head", "tail"):
            degrees += np.bincount(batch[end].to_numpy()[counted], minlength=len(labels))
    by_relation: Counter[str] = Counter()
    for relation in relations:
        by_relation[iri_label(relation["iri"])] += relation["edges"]
    hubs: dict[str, int] = {}
    for entity in np.argsort(-degrees, kind="stable")[:HUBS]:
        hubs.setdefault(labels[entity].as_py(), int(degrees[entity]))
    return Graph(len(labels), by_relation.total(), by_relation, degree_histogram(degrees), hubs)


def degree_histogram(degrees: np.ndarray) -> dict[str, int]:
    """Entities in bins that double: 0, 1, 2–3, 4–7 and so on."""
    counts = np.bincount(np.frexp(degrees)[1])
    return {
        f"{2 ** (n - 1):,}–{2**n - 1:,}" if n > 1 else str(n): int(count) for n, count in enumerate(counts)
    }
