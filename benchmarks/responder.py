"""Replies trained a second at the paper's sizes, against torch.nn.Transformer, and the time of a chat turn.

Both sides take whole training steps with fused Adam, tied embeddings, the vocabulary bias and no dropout, and
are timed on random batches of one epoch. The peer has padded batches of 32, each reply with its own context.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from benchmarks.harness import Result, main, seconds
from train.recommender.recommender import Recommender
from train.responder.data import OPENING, Examples, Window, count_replies, make_examples, reply_places
from train.responder.network import ResponderNetwork
from train.responder.responder import Responder
from train.responder.settings import ResponderSettings
from train.responder.tokenizer import END, RARE, SPECIAL, TokenizedTurn, build_vocabulary, tokenize
from train.responder.training import ReplyTask
from train.turns import Message, read_dialogs
from train.vocabulary import UNKNOWN_TOKEN, Vocabulary

WORDS, USER_WIDTH, PEER_BATCH = 23_929, 128, 32
PAPER = ResponderSettings(
    width=300, feed_forward=300, bias_hidden=512, min_count=1, max_words=WORDS, dropout=0, bias_dropout=0
)
STEPS, PEER_STEPS = 12, 6
PADDING = RARE  # an id that no text holds
CHAT = ["Hi!", "I like scary movies. Any ideas?", "Seen it. Something with Tom Hanks?", "Thanks, bye!"]


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    workspace = build_workspace(data, scratch / "workspace")
    dialogs = read_dialogs(workspace / "release/knowledge")
    yield from training_rates(
        [tokenize(d.turns) for d in dialogs if d.split == "train"] if data else generated()
    )
    yield chat_turn(Recommender.load(workspace / "models/recommender"))


def training_rates(dialogs: list[list[TokenizedTurn]]) -> Iterator[Result]:
    vocabulary = build_vocabulary((turn for turns in dialogs for turn in turns), PAPER.min_count, WORDS)
    examples = make_examples(
        dialogs, torch.randn(len(list(reply_places(dialogs))), USER_WIDTH), vocabulary, PAPER
    )
    peer = peer_rate(examples)
    variants = {
        "float32": PAPER,
        "float32, plain softmax": PAPER.model_copy(update={"frequent_words": WORDS}),
    }
    for name, settings in variants.items():
        rate = our_rate(examples, settings)
        yield Result(
            f"Responder training, {name}", "replies/s", rate, "nn.Transformer", peer, lower_is_better=False
        )


def replies_per_second(
    model: nn.Module, loss: Callable[[Any], Tensor], batches: Sequence[Any], replies: int
) -> float:
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    for parameter in model.parameters():  # Adam's first step allocates its state
        parameter.grad = torch.zeros_like(parameter)
    optimizer.step()
    start = time.perf_counter()
    for batch in batches:
        optimizer.zero_grad()
        loss(batch).backward()
        optimizer.step()
    return replies / (time.perf_counter() - start)


def our_rate(examples: Examples, settings: ResponderSettings) -> float:
    task = ReplyTask(
        ResponderNetwork(settings, WORDS, USER_WIDTH), examples, examples, settings.batch_size, cut_rate=0
    )
    batches = task.batches(0, np.random.default_rng(0))[:STEPS]
    return replies_per_second(
        task.network, task.loss, batches, sum(count_replies(w) for b in batches for w in b)
    )


def peer_rate(examples: Examples) -> float:
    cases = [(w, at) for w in examples.windows for at, turn in enumerate(w) if turn.reply is not None]
    drawn = np.random.default_rng(0).choice(len(cases), (PEER_STEPS, PEER_BATCH), replace=False)
    peer = PaddedTransformer(examples.users)
    return replies_per_second(peer, peer, [[cases[index] for index in batch] for batch in drawn], drawn.size)


class PaddedTransformer(nn.Module):
    def __init__(self, users: Tensor) -> None:
        super().__init__()
        self.users = users
        self.words, self.positions = (
            nn.Embedding(WORDS, PAPER.width),
            nn.Embedding(PAPER.context_tokens + 1, PAPER.width),
        )
        nn.init.normal_(self.words.weight, std=PAPER.width**-0.5)
        self.transformer = nn.Transformer(
            PAPER.width,
            PAPER.heads,
            PAPER.layers,
            PAPER.layers,
            PAPER.feed_forward,
            dropout=0,
            batch_first=True,
        )
        self.bias = nn.Sequential(
            nn.Linear(USER_WIDTH, PAPER.bias_hidden), nn.ReLU(), nn.Linear(PAPER.bias_hidden, WORDS)
        )

    def embed(self, ids: Tensor) -> Tensor:
        return self.words(ids) + self.positions(torch.arange(ids.shape[1]))

    def forward(self, cases: list[tuple[Window, int]]) -> Tensor:
        contexts = padded(
            [[token for turn in [OPENING, *window[:at]] for token in turn.ids] for window, at in cases]
        )
        replies = padded([[END, *window[at].ids, END] for window, at in cases])
        states = self.transformer(
            self.embed(contexts),
            self.embed(replies[:, :-1]),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(replies.shape[1] - 1),
            src_key_padding_mask=contexts == PADDING,
            memory_key_padding_mask=contexts == PADDING,
            tgt_is_causal=True,
        )
        bias = self.bias(self.users[[window[at].reply for window, at in cases]])
        logits = F.linear(states, self.words.weight) + bias[:, None]
        return F.cross_entropy(logits.flatten(0, 1), replies[:, 1:].flatten(), ignore_index=PADDING)


def padded(rows: list[list[int]]) -> Tensor:
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=PADDING)


def generated() -> list[list[TokenizedTurn]]:
    """Dialogs of ReDial's shape: about 13 turns of 11 tokens, a few of them long, with Zipf's word counts."""
    rng = np.random.default_rng(0)
    weights = np.cumsum((np.arange(WORDS) + 5.0) ** -1.55)

    def words() -> list[str]:
        ranks = np.searchsorted(weights, rng.random(1 + int(rng.lognormal(2.15, 0.7))) * weights[-1])
        return [f"w{rank}" for rank in ranks]

    return [
        [
            TokenizedTurn("recommender" if at % 2 else "seeker", words(), [])
            for at in range(first, rng.integers(8, 20))
        ]
        for first in rng.integers(2, size=2_000)
    ]


def build_workspace(data: Path | None, folder: Path) -> Path:
    """The sample or the real data, up to a recommender of the default size that is trained for one epoch."""
    sources = [f"--dialogs={data}/redial/redial_dataset.zip", f"--graph={data}/dbpedia"] if data else []
    dialoom = Path(sys.executable).with_name("dialoom")
    subprocess.run([dialoom, "init", folder, *sources], check=True, capture_output=True)
    for stage in ("import-dialogs", "import-graph", "link-entities", "build-adjacency", "freeze knowledge"):
        subprocess.run([dialoom, *stage.split()], cwd=folder, check=True, capture_output=True)
    (folder / "quick.yaml").write_text("train_recommender: {epochs: 1, refit: false}")
    subprocess.run(
        [dialoom, "train-recommender", "--params", "quick.yaml"], cwd=folder, check=True, capture_output=True
    )
    return folder


def chat_turn(recommender: Recommender) -> Result:
    """The worst case for the default sizes: an untrained model, whose replies run to the longest allowed."""
    settings = ResponderSettings()
    vocabulary = Vocabulary(
        [*SPECIAL, *(f"w{rank}" for rank in range(settings.max_words)), UNKNOWN_TOKEN], ignore_case=True
    )
    model = ResponderNetwork(settings, len(vocabulary), recommender.width).eval()
    responder = Responder(model, vocabulary, settings, recommender)
    recommender.listener.follow([])  # as Responder.load does
    conversation: list[Message] = []
    times = []
    for text in CHAT * 3:
        conversation.append(Message(role="seeker", text=text))
        times.append(seconds(lambda: conversation.append(responder.reply(conversation).message)))
    return Result("Slowest of 12 turns of chat kbrd, once loaded", "s", max(times))


if __name__ == "__main__":
    main(run)
