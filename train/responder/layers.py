"""Transformer layers on packed tokens: only attention sees padding, every other product skips it."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

KeysAndValues = tuple[Tensor, Tensor]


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


class Dropout(nn.Dropout):
    """Takes four decisions from each random number. On a CPU, drawing one for each was a tenth of a training step."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws[: x.numel()].view(x.shape) >= int((self.p - 0.5) * 2**16)
        return x * kept.to(x.dtype).div_(1 - self.p)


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

    def forward(self, x: Tensor, layout: Layout, source: KeysAndValues, mask: Tensor | None) -> Tensor:
        """`mask` is added to the scores. These plain products outrun torch's fused CPU kernel in bfloat16."""
        query, (keys, values) = self.by_head(self.query(x), layout), source
        scores = (query * query.shape[-1] ** -0.5) @ keys.mT
        mixed = (scores if mask is None else scores.add_(mask)).softmax(-1) @ values
        return self.out(layout.pack(mixed.transpose(1, 2).flatten(2)))


class FeedForward(nn.Sequential):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward = FeedForward(width, hidden)
        self.dropout = Dropout(dropout)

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
            self.held = self.held[0][rows], self.held[1][rows]


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.own_norm, self.own_attention = nn.LayerNorm(width), Attention(width, heads)
        self.context_norm, self.context_attention = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward = FeedForward(width, hidden)
        self.dropout = Dropout(dropout)

    def forward(
        self,
        x: Tensor,
        layout: Layout,
        context: KeysAndValues,
        context_mask: Tensor,
        own_mask: Tensor | None = None,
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
