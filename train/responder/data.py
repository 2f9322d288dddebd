"""Dialogs as token ids and user vectors, packed into tensors. A dialog is one row, however many replies it has."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from train.responder.settings import ResponderSettings
from train.responder.tokenizer import END, TokenizedTurn
from train.turns import Dialog, Turn
from train.vocabulary import Vocabulary


class EncodedTurn(NamedTuple):
    """`reply` is the row of the user vector before this turn, if the turn is to be predicted."""

    by_recommender: bool
    ids: list[int]
    reply: int | None = None


Window = list[EncodedTurn]

# Every row opens with this turn, so that a reply without context has something to attend to.
OPENING = EncodedTurn(False, [END])

# The Transformer writes a reply from no more turns than these, however short they are.
RECENT_TURNS = 24

# torch compiles a bfloat16 kernel for each new shape, so sizes are rounded up to make shapes recur.
TOKEN_STEP, ROW_STEP = 64, 8


@dataclass(frozen=True)
class Layout:
    """Where N packed tokens lie in a padded grid. Without the two indexes, they fill it in order."""

    rows: int
    length: int
    slot_of_token: Tensor | None = None
    token_of_slot: Tensor | None = None

    def pad(self, packed: Tensor) -> Tensor:
        """[N, ...] -> [rows, length, ...]"""
        flat = packed if self.token_of_slot is None else packed.index_select(0, self.token_of_slot)
        return flat.unflatten(0, (self.rows, self.length))

    def pack(self, padded: Tensor) -> Tensor:
        """[rows, length, ...] -> [N, ...]"""
        flat = padded.flatten(0, 1)
        return flat if self.slot_of_token is None else flat.index_select(0, self.slot_of_token)


@dataclass(frozen=True)
class Tokens:
    """N packed tokens, each with the token before it, its place in its turn, its turn's number and its speaker.

    Filler tokens round N up, and the grid's padding points at one. Their turn is later than any other, so
    no real token attends to them.
    """

    ids: Tensor
    previous: Tensor  # END at the start of a turn
    positions: Tensor
    turns: Tensor
    by_recommender: Tensor
    layout: Layout
    real: int

    @classmethod
    def pack(cls, rows: Sequence[Sequence[tuple[int, EncodedTurn]]], device: torch.device) -> Self:
        """From each row's turns and their numbers."""
        numbers, turns = zip(*(numbered for row in rows for numbered in row), strict=True)
        turn_sizes = np.array([len(turn.ids) for turn in turns])
        row_sizes = np.array([sum(len(turn.ids) for _, turn in row) for row in rows])
        real, length = int(row_sizes.sum()), _round_up(int(row_sizes.max()), ROW_STEP)
        slots = _count_within(row_sizes) + np.repeat(np.arange(len(rows)) * length, row_sizes)
        table = np.tile([[END], [0], [max(numbers) + 1], [0], [0]], _round_up(real + 1, TOKEN_STEP))
        table[:, :real] = (
            [token for turn in turns for token in turn.ids],
            _count_within(turn_sizes),
            np.repeat(numbers, turn_sizes),
            np.repeat([turn.by_recommender for turn in turns], turn_sizes),
            slots,
        )
        token_of_slot = np.full(len(rows) * length, real)
        token_of_slot[slots] = np.arange(real)
        ids, positions, turn_numbers, speakers, slot_of_token = _on(device, table)
        layout = Layout(len(rows), length, slot_of_token, _on(device, token_of_slot))
        previous = ids.roll(1).masked_fill(positions == 0, END)
        return cls(ids, previous, positions, turn_numbers, speakers, layout, real)


@dataclass(frozen=True)
class Batch:
    context: Tokens
    replies: Tokens  # each reply after an END, which starts it
    targets: Tensor  # [N]: each reply before an END. On the CPU, so that no step waits for a card
    users: Tensor  # [replies, user width]
    reply_of_token: Tensor  # [N]


def _on(device: torch.device, array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).to(device, non_blocking=device.type == "cuda")


def _round_up(size: int, step: int) -> int:
    return size + -size % step


def _count_within(sizes: np.ndarray) -> np.ndarray:
    """[2, 3] -> [0, 1, 0, 1, 2]"""
    return np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)


def pack_contexts(contexts: Sequence[Window], device: torch.device) -> Tokens:
    return Tokens.pack([list(enumerate([OPENING, *context])) for context in contexts], device)


