"""`label-positions` on a million triples, against a loop over gensim's `similarity`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.gensim_peer import gensim_seconds
from benchmarks.harness import Result, command_cost, main
from corpus.profiles.positions import COLUMNS
from corpus.profiles.schemas import TRIPLES, TRIPLES_FILE
from corpus.profiles.spec import ProfileSpec
from corpus.text.preparer import TextPreparer
from corpus.vectors.table import WordVectors, unit_rows

TRIPLE_COUNT = 1_000_000
PEER_TRIPLES = 30_000
GENERATED_WORDS = 40_000
WIDTH = 100


def responses(data: Path | None, random: np.random.Generator) -> list[list[str]]:
    """Real Weibo responses, or ones of about ten words with Zipf frequencies."""
    if data:
        preparer = TextPreparer()
        lines = (data / "weibo" / "stc.response").read_text("utf-8").splitlines()
        return preparer.segment(preparer.clean(lines))
    words = ["".join(map(chr, pair)) for pair in random.integers(0x4E00, 0x5A00, (GENERATED_WORDS, 2))]
    ranks = (GENERATED_WORDS ** random.random(1_000_000)).astype(int) - 1
    ends = random.integers(3, 17, 100_000).cumsum()
    return [[words[rank] for rank in run] for run in np.split(ranks, ends[ends < len(ranks)])]


def write_inputs(data: Path | None, folder: Path) -> tuple[pa.Table, WordVectors, ProfileSpec]:
    """Responses with a value put into each. The vectors are random, which makes no difference to the time."""
    random, spec = np.random.default_rng(0), ProfileSpec.read()
    values = [(name, value) for name, key in spec.keys.items() for value in key.values]
    rows = []
    for words in responses(data, random):
        (key, value), place = values[random.integers(len(values))], random.integers(len(words) + 1)
        start = len("".join(words[:place]))
        rows.append((0, key, start, start + len(value), [*words[:place], value, *words[place:]]))
    schema = pa.schema(TRIPLES.field(name) for name in COLUMNS)
    triples = pa.table(list(zip(*rows, strict=True)), schema=schema)
    triples = triples.take(random.integers(len(rows), size=TRIPLE_COUNT))
    triples = triples.set_column(0, "triple_id", pa.array(np.arange(TRIPLE_COUNT)))
    pq.write_table(triples, folder / TRIPLES_FILE, row_group_size=10_000, compression="zstd")

    known = pc.list_flatten(triples["response_tokens"]).unique().to_pylist()
    matrix = unit_rows(random.standard_normal((len(known), WIDTH), np.float32))
    vectors = WordVectors(known, np.ones(len(known), np.int64), matrix)
    vectors.save(folder)
    spec.save(folder)
    return triples, vectors, spec


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    triples, vectors, spec = write_inputs(data, scratch)
    command = ["dialoom", "label-positions", "--mined", ".", "--vectors", ".", "--out", "positions"]
    ours, memory = command_cost(command, scratch)

    some = [
        (spec.keys[row["key"]].values[0], row["response_tokens"])
        for row in triples[:PEER_TRIPLES].to_pylist()
    ]
    loop = gensim_seconds(
        "similarity_loop", words=vectors.words, matrix=vectors.matrix.tolist(), triples=some
    )
    peer_name = f"gensim similarity loop, scaled from {PEER_TRIPLES:,} triples in memory"
    yield Result(
        "label-positions, 1M triples, whole command", "s", ours, peer_name, loop * TRIPLE_COUNT / len(some)
    )
    yield Result("label-positions, 1M triples, peak memory", "GB", memory)


if __name__ == "__main__":
    main(run)
