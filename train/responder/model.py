"""The responder's Transformer.

The encoder is turn-causal: a token attends to its own turn and to earlier ones. So one pass over a dialog
gives the context of each of its replies, and the decoder reads all of those replies in one more.
"""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from train.responder.batches import Batch, Tokens, Window, pack_contexts
from train.responder.layers import DecoderLayer, EncoderLayer, KeysAndValues, KeyValueCache, Layout
from train.responder.output import OutputLayer
from train.responder.settings import ResponderSettings

NUMBERED_TURNS = 24  # later turns share the last number's vector


class ResponderModel(nn.Module):
    slopes: Tensor

    def __init__(self, settings: ResponderSettings, words: int, user_width: int) -> None:
        super().__init__()
        width = self.width = settings.width
        sizes = (width, settings.heads, settings.feed_forward, settings.dropout)
        self.output = OutputLayer(settings, words, user_width)
        self.positions, self.turns, self.speakers = (
            nn.Parameter(torch.randn(count, width) * 0.2)
            for count in (settings.turn_tokens + 1, NUMBERED_TURNS, 2)
        )
        self.encoder = nn.ModuleList(EncoderLayer(*sizes) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(DecoderLayer(*sizes) for _ in range(settings.layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        # Each head loses interest in older turns at its own rate, as ALiBi's heads do in older tokens.
        self.register_buffer(
            "slopes", torch.logspace(0.3, -0.7, settings.heads)[:, None, None], persistent=False
        )

    @property
    def device(self) -> torch.device:
        return self.slopes.device

    def embed(self, tokens: Tokens) -> Tensor:
        return (
            F.embedding(tokens.ids, self.output.embeddings) * self.width**0.5
            + F.embedding(tokens.positions.clamp(max=len(self.positions) - 1), self.positions)
            + F.embedding(tokens.turns.clamp(max=NUMBERED_TURNS - 1), self.turns)
            + F.embedding(tokens.by_recommender, self.speakers)
        )

    def context_mask(self, latest_visible: Tensor, context: Tokens) -> Tensor:
        """For queries [rows, Q] that see up to the given turns, what to add to scores: [rows, heads, Q, S]."""
        key_turns = context.layout.pad(context.turns)
        ahead = key_turns.float()[:, None, :] - latest_visible.float()[:, :, None]
        return ahead.masked_fill_(ahead > 0, -torch.inf)[:, None] * self.slopes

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
        own_mask: Tensor | None = None,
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
        earlier_in_reply = (turns[:, :, None] == turns[:, None, :]).tril()
        states = self.decode(
            batch.replies,
            self.encode(batch.context),
            self.context_mask(turns - 1, batch.context),
            torch.where(earlier_in_reply, 0.0, -torch.inf)[:, None],
        )
        return self.output.losses(states, batch.targets, batch.users, batch.reply_of_token)[
            : batch.replies.real
        ]


class Stepper:
    """Writes `hypotheses` replies to each context a token at a time, on a key-value cache.

    Row r is a hypothesis of context r // hypotheses. They share one copy of the context's keys and values.
    """

    def __init__(
        self, model: ResponderModel, contexts: Sequence[Window], users: Tensor, hypotheses: int
    ) -> None:
        self.model, self.hypotheses, self.position = model, hypotheses, 0
        self.layout = Layout(len(contexts), hypotheses)
        context = pack_contexts(contexts, model.device)
        last_turns = torch.tensor([[len(turns)] for turns in contexts])
        self.turns = (last_turns + 1).repeat_interleave(hypotheses)
        self.encoded, self.mask = model.encode(context), model.context_mask(last_turns, context)
        self.biases = [model.output.bias(users, level) for level in (0, 1)]
        self.caches = [KeyValueCache() for _ in model.decoder]

    def step(self, newest: Tensor, rows: Tensor) -> Tensor:
        """Read every row's newest token, and return log P of the next one for `rows`: [rows, words]."""
        positions = torch.full_like(newest, self.position)
        tokens = Tokens(newest, positions, self.turns, torch.ones_like(newest), self.layout, len(newest))
        states = self.model.decode(tokens, self.encoded, self.mask, caches=self.caches)
        self.position += 1
        return self.model.output.log_probs(
            states[rows], [bias[rows // self.hypotheses] for bias in self.biases]
        )

    def continue_from(self, rows: Tensor) -> None:
        """Make each row a continuation of the given row of the same context."""
        for cache in self.caches:
            cache.select(rows)
