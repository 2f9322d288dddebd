"""Cleaning, segmenting and mining against Polars with rjieba; word vectors against gensim's skip-gram."""

import json
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.gensim_peer import gensim_seconds
from benchmarks.harness import Result, command_cost, main
from corpus.languages.chinese import CUES, LANGUAGE
from corpus.languages.language import either
from corpus.pairs.reading import find_pair_sources, read_pairs
from corpus.profiles.candidates import Proposer
from corpus.profiles.labels import example_labels
from corpus.profiles.spec import SLOT, ProfileSpec
from corpus.text.filters import loosely_obscene

PEER = Path(__file__).with_name("pairs_peer.py")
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


def write_table(sources: Path, path: Path) -> Path:
    """Pairs in many formats as one TSV file, which the peer can read too."""
    rows = (pair[1:3] for source in find_pair_sources([sources]) for pair in read_pairs(source))
    lines = ("\t".join(" ".join(text.split()) for text in row) + "\n" for row in rows if all(row))
    path.write_text("".join(lines), "utf-8", newline="\n")
    return path


def write_peer_rules(path: Path) -> Path:
    """Our own word lists and the spec's patterns, so that both sides look for the same things."""
    keys, spec = {}, ProfileSpec.read()
    proposer = Proposer.of(spec, {})
    for name, key in spec.keys.items():
        question, statement = (either(some).replace(SLOT, key.any_value) for some in (key.asks, key.states))
        keys[name] = {
            "question": CUES.fill("listener") + ".{0,4}" + question,
            "statement": CUES.fill("claim_start") + statement,
            "value": key.any_value,
            "mention": proposer.keys[name].trigger.pattern,
        }
    simplified = {chr(old): chr(new) for old, new in LANGUAGE.standard_characters().items()}
    unwanted = either([loosely_obscene(), CUES.service_message.pattern])
    examples = [
        (one.key, bool(one.post), one.response, one.value, one.states) for one in example_labels(spec, [])
    ]
    rules = {"keys": keys, "simplified": simplified, "unwanted": unwanted, "examples": examples}
    path.write_bytes(json.dumps(rules).encode())
    return path


def against_polars(name: str, tables: list[Path], scratch: Path) -> Iterator[Result]:
    """Whole processes, from the same files to Parquet."""
    rules = write_peer_rules(scratch / "rules.json")
    (peer_wall, peer_peak), (learning_wall, _) = (
        command_cost([sys.executable, "-P", PEER, miner, rules, scratch / "peer", *tables], scratch)
        for miner in ("patterns", "learnt")
    )
    ours: list[list[str | Path]] = [[DIALOOM, "import-pairs", "--pairs", *tables], [DIALOOM, "mine-profiles"]]
    walls, peaks = zip(*(command_cost(command, scratch) for command in ours), strict=True)
    work = f"Clean, segment and mine {name}"
    yield Result(f"{work} (import {walls[0]:.1f} s)", "s", sum(walls), "Polars with rjieba", peer_wall)
    yield Result(work, "s", sum(walls), "the same, mining with scikit-learn", learning_wall)
    yield Result(f"{work}, peak memory", "GB", max(peaks), "Polars with rjieba", peer_peak)


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    table = scratch / "pairs.tsv"
    if data:
        yield from against_polars("raw comments", sorted((data / "weibo-comments").iterdir()), scratch)
        yield from against_polars("chat corpora", [write_table(data / "weibo", table)], scratch)
    else:
        yield from against_polars("generated pairs", [write_generated(table, 200_000)], scratch)

    # gensim would take minutes for all of them.
    few = scratch / "few.tsv"
    few.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[::5]))
    command_cost([DIALOOM, "import-pairs", "--pairs", few], scratch)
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
