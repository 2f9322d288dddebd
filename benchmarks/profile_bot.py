"""The profile chatbot: the time to a validation loss beside idiomatic torch, and the cost of more keys."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks.harness import Result, command_cost, main, seconds
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec
from corpus.vectors.table import WordVectors
from train.loop import fit
from train.profile.bot import ProfileBot
from train.profile.data import PairStream, choose_words, count_words
from train.profile.first_weights import start_at_frequencies, start_from_vectors
from train.profile.network import Decoder, ProfileNetwork
from train.profile.settings import ProfileBotSettings
from train.profile.training import PairTask, learn_pairs, train_profile_bot

PEER_STEPS, PEER_RATE = 200, 0.005  # the best of 0.005, 0.01 and 0.02 on real pairs
OUR_STEPS = (70, 100, 140, 200, 280)
SHORT_TRAINING = ProfileBotSettings(device="cpu", max_steps=40, profile_steps=80)
SMALL_TALK = ["今天好累啊", "周末一起去看电影吧", "你真有意思", "外面下雨了", "你觉得这个怎么样"]


class PlainDecoder(Decoder):
    """The peer's decoder, with the full softmax.

    The peer is the same network, so it too has nn.GRU, batches of one length, no padded positions and fused
    AdamW, and it autocasts where the CPU has bfloat16. Its attention is not torch's fused one, which hides the
    weights that copying needs. It starts from the word vectors; our time includes counting the neighbours.
    """

    def _sampled(self, features: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        return self._logits(features), wanted


def write_pairs(path: Path, pairs: int = 30_000) -> None:
    """Weibo's lengths and Zipf's law. Half of the words follow from the one before, so there is much to learn."""
    rng, size = np.random.default_rng(0), 6000
    words = np.array([chr(0x4E00 + number) for number in range(size)])
    chances = 1 / np.arange(3, size + 3)
    chances /= chances.sum()
    followers, drawn = rng.choice(size, size, p=chances), rng.choice(size, (pairs, 40), p=chances)
    for place in range(1, drawn.shape[1]):
        drawn[:, place] = np.where(rng.random(pairs) < 0.5, followers[drawn[:, place - 1]], drawn[:, place])
    lengths = 2 + rng.gamma(2, (4, 2.5), (pairs, 2)).astype(int).clip(max=18)
    lines = [
        f"{''.join(row[:post])}\t{''.join(row[post : post + reply])}\n"
        for row, (post, reply) in zip(words[drawn], lengths, strict=True)
    ]
    path.write_text("".join(lines), "utf-8")


def training_speed(pairs: Path, vectors: WordVectors) -> Result:
    """The first phase. Every run has a whole schedule, and ours grow until one is as good as the peer's."""
    words = choose_words(count_words(pairs), ProfileBotSettings().vocabulary)

    def train(steps: int, is_peer: bool) -> tuple[float, float]:
        torch.manual_seed(0)
        settings = ProfileBotSettings(device="cpu", max_steps=steps)
        network = ProfileNetwork([], words, settings)
        stream, valid = (PairStream(pairs, part, network.vocabulary, settings) for part in ("train", "valid"))
        count, reply_counts = stream.count_reply_tokens()
        start_at_frequencies(network, reply_counts)
        task, start = PairTask(network, stream, count, valid), time.perf_counter()
        if is_peer:
            start_from_vectors(network, vectors)
            network.set_dropout(0)
            for decoder in network.decoders:
                decoder.__class__ = PlainDecoder
            plain = settings.model_copy(update={"epochs": task.epochs, "learning_rate": PEER_RATE})
            curve = fit(network, task, plain, cpu_bfloat16=True)
        else:
            curve = learn_pairs(task, vectors)
        return time.perf_counter() - start, min(row["valid_perplexity"] for row in curve)

    peer, goal = train(PEER_STEPS, is_peer=True)
    runs = (train(steps, is_peer=False) for steps in OUR_STEPS)
    ours = next((taken for taken, perplexity in runs if perplexity <= goal), float("inf"))
    measure = f"profile chatbot, training to a validation perplexity of {goal:.0f}"
    return Result(measure, "s", ours, "the same network with AdamW and a full softmax", peer)


def spec_with(keys: int) -> ProfileSpec:
    """The built-in keys, then keys with a made-up noun and about as many examples as a user would write."""
    asking = ("你的{}是什么", "你最喜欢哪种{}", "说说你的{}", "你有什么{}", "你用哪个{}", "你选了啥{}")
    answering = ("我的{}是", "我最喜欢的{}是", "我用的{}叫", "{}就是")

    def key(noun: str) -> KeySpec:
        return KeySpec(
            questions=[form.format(noun) for form in asking],
            values=[noun[0] + ending for ending in "甲乙丙丁"],
            answers=[form.format(noun) + SLOT for form in answering],
            negatives=[f"他的{noun}是什么", f"{noun}好贵"],
        )

    built_in = ProfileSpec.read().keys
    nouns = (chr(0x6C40 + number) + chr(0x6740 + number) for number in range(keys - len(built_in)))
    return ProfileSpec(keys=built_in | {f"key{number}": key(noun) for number, noun in enumerate(nouns)})


def cost_of_keys(keys: int, release: Path, model: Path) -> dict[str, float]:
    spec = spec_with(keys)
    spec.save(release)
    profile = {name: key.values[0] for name, key in spec.keys.items()}
    described = {
        f"own_{name}": {"value": "甲", "questions": key.questions} for name, key in spec.keys.items()
    }
    posts = [key.questions[0] for key in spec.keys.values()][:10] + SMALL_TALK * 2

    def chat(given: dict) -> None:
        bot = ProfileBot(model)
        for post in posts:
            bot.reply(post, given)

    model.mkdir()
    return {
        "a short training": seconds(lambda: train_profile_bot(release, model, SHORT_TRAINING)),
        "loading and 20 turns": seconds(lambda: chat(profile), repeats=2),
        "loading and 20 turns with as many untrained keys": seconds(lambda: chat(described)),
    }


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    source, pairs, vectors = (
        data / "weibo" if data else scratch / "pairs.tsv",
        scratch / "pairs",
        scratch / "vectors",
    )
    if not data:
        write_pairs(source)
    command_cost(["dialoom", "import-pairs", "--pairs", source, "--out", pairs], scratch)
    command_cost(["dialoom", "embed-words", "--pairs", pairs, "--out", vectors], scratch)
    yield training_speed(pairs, WordVectors.load(vectors))

    workspace = scratch / "sample"
    command_cost(["dialoom", "init", workspace])
    for stage in ("import-pairs", "embed-words", "mine-profiles", "label-positions", "freeze profiles"):
        command_cost(["dialoom", *stage.split()], workspace)
    # The larger comes first, so that it pays for whatever is done only once.
    many, few = (
        cost_of_keys(keys, workspace / "release/profiles", scratch / str(keys)) for keys in (100, 50)
    )
    for work, taken in many.items():
        yield Result(f"profile chatbot, 100 keys against 50, {work}", "times", taken / few[work])


if __name__ == "__main__":
    main(run)