def pack_batch(windows: Sequence[Window], users: Tensor, device: torch.device) -> Batch:
    rows = [
        [(number, turn) for number, turn in enumerate(window, 1) if turn.reply is not None]
        for window in windows
    ]
    replies = Tokens.pack(
        [[(number, turn._replace(ids=[END, *turn.ids])) for number, turn in row] for row in rows], device
    )
    turns = [turn for row in rows for _, turn in row]
    targets, reply_of_token = np.tile([[END], [0]], len(replies.ids))
    targets[: replies.real] = [token for turn in turns for token in (*turn.ids, END)]
    reply_of_token[: replies.real] = np.repeat(np.arange(len(turns)), [len(turn.ids) + 1 for turn in turns])
    return Batch(
        context=pack_contexts([window[:-1] for window in windows], device),
        replies=replies,
        targets=torch.from_numpy(targets),
        users=_on(device, users.numpy()[np.array([turn.reply for turn in turns])]),
        reply_of_token=_on(device, reply_of_token),
    )


def count_tokens(window: Window) -> int:
    return sum(len(turn.ids) for turn in window)


def count_replies(window: Window) -> int:
    return sum(turn.reply is not None for turn in window)


def latest_turns(turns: Window, limit: int) -> Window:
    """As many of the last turns as fit in `limit` tokens."""
    fitting = np.cumsum([len(turn.ids) for turn in reversed(turns[-RECENT_TURNS:])]) <= limit
    return turns[len(turns) - int(fitting.sum()) :]


def split_windows(turns: Window, limit: int, overlap: int) -> Iterator[Window]:
    """Cut a dialog into windows of at most `limit` tokens that end in a reply. Each reply is in one.

    Most dialogs are one window. A later one opens with up to `overlap` tokens of earlier turns, as context only.
    """
    window: Window = []
    end = size = 0
    for turn in turns:
        if size + len(turn.ids) > limit:
            if end:
                yield window[:end]
            window = [earlier._replace(reply=None) for earlier in latest_turns(window, overlap)]
            end, size = 0, count_tokens(window)
        window.append(turn)
        size += len(turn.ids)
        if turn.reply is not None:
            end = len(window)
    if end:
        yield window[:end]


def cut_at_random(windows: Sequence[Window], rate: float, rng: np.random.Generator) -> list[Window]:
    """Start a new window at `rate` of the seeker's turns that follow a reply. Every reply is kept."""
    pieces = []
    for window in windows:
        answers = [at for at, turn in enumerate(window) if at and not turn.by_recommender]
        cuts = [at for at in answers if window[at - 1].reply is not None and rng.random() < rate]
        pieces += [window[start:end] for start, end in pairwise([0, *cuts, len(window)])]
    return pieces


def group_by_length(
    windows: Sequence[Window], replies: int, rng: np.random.Generator | None = None
) -> list[list[Window]]:
    """Groups of about `replies` replies from windows of like length. With `rng`, mixed and shuffled."""
    lengths = np.array([count_tokens(window) for window in windows], float)
    if rng is not None:
        lengths *= rng.uniform(0.9, 1.1, len(lengths))
    groups: list[list[Window]] = []
    held = replies
    for index in np.argsort(lengths, kind="stable"):
        if held >= replies:
            groups.append([])
            held = 0
        groups[-1].append(windows[index])
        held += count_replies(windows[index])
    return groups if rng is None else [groups[index] for index in rng.permutation(len(groups))]


@dataclass(frozen=True)
class Examples:
    windows: list[Window]
    users: Tensor  # [replies, user width]

    @property
    def replies(self) -> int:
        return sum(map(count_replies, self.windows))

    def target_counts(self, words: int) -> Tensor:
        replies = (turn.ids for window in self.windows for turn in window if turn.reply is not None)
        return torch.from_numpy(
            np.bincount([token for ids in replies for token in (*ids, END)], minlength=words)
        )


def is_reply(turn: TokenizedTurn) -> bool:
    return turn.role == "recommender" and bool(turn.words)


def reply_places(tokenized: Iterable[Sequence[TokenizedTurn]]) -> Iterator[tuple[int, int]]:
    """The dialog and turn of each reply, in the order of the user vectors."""
    return ((d, t) for d, turns in enumerate(tokenized) for t, turn in enumerate(turns) if is_reply(turn))


def reply_contexts(
    dialogs: Sequence[Dialog], tokenized: Iterable[Sequence[TokenizedTurn]]
) -> Iterator[list[Turn]]:
    """One at a time, since together they grow with the square of a dialog's length."""
    return (dialogs[d].turns[:t] for d, t in reply_places(tokenized))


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
        windows += split_windows(encoded, settings.context_tokens, settings.turn_tokens)
    return Examples(windows, users)
