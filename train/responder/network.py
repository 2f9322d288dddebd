"""The responder's Transformer, on packed tokens: only attention sees padding.

The encoder is turn-causal: a token attends to its own turn and to earlier ones. So one pass over a dialog
gives the context of each of its replies, and the decoder reads all of those replies in one more.

Each token is given the one before it, and attention fades with distance. Training is short, and would otherwise
spend much of its time on finding out that near words matter most.
"""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from train.responder.data import Batch, Examples, Layout, Tokens, group_by_length, pack_batch
from train.responder.output import OutputLayer
from train.responder.settings import ResponderSettings

type KeysAndValues = tuple[Tensor, Tensor]
NUMBERED_TURNS = 24  # later turns share the last number's vector
SCORING_BATCH = 128


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width, bias=False) for _ in range(4))

    def by_head(self, x: Tensor, layout: Layout) -> Tensor:
        """[N, width] -> [rows, heads, length, width / heads]"""
        return layout.pad(x).unflatten(2, (self.heads, -1)).transpose(1, 2).contiguous()

    def keys_and_values(self, x: Tensor, layout: Layout) -> KeysAndValues:
        return self.by_head(self.key(x), layout), self.by_head(self.value(x), layout)

    def forward(self, x: Tensor, layout: Layout, source: KeysAndValues, mask: Tensor) -> Tensor:
        """`mask` is added to the scores. These plain products outrun torch's fused CPU kernel in bfloat16."""
        query, (keys, values) = self.by_head(self.query(x), layout), source
        scores = (query * query.shape[-1] ** -0.5) @ keys.mT
        mixed = scores.add_(mask).softmax(-1) @ values
        return self.out(layout.pack(mixed.transpose(1, 2).flatten(2)))


class FeedForward(nn.Sequential):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward = FeedForward(width, hidden)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, layout: Layout, mask: Tensor) -> Tensor:
        normed = self.norm(x)
        own = self.attention.keys_and_values(normed, layout)
        x = x + self.dropout(self.attention(normed, layout, own, mask))
        return x + self.dropout(self.feed_forward(x))


class KeyValueCache:
    """One decoder layer's keys and values for the tokens written so far, a row for each hypothesis."""

    def __init__(self) -> None:
        self.held: KeysAndValues | None = None

    def extend(self, keys: Tensor, values: Tensor) -> KeysAndValues:
        if self.held:
            keys, values = torch.cat([self.held[0], keys], 2), torch.cat([self.held[1], values], 2)
        self.held = keys, values
        return self.held

    def select(self, rows: Tensor) -> None:
        if self.held:
            self.held = self.held[0].index_select(0, rows), self.held[1].index_select(0, rows)


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.own_norm, self.own_attention = nn.LayerNorm(width), Attention(width, heads)
        self.context_norm, self.context_attention = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward = FeedForward(width, hidden)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        x: Tensor,
        layout: Layout,
        context: KeysAndValues,
        context_mask: Tensor,
        own_mask: Tensor,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        """A row of `layout` is a dialog. With a cache, its tokens are the newest of each of its hypotheses."""
        normed = self.own_norm(x)
        own_layout = Layout(len(x), 1) if cache else layout
        own = self.own_attention.keys_and_values(normed, own_layout)
        x = x + self.dropout(
            self.own_attention(normed, own_layout, cache.extend(*own) if cache else own, own_mask)
        )
        x = x + self.dropout(self.context_attention(self.context_norm(x), layout, context, context_mask))
        return x + self.dropout(self.feed_forward(x))


