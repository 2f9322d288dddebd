"""Trains the responder on a frozen recommender."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dialoom.core.errors import InputError
from train.loop import Run, fit
from train.recommender.recommender import Recommender
from train.responder.data import (
    Examples,
    Window,
    cut_at_random,
    group_by_length,
    is_reply,
    make_examples,
    pack_batch,
    reply_contexts,
)
from train.responder.network import ResponderNetwork
from train.responder.responder import Responder
from train.responder.settings import ResponderSettings
from train.responder.tokenizer import SPECIAL, TokenizedTurn, build_vocabulary, tokenize
from train.text_metrics import perplexity
from train.turns import Dialog

# A small corpus gets smaller batches and a second pass, so that the defaults still make enough updates.
MIN_STEPS_PER_EPOCH = 100
REPLIES_FOR_ONE_PASS = 40_000
# A run of some hundred steps gains from a short memory, and little from a more exact orthogonalisation.
MUON = {"muon": True, "momentum": 0.8, "iterations": 3}


@dataclass
class ReplyTask:
    """The loss is step 6's, less the frozen recommender's term, which has no gradient."""

    network: ResponderNetwork
    train: Examples
    valid: Examples
    batch_size: int
    cut_rate: float

    @property
    def steps_per_epoch(self) -> int:
        return len(self.batches(0, np.random.default_rng(0)))

    def batches(self, epoch: int, rng: np.random.Generator) -> list[list[Window]]:
        """Cuts teach it to answer the words of a request or a goodbye, however early these come."""
        return group_by_length(cut_at_random(self.train.windows, self.cut_rate, rng), self.batch_size, rng)

    def loss(self, batch: list[Window]) -> Tensor:
        return self.network(pack_batch(batch, self.train.users, self.network.device)).mean()

    def validate(self) -> dict[str, float]:
        return (
            {"valid_perplexity": perplexity(*self.network.total_loss(self.valid))}
            if self.valid.windows
            else {}
        )


def train_network(
    train: Examples, valid: Examples, words: int, settings: ResponderSettings, run: Run | None = None
) -> ResponderNetwork:
    """Muon trains the Transformer's matrices, and Adam the rest."""
    torch.manual_seed(settings.seed)
    network = ResponderNetwork(settings, words, train.users.shape[1])
    network.output.start_from(train.target_counts(words))
    matrices: list[Tensor] = []
    rest: list[Tensor] = []
    for name, weight in network.named_parameters():
        is_matrix = weight.ndim == 2 and name.startswith(("encoder", "decoder", "from_previous"))
        (matrices if is_matrix else rest).append(weight)
    epochs = settings.epochs or (1 if train.replies >= REPLIES_FOR_ONE_PASS else 2)
    batch_size = min(settings.batch_size, max(1, train.replies // MIN_STEPS_PER_EPOCH))
    fit(
        network,
        ReplyTask(network, train, valid, batch_size, settings.cut_rate),
        settings.model_copy(update={"epochs": epochs}),
        run,
        groups=[{"params": rest}, {"params": matrices, **MUON}],
        cpu_bfloat16=True,
    )
    return network.cpu()


def train_responder(
    dialogs: Sequence[Dialog], recommender: Recommender, settings: ResponderSettings, run: Run | None = None
) -> tuple[Responder, dict[str, int]]:
    """Learn the recommender's turns of the training split. Also returns counts of what was read."""
    train_dialogs, valid_dialogs = ([d for d in dialogs if d.split == split] for split in ("train", "valid"))
    train_tokens, valid_tokens = (
        [tokenize(d.turns) for d in split] for split in (train_dialogs, valid_dialogs)
    )
    turns = [turn for dialog in train_tokens for turn in dialog]
    if not any(map(is_reply, turns)):
        raise InputError(
            "No training dialog has a message by the recommender. Check the roles in your dialogs."
        )
    vocabulary = build_vocabulary(turns, settings.min_count, settings.max_words)
    if vocabulary.unknown == len(SPECIAL):
        raise InputError(
            f"No word occurs {settings.min_count} times in the dialogs. Add some, or lower min_count."
        )

    def examples(split: list[Dialog], tokenized: list[list[TokenizedTurn]]) -> Examples:
        users = recommender.user_vectors(reply_contexts(split, tokenized))
        return make_examples(tokenized, users, vocabulary, settings)

    train, valid = examples(train_dialogs, train_tokens), examples(valid_dialogs, valid_tokens)
    network = train_network(train, valid, len(vocabulary), settings, run)
    counts = {
        "turns": sum(turn.role == "recommender" for turn in turns),
        "replies": train.replies,
        "shortened_replies": sum(is_reply(turn) and len(turn.words) > settings.turn_tokens for turn in turns),
        "words": len(vocabulary),
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
    }
    return Responder(network, vocabulary, settings, recommender), counts
