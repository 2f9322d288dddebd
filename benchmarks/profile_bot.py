"""The profile chatbot: pairs trained a second beside a step-by-step GRUCell loop, and the time of a turn."""

import statistics
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor

from benchmarks.harness import Result, command_cost, main, seconds
from train.profile.bot import ProfileBot
from train.profile.data import PAD, PairStream, choose_words, count_words
from train.profile.network import Decoder, Encoder, Memory, ProfileNetwork
from train.profile.profiles import read_profile
from train.profile.settings import ProfileBotSettings
from train.profile.training import PairTask

TIMED_STEPS = 24
POSTS = [
    "你叫什么",
    "你是哪里人",
    "今天好累啊",
    "周末一起去看电影吧",
    "我考试没考好",
    "你多大了",
    "外面下雨了",
]


class LoopEncoder(Encoder):
    """The peer: the same weights, one cell call a step, on padding too."""

    def forward(self, posts: Tensor) -> Memory:
        inputs, present = self.embedding(posts).unbind(1), (posts != PAD)[..., None].unbind(1)
        for layer in range(self.gru.num_layers):
            halves = []
            for weights, direction in zip(self.gru.all_weights[2 * layer :], (1, -1), strict=False):
                state, states = inputs[0].new_zeros(len(posts), self.gru.hidden_size), []
                for step in range(len(inputs))[::direction]:
                    state = torch.gru_cell(inputs[step], state, *weights) * present[step]
                    states.append(state)
                halves.append(states[::direction])
            inputs = tuple(torch.cat(both, 1) for both in zip(*halves, strict=True))
        return Memory(posts, torch.stack(inputs, 1))


class LoopDecoder(Decoder):
    """The peer: the same weights, with a cell call, attention and a full softmax at each step."""

    def forward(self, memory: Memory, inputs: Tensor, targets: Tensor) -> Tensor:
        states, scores = list(self.first_state(memory)), []
        for output, wanted in zip(self.embedding(inputs).unbind(1), targets.T, strict=True):
            for layer, weights in enumerate(self.gru.all_weights):
                output = states[layer] = torch.gru_cell(output, states[layer], *weights)
            attention = self._attention(memory, self.query(output)[:, None])
            features = self._features(torch.cat([output, (attention @ memory.states)[:, 0]], 1))
            written = -torch.nn.functional.cross_entropy(self._logits(features), wanted, reduction="none")
            copied = (attention[:, 0] * (memory.tokens == wanted[:, None])).sum(1)
            gate = self.write_gate(features).float().sigmoid()[:, 0]
            scores.append((gate * written.exp() + (1 - gate) * copied).log())
        return torch.stack(scores, 1) * (targets != PAD)


def loop_network(network: ProfileNetwork) -> ProfileNetwork:
    peer, sizes = (
        ProfileNetwork(network.keys, network.words, network.settings),
        (len(network.vocabulary), network.settings),
    )
    peer.decoder = LoopDecoder(*sizes)
    peer.encoder = LoopEncoder(peer.decoder.embedding, network.settings)
    peer.bidirectional.backward_half, peer.bidirectional.forward_half = (
        LoopDecoder(*sizes),
        LoopDecoder(*sizes),
    )
    peer.load_state_dict(network.state_dict())
    return peer


def generate_pairs(folder: Path, pairs: int = 20_000) -> None:
    """Zipf-distributed words, with about the lengths of Weibo posts and replies."""
    rng = np.random.default_rng(0)
    words = np.array([chr(0x4E00 + n % 3000) + chr(0x4E00 + n // 3000) * (n >= 3000) for n in range(20_000)])
    chances = 1 / np.arange(3, len(words) + 3)
    columns = {"split": pa.array(["train"] * pairs)}
    for name, mean in (("post_tokens", 9), ("response_tokens", 7)):
        offsets = np.r_[0, (1 + rng.gamma(2, mean / 2, pairs).astype(int)).cumsum()]
        drawn = rng.choice(words, offsets[-1], p=chances / chances.sum())
        columns[name] = pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), pa.array(drawn))
    pq.write_table(pa.table(columns), folder / "pairs.parquet")


def pairs_a_second(network: ProfileNetwork, stream: PairStream, pairs: int) -> float:
    """Whole first-phase steps: batching, loss, gradients and Adam."""
    task = PairTask(network.train(), stream, pairs, stream)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    batches = task.batches(0, np.random.default_rng(0))

    def train(steps: int) -> None:
        for batch in islice(batches, steps):
            loss = task.loss(batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    train(3)
    return TIMED_STEPS * network.settings.batch_size / seconds(lambda: train(TIMED_STEPS))


def training_speed(pairs_folder: Path) -> Result:
    settings = ProfileBotSettings(device="cpu")
    network = ProfileNetwork([], choose_words(count_words(pairs_folder), settings.vocabulary), settings)
    stream = PairStream(pairs_folder, "train", network.vocabulary, settings)
    pairs, counts = stream.count_reply_tokens()
    network.start_at_frequencies(counts)
    peer = pairs_a_second(loop_network(network), stream, pairs)
    ours = pairs_a_second(network, stream, pairs)
    return Result("profile chatbot training", "pairs/s", ours, "GRUCell loop", peer, lower_is_better=False)


def turn_time(model: Path) -> Result:
    bot = ProfileBot(model)
    profile, times = read_profile(None, [], bot.keys), []
    for seed, post in enumerate(POSTS * 5):
        start = time.perf_counter()
        bot.reply(post, profile, seed)
        times.append(time.perf_counter() - start)
    return Result(
        "chat profile, mean turn once loaded (default sizes, sample vocabulary)", "s", statistics.mean(times)
    )


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    if data:
        command_cost(
            ["dialoom", "import-pairs", "--pairs", data / "weibo", "--out", scratch / "pairs"], scratch
        )
    else:
        (scratch / "pairs").mkdir()
        generate_pairs(scratch / "pairs")
    yield training_speed(scratch / "pairs")

    # How long a turn takes depends on the replies' lengths, so it needs a model that has been trained.
    workspace = scratch / "sample"
    command_cost(["dialoom", "init", workspace])
    for stage in (
        "import-pairs",
        "embed-words",
        "mine-profiles",
        "label-positions",
        "freeze profiles",
        "train-profile",
    ):
        command_cost(["dialoom", *stage.split()], workspace)
    yield turn_time(workspace / "models/profile")
    yield Result(
        "chat profile, one post with start-up",
        "s",
        command_cost(["dialoom", "chat", "profile", "你好"], workspace)[0],
    )


if __name__ == "__main__":
    main(run)