class ResponderNetwork(nn.Module):
    input_scale: Tensor
    slopes: Tensor
    own_slopes: Tensor

    def __init__(self, settings: ResponderSettings, words: int, user_width: int) -> None:
        super().__init__()
        width = self.width = settings.width
        sizes = (width, settings.heads, settings.feed_forward, settings.dropout)
        self.output = OutputLayer(settings, words, user_width)
        self.positions, self.turns, self.speakers = (
            nn.Parameter(torch.randn(count, width) * 0.2)
            for count in (settings.turn_tokens + 1, NUMBERED_TURNS, 2)
        )
        self.from_previous = nn.Linear(width, width, bias=False)
        self.encoder = nn.ModuleList(EncoderLayer(*sizes) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(*sizes) for _ in range(settings.layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.register_buffer("input_scale", torch.tensor(0.4))
        # As in ALiBi, each head loses interest at its own rate: in older turns, and in a reply's older tokens.
        slopes = torch.logspace(0.3, -0.7, settings.heads)[:, None, None]
        self.register_buffer("slopes", slopes, persistent=False)
        self.register_buffer("own_slopes", 0.3 * slopes)

    @property
    def device(self) -> torch.device:
        return self.slopes.device

    def embed(self, tokens: Tokens) -> Tensor:
        words, previous = F.embedding(torch.stack([tokens.ids, tokens.previous]), self.output.embeddings)
        return (
            (words + self.from_previous(previous)) * (self.input_scale * self.width**0.5)
            + F.embedding(tokens.positions.clamp(max=len(self.positions) - 1), self.positions)
            + F.embedding(tokens.turns.clamp(max=NUMBERED_TURNS - 1), self.turns)
            + F.embedding(tokens.by_recommender, self.speakers)
        )

    def context_mask(self, latest_visible: Tensor, context: Tokens) -> Tensor:
        """For queries [rows, Q] that see up to the given turns, what to add to scores: [rows, heads, Q, S]."""
        key_turns = context.layout.pad(context.turns)
        ahead = key_turns.float()[:, None, :] - latest_visible.float()[:, :, None]
        return ahead.masked_fill_(ahead > 0, -torch.inf)[:, None] * self.slopes

    def own_fading(self, length: int) -> Tensor:
        """What to add to the scores that the last of so many tokens gives to each: [heads, 1, length]."""
        return torch.arange(1 - length, 1, device=self.device) * self.own_slopes

    def own_mask(self, turns: Tensor) -> Tensor:
        """For rows of replies [rows, Q], what to add to their tokens' scores for one another: [rows, heads, Q, Q]."""
        earlier_in_reply = (turns[:, :, None] == turns[:, None, :]).tril()
        fading = self.own_fading(turns.shape[1])
        return torch.where(earlier_in_reply[:, None], fading - fading.mT, -torch.inf)

    def encode(self, context: Tokens) -> list[KeysAndValues]:
        """Each decoder layer's keys and values of the context."""
        layout = context.layout
        mask = self.context_mask(layout.pad(context.turns), context)
        x = self.embed(context)
        for layer in self.encoder:
            x = layer(x, layout, mask)
        x = self.encoder_norm(x)
        return [
            cast(DecoderLayer, layer).context_attention.keys_and_values(x, layout) for layer in self.decoder
        ]

    def decode(
        self,
        tokens: Tokens,
        encoded: list[KeysAndValues],
        context_mask: Tensor,
        own_mask: Tensor,
        caches: list[KeyValueCache] | None = None,
    ) -> Tensor:
        x = self.embed(tokens)
        for index, layer in enumerate(self.decoder):
            x = layer(
                x, tokens.layout, encoded[index], context_mask, own_mask, caches[index] if caches else None
            )
        return self.decoder_norm(x)

    def forward(self, batch: Batch) -> Tensor:
        """-log P of each target token, an item counting as 'some item'."""
        turns = batch.replies.layout.pad(batch.replies.turns)
        states = self.decode(
            batch.replies,
            self.encode(batch.context),
            self.context_mask(turns - 1, batch.context),
            self.own_mask(turns),
        )
        return self.output.losses(states, batch.targets, batch.users, batch.reply_of_token)[
            : batch.replies.real
        ]

    @torch.no_grad()
    def total_loss(self, examples: Examples) -> tuple[float, int]:
        """The summed -log P of the replies' tokens, without the choice of items, and their number."""
        total, tokens = 0.0, 0
        for group in group_by_length(examples.windows, SCORING_BATCH):
            losses = self(pack_batch(group, examples.users, self.device))
            total, tokens = total + losses.sum().item(), tokens + len(losses)
        return total, tokens
