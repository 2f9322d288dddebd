"""The responder's training against two peers, on 1,000 dialogs and 200 more for validation.

The fair peer is the same model from torch's own layers: fused attention, a dialog a row, batches of like length,
our output layer on the real tokens only, our training loop with its autocast, and fused AdamW at its best rate.
It is trained for one pass, then anew for two, and so on, until it reaches our validation perplexity. Its time is
interpolated between the last two runs. If three passes are not enough, their time is given, which flatters it.

The other peer is CRSLab's way, at the paper's sizes: padded batches of 32, each reply with its own context, and
a plain softmax. Both sides are timed over a few steps of fused Adam.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from benchmarks.harness import Result, main
from corpus.dialogs.importer import import_dialogs
from kg.linking.marks import MarkFinder
from train.loop import Run, fit
from train.responder.data import OPENING, Batch, Examples, Window, count_replies, make_examples, reply_places
from train.responder.network import ResponderNetwork
from train.responder.settings import ResponderSettings
from train.responder.tokenizer import END, RARE, TokenizedTurn, build_vocabulary, tokenize
from train.responder.training import ReplyTask, train_network
from train.turns import Mention, Turn, merge_turns

TRAIN_DIALOGS, VALID_DIALOGS, USER_WIDTH = 1_000, 200, 128
SETTINGS = ResponderSettings(epochs=1, batch_size=56)
PEER_RATE, MOST_PEER_PASSES = 0.006, 3

PAPER_WORDS, PADDED_BATCH, STEPS, PADDED_STEPS = 23_929, 32, 6, 3
PAPER = ResponderSettings(width=300, feed_forward=300, encoder_layers=2, bias_hidden=512, bias_dropout=0)
PADDING = RARE  # an id that no text holds


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    train, valid, words = examples(data)
    ours, target = timed(lambda run: train_network(train, valid, words, SETTINGS, run))
    yield Result(
        f"Responder training, to validation perplexity {target:.1f}",
        "s",
        ours,
        "torch's layers with AdamW",
        peer_seconds(train, valid, words, target),
    )
    yield Result(
        "Responder training at the paper's sizes",
        "replies/s",
        our_rate(train),
        "nn.Transformer as CRSLab uses it",
        padded_rate(train),
        lower_is_better=False,
    )


def timed(training: Callable[[Run], object]) -> tuple[float, float]:
    """Seconds, and the best validation perplexity."""
    run, start = Run(), time.perf_counter()
    training(run)
    return time.perf_counter() - start, min(row["valid_perplexity"] for row in run.curves["train"])


def peer_seconds(train: Examples, valid: Examples, words: int, target: float) -> float:
    runs: list[tuple[float, float]] = []
    while len(runs) < MOST_PEER_PASSES and not (runs and runs[-1][1] <= target):
        settings = SETTINGS.model_copy(update={"epochs": len(runs) + 1, "learning_rate": PEER_RATE})
        runs.append(timed(lambda run: train_peer(train, valid, words, settings, run)))  # noqa: B023 (called at once)
    times, perplexities = np.log(runs[:-3:-1]).T
    return float(np.exp(np.interp(np.log(target), perplexities, times)))


def train_peer(train: Examples, valid: Examples, words: int, settings: ResponderSettings, run: Run) -> None:
    torch.manual_seed(settings.seed)
    network = TorchLayers(settings, words)
    network.output.start_from(train.target_counts(words))
    task = ReplyTask(network, train, valid, settings.batch_size, settings.cut_rate)
    fit(network, task, settings, run, cpu_bfloat16=True)


class TorchLayers(ResponderNetwork):
    def __init__(self, settings: ResponderSettings, words: int) -> None:
        super().__init__(settings, words, USER_WIDTH)
        sizes = settings.width, settings.heads, settings.feed_forward, settings.dropout
        self.encoder, self.decoder = (
            nn.ModuleList(layer(*sizes, batch_first=True, norm_first=True) for _ in range(count))
            for layer, count in [
                (nn.TransformerEncoderLayer, settings.encoder_layers),
                (nn.TransformerDecoderLayer, settings.layers),
            ]
        )

    def forward(self, batch: Batch) -> Tensor:
        # Outside training, torch's fast path would read a mask's numbers as true and false.
        self.encoder.train()
        self.decoder.train()
        context, replies = batch.context, batch.replies
        memory, states = (tokens.layout.pad(self.embed(tokens)) for tokens in (context, replies))
        mask = self.context_mask(context.layout.pad(context.turns), context).flatten(0, 1)
        for layer in self.encoder:
            memory = layer(memory, mask)
        memory, turns = self.encoder_norm(memory), replies.layout.pad(replies.turns)
        masks = [mask.flatten(0, 1) for mask in (self.own_mask(turns), self.context_mask(turns - 1, context))]
        for layer in self.decoder:
            states = layer(states, memory, *masks)
        states = self.decoder_norm(replies.layout.pack(states))
        return self.output.losses(states, batch.targets, batch.users, batch.reply_of_token)[: replies.real]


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


def our_rate(examples: Examples) -> float:
    task = ReplyTask(
        ResponderNetwork(PAPER, PAPER_WORDS, USER_WIDTH), examples, examples, PAPER.batch_size, cut_rate=0
    )
    batches = task.batches(0, np.random.default_rng(0))[:STEPS]
    return replies_per_second(
        task.network, task.loss, batches, sum(count_replies(w) for b in batches for w in b)
    )


def padded_rate(examples: Examples) -> float:
    cases = [(w, at) for w in examples.windows for at, turn in enumerate(w) if turn.reply is not None]
    drawn = np.random.default_rng(0).choice(len(cases), (PADDED_STEPS, PADDED_BATCH), replace=False)
    peer = PaddedTransformer(examples.users)
    return replies_per_second(peer, peer, [[cases[index] for index in batch] for batch in drawn], drawn.size)


class PaddedTransformer(nn.Module):
    def __init__(self, users: Tensor) -> None:
        super().__init__()
        self.users = users
        self.words, self.positions = (
            nn.Embedding(PAPER_WORDS, PAPER.width),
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
            nn.Linear(USER_WIDTH, PAPER.bias_hidden), nn.ReLU(), nn.Linear(PAPER.bias_hidden, PAPER_WORDS)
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


def examples(data: Path | None) -> tuple[Examples, Examples, int]:
    """Training and validation examples, and the number of words. Every user vector is the same."""
    dialogs = redial(data) if data else generated()
    splits = dialogs[:TRAIN_DIALOGS], dialogs[TRAIN_DIALOGS:]
    turns = [turn for dialog in splits[0] for turn in dialog]
    vocabulary = build_vocabulary(turns, SETTINGS.min_count, SETTINGS.max_words)
    train, valid = (
        make_examples(split, torch.zeros(len(list(reply_places(split))), USER_WIDTH), vocabulary, SETTINGS)
        for split in splits
    )
    return train, valid, len(vocabulary)


def redial(data: Path) -> list[list[TokenizedTurn]]:
    """Random dialogs of the training split."""
    corpus = import_dialogs([data / "redial/redial_dataset.zip"])
    marks = MarkFinder(corpus.catalogue["item_id"].to_pylist())
    rows = (row for row in corpus.messages.to_pylist() if row["split"] == "train")
    dialogs = [list(messages) for _, messages in groupby(rows, lambda row: row["dialog_id"])]

    def turn(row: dict[str, Any]) -> Turn:
        found = (Mention(start, end, None, item, True) for start, end, item in marks.find(row["text"]))
        return Turn(row["role"], row["text"], tuple(found))

    picked = np.random.default_rng(0).permutation(len(dialogs))[: TRAIN_DIALOGS + VALID_DIALOGS]
    return [tokenize(merge_turns(map(turn, dialogs[index]))) for index in picked]


def generated() -> list[list[TokenizedTurn]]:
    """Dialogs of ReDial's shape: about 13 turns of 11 tokens, made of phrases and words with Zipf's counts."""
    rng = np.random.default_rng(0)
    weights = np.cumsum((np.arange(PAPER_WORDS) + 5.0) ** -1.55)

    def ranks(count: int) -> np.ndarray:
        return np.searchsorted(weights, rng.random(count) * weights[-1])

    phrases = ranks(3 * PAPER_WORDS).reshape(-1, 3)

    def words() -> list[str]:
        return [f"w{rank}" for rank in phrases[ranks(1 + int(rng.lognormal(1, 0.7)))].flat]

    return [
        [
            TokenizedTurn("recommender" if at % 2 else "seeker", words(), [])
            for at in range(first, rng.integers(8, 20))
        ]
        for first in rng.integers(2, size=TRAIN_DIALOGS + VALID_DIALOGS)
    ]


if __name__ == "__main__":
    main(run)
