"""Composes the sample's Chinese post and response pairs."""

import random
from collections.abc import Iterator
from itertools import product
from typing import Any

from sample_source.films import HERE, read_yaml

Pair = tuple[str, str]

ANSWERS_PER_KEY, CHECKS_PER_KEY, STATEMENTS_PER_KEY, DODGES_PER_KEY = 90, 24, 9, 4


def read_lines(name: str) -> list[str]:
    return [line for line in (HERE / name).read_text("utf-8").splitlines() if not line.startswith("#")]


def small_talk(rng: random.Random) -> Iterator[Pair]:
    for topic in read_lines("small_talk.txt"):
        posts, replies = (side.split("|") for side in topic.split(" > "))
        yield from product(posts, replies)
        # People say the same thing with small changes, and a model should learn that they don't matter.
        for post in posts:
            yield rng.choice(["{}！", "{}。", "{}～", "我说，{}", "嗯，{}"]).format(post), rng.choice(replies)


def profile_talk(key: dict[str, Any], talk: dict[str, Any], rng: random.Random) -> Iterator[Pair]:
    def question() -> str:
        return rng.choice(talk["lead_ins"]) + rng.choice(key["questions"]) + rng.choice(["", "？"])

    def filled(kind: str, value: str) -> str:
        return rng.choice(key[kind]).format(value)

    for _ in range(ANSWERS_PER_KEY):
        yield question(), filled("answers", rng.choice(key["values"]))
    for _ in range(CHECKS_PER_KEY // 2):
        value, other = rng.sample(key["values"], 2)
        yield filled("checks", value), filled("agree", value)
        yield filled("checks", other), filled("correct", value)
    for _ in range(STATEMENTS_PER_KEY):
        yield rng.choice(key["prompts"]), filled("statements", rng.choice(key["values"]))
    for _ in range(DODGES_PER_KEY):
        yield question(), rng.choice(talk["dodges"])
    for post, response in key["near_misses"]:
        yield post, response
        yield f"对了，{post}？", response


def pair_files() -> dict[str, str]:
    talk, rng = read_yaml("profile_talk.yaml"), random.Random(0)
    pairs = list(small_talk(rng))
    for key in talk["keys"].values():
        pairs += profile_talk(key, talk, rng)
    rows = list(dict.fromkeys("\t".join(pair) for pair in pairs)) + read_lines("untidy_pairs.tsv")
    rng.shuffle(rows)
    return {"pairs/chat.tsv": "".join(f"{row}\n" for row in ["post\tresponse", *rows])}
