"""What the report shows of a profiles release's triples and position labels."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.report.sampling import rows_with, spread

SURE_PER_KEY, DOUBTFUL_PER_KEY = 3, 1


class Token(NamedTuple):
    text: str
    cosine: float
    chosen: bool


class Labelled(NamedTuple):
    key: str
    value: str
    post: str
    tokens: list[Token]
    margin: float | None
    doubtful: bool


class Triples(NamedTuple):
    by_key: dict[str, int]
    doubtful_by_key: dict[str, int]
    samples: list[Labelled]


def summarise_triples(release: Path) -> Triples:
    triples, positions = release / "triples.parquet", release / "positions.parquet"
    keys = pq.read_table(triples, columns=["triple_id", "key"])
    doubted = pq.read_table(positions, columns=["triple_id", "doubtful"]).filter(pc.field("doubtful"))
    by_key, doubtful_by_key, chosen = {}, {}, []
    for key in sorted(keys["key"].unique().to_pylist()):
        ids = keys.filter(pc.field("key") == key)["triple_id"]
        doubtful = pc.is_in(ids, doubted["triple_id"])
        by_key[key], doubtful_by_key[key] = len(ids), pc.sum(doubtful).as_py()
        chosen += _some(ids.filter(pc.invert(doubtful)), SURE_PER_KEY) + _some(
            ids.filter(doubtful), DOUBTFUL_PER_KEY
        )
    texts, labels = (
        {row["triple_id"]: row for row in rows_with(path, "triple_id", chosen)}
        for path in (triples, positions)
    )
    return Triples(by_key, doubtful_by_key, [_labelled(texts[triple], labels[triple]) for triple in chosen])


def _some(ids: pa.ChunkedArray, most: int) -> list[int]:
    return [ids[position].as_py() for position in spread(len(ids), most)]


def _labelled(triple: dict[str, Any], label: dict[str, Any]) -> Labelled:
    span = range(0) if label["position"] is None else range(label["position"], label["token_end"])
    scored = zip(triple["response_tokens"], label["cosines"], strict=True)
    tokens = [Token(text, cosine, position in span) for position, (text, cosine) in enumerate(scored)]
    return Labelled(
        triple["key"], triple["value"], triple["post"], tokens, label["margin"], label["doubtful"]
    )
