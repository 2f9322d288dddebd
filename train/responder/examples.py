"""Dialogs as ids and user vectors, ready for training or scoring."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import torch
from torch import Tensor

from train.responder.batches import (
    EncodedTurn,
    Window,
    count_replies,
    group_by_length,
    pack_batch,
    split_windows,
)
from train.responder.model import ResponderModel
from train.responder.settings import ResponderSettings
from train.responder.tokens import TokenizedTurn
from train.responder.vocabulary import Vocabulary
from train.turns import Dialog, Turn

SCORING_BATCH = 128


@dataclass(frozen=True)
class Examples:
    windows: list[Window]
    users: Tensor  # [replies, user width]

    @property
    def replies(self) -> int:
        return sum(map(count_replies, self.windows))

    @torch.no_grad()
    def total_loss(self, model: ResponderModel) -> tuple[float, int]:
        """The summed -log P of the replies' tokens, without the choice of items, and their number."""
        total, tokens = 0.0, 0
        for group in group_by_length(self.windows, SCORING_BATCH):
            losses = model(pack_batch(group, self.users, model.device))
            total, tokens = total + losses.sum().item(), tokens + len(losses)
        return total, tokens


def is_reply(turn: TokenizedTurn) -> bool:
    return turn.role == "recommender" and bool(turn.words)


def reply_places(tokenized: Iterable[Sequence[TokenizedTurn]]) -> Iterator[tuple[int, int]]:
    """The dialog and turn of each reply, in the order of the user vectors."""
    return ((d, t) for d, turns in enumerate(tokenized) for t, turn in enumerate(turns) if is_reply(turn))


def reply_contexts(
    dialogs: Sequence[Dialog], tokenized: Iterable[Sequence[TokenizedTurn]]
) -> list[list[Turn]]:
    return [dialogs[d].turns[:t] for d, t in reply_places(tokenized)]


def encode_turn(
    turn: TokenizedTurn, vocabulary: Vocabulary, limit: int, reply: int | None = None
) -> EncodedTurn:
    return EncodedTurn(turn.role == "recommender", vocabulary.encode(turn.words[:limit]), reply)


def make_examples(
    tokenized: Iterable[Sequence[TokenizedTurn]],
    users: Tensor,
    vocabulary: Vocabulary,
    settings: ResponderSettings,
) -> Examples:
    """`users` has a row for each of `reply_contexts`."""
    rows = count()
    windows: list[Window] = []
    for turns in tokenized:
        encoded = [
            encode_turn(turn, vocabulary, settings.turn_tokens, next(rows) if is_reply(turn) else None)
            for turn in turns
        ]
        windows += split_windows(encoded, settings.context_tokens)
    return Examples(windows, users)
