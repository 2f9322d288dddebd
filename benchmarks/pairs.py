"""Cleaning, segmenting and mining against a jieba loop; word vectors against gensim's skip-gram."""

import sys
from collections.abc import Iterator
from contextlib import chdir
from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.gensim_peer import gensim_seconds
from benchmarks.harness import Result, command_cost, main, seconds
from corpus.pairs.reading import find_pair_sources, read_pairs
from pipeline.stages import import_pairs, mine_profiles

DIALOOM = Path(sys.executable).with_name("dialoom")
BATCH = 100_000
IDENTITY_PAIRS = [
    ("你多大了", "我今年19岁"),
    ("你是哪里人", "我是成都人"),
    ("你叫什么名字", "我叫小雨"),
    ("你是什么星座的", "我是天秤座"),
    ("你是男生还是女生", "我是女生"),
]
NOISE = ["[doge]", " @小雨 ", " http://t.cn/a1B2c3 ", "//@阿明:转发微博", "！！", "。", "，真的嗎？"]


def generate_pairs(count: int) -> Iterator[pa.Table]:
    """Distinct pairs of jieba's words at their real frequencies. One in 200 asks for a profile value."""
    entries = [line.split() for line in files("jieba").joinpath("dict.txt").read_text("utf-8").splitlines()]
    words = pa.array([entry[0] for entry in entries])
    lottery = np.repeat(np.arange(len(words), dtype=np.int32), [int(entry[1]) // 4 for entry in entries])
    rng = np.random.default_rng(0)

    def texts(size: int, longest: int) -> pa.Array:
        offsets = np.append(0, rng.integers(3, longest, size).cumsum())
        sentences = pa.ListArray.from_arrays(offsets, words.take(rng.choice(lottery, offsets[-1])))
        noise = pa.array(NOISE + [""] * len(NOISE)).take(rng.integers(2 * len(NOISE), size=size))
        return pc.binary_join_element_wise(pc.binary_join(sentences, ""), noise, "")

    for done in range(0, count, BATCH):
        size = min(BATCH, count - done)
        picks = rng.integers(200 * len(IDENTITY_PAIRS), size=size).clip(max=len(IDENTITY_PAIRS))
        posts, responses = (
            pa.array([f"{text}，" for text in side] + [""]).take(picks)
            for side in zip(*IDENTITY_PAIRS, strict=True)
        )
        yield pa.table(
            {
                "post": pc.binary_join_element_wise(posts, texts(size, 20), ""),
                "response": pc.binary_join_element_wise(responses, texts(size, 14), ""),
            }
        )


def write_generated(path: Path, count: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for table in generate_pairs(count):
            file.write("\n".join(pc.binary_join_element_wise(*table.columns, "\t").to_pylist()) + "\n")
    return path


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    import jieba

    source = data / "weibo-comments" if data else write_generated(scratch / "pairs.tsv", 300_000)
    texts = {
        text
        for found in find_pair_sources([source])
        for pair in read_pairs(found)
        for text in pair[1:3]
        if text
    }

    def as_functions() -> None:
        with chdir(scratch):
            import_pairs.run([source])
            mine_profiles.run()

    def as_commands() -> None:
        command_cost([DIALOOM, "import-pairs", "--pairs", source], scratch)
        command_cost([DIALOOM, "mine-profiles"], scratch)

    def jieba_loop() -> None:
        for text in texts:
            jieba.lcut(text)

    # The peer is handed its texts and a loaded dictionary. Our times include reading and writing files.
    jieba.initialize()
    peer = f"jieba.lcut on the {len(texts):,} distinct texts", seconds(jieba_loop, 2)
    yield Result("Clean, segment and mine pairs, without start-up", "s", seconds(as_functions, 2), *peer)
    yield Result("Clean, segment and mine pairs, as two commands", "s", seconds(as_commands, 2), *peer)

    source = data / "weibo" if data else write_generated(scratch / "few.tsv", 100_000)
    command_cost([DIALOOM, "import-pairs", "--pairs", source], scratch)
    pairs = pq.read_table(scratch / "artifacts/pairs/pairs.parquet", filters=[("split", "=", "train")])
    posts = dict(zip(pairs["post"].to_pylist(), pairs["post_tokens"].to_pylist(), strict=True))
    sentences = [*posts.values(), *pairs["response_tokens"].to_pylist()]
    yield Result(
        f"Word vectors from {len(pairs):,} pairs",
        "s",
        command_cost([DIALOOM, "embed-words"], scratch)[0],
        "gensim skip-gram on all cores",
        gensim_seconds("skip_gram", sentences=sentences),
    )


if __name__ == "__main__":
    main(run)
