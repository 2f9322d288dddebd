"""The GRU encoder and the attention decoder. Shapes: B rows, S post tokens, T reply tokens, H hidden."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from train.profile.recurrence import Packing, run_gru
from train.profile.settings import ProfileBotSettings
from train.profile.vocabulary import PAD

NOISE_TOKENS = 256
COLUMN_MULTIPLE = 128  # for the same reason as recurrence.ROW_MULTIPLE


class Memory(NamedTuple):
    """An encoded batch of posts."""

    tokens: Tensor  # [B, S]
    states: Tensor  # [B, S, H], zero at padding

    def rows(self, index: slice | Tensor) -> Memory:
        return Memory(self.tokens[index], self.states[index])

    def mean(self) -> Tensor:
        return self.states.sum(1) / (self.tokens != PAD).sum(1, keepdim=True)


class Embedding(nn.Embedding):
    """Rows have about unit length, which suits output weights, and are scaled up as inputs."""

    def __init__(self, tokens: int, width: int) -> None:
        super().__init__(tokens, width)
        nn.init.normal_(self.weight, std=width**-0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens) * (self.embedding_dim**0.5 / 2)


def drop_features(values: Tensor, packing: Packing, rate: float) -> Tensor:
    """Dropout on packed values, with one mask for all the steps of a row: far fewer random numbers."""
    if not rate:
        return values
    kept = torch.rand(len(packing.present), values.shape[1], device=values.device) >= rate
    return values * (kept / (1 - rate)).to(values.dtype).index_select(0, packing.rows)


def _cells(settings: ProfileBotSettings, hidden: int) -> nn.ModuleList:
    widths = [settings.embedding] + [settings.hidden] * (settings.layers - 1)
    return nn.ModuleList(nn.GRUCell(width, hidden) for width in widths)


class Encoder(nn.Module):
    """Half of each state has read the post from the left, and half from the right."""

    def __init__(self, embedding: Embedding, settings: ProfileBotSettings) -> None:
        super().__init__()
        self.dropout = settings.dropout
        self.embedding = embedding
        self.rightward, self.leftward = (_cells(settings, settings.hidden // 2) for _ in range(2))

    def forward(self, posts: Tensor) -> Memory:
        packing = Packing.of(posts != PAD)
        mirror = packing.mirror()
        states = self.embedding(packing.pack(posts))
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            inputs = drop_features(states, packing, self.dropout * self.training)
            reversed_states = run_gru(leftward, inputs.index_select(0, mirror), packing)
            states = torch.cat(
                [run_gru(rightward, inputs, packing), reversed_states.index_select(0, mirror)], 1
            )
        return Memory(posts, packing.unpack(states))


class Decoder(nn.Module):
    """A GRU that attends to the post, and at each step writes a token or copies one from the post.

    Attention follows the recurrence instead of feeding it, so training runs it for all steps at once.
    """

    frequencies: Tensor

    def __init__(self, tokens: int, settings: ProfileBotSettings) -> None:
        super().__init__()
        width, hidden = settings.embedding, settings.hidden
        self.dropout = settings.dropout
        self.embedding = Embedding(tokens, width)
        self.bridge = nn.Linear(hidden, settings.layers * hidden)
        self.cells = _cells(settings, hidden)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.readout = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.GELU(), nn.Linear(hidden, width))
        self.norm = nn.LayerNorm(width)
        self.write_gate = nn.Linear(width, 1)
        self.bias = nn.Parameter(torch.zeros(tokens))
        self.register_buffer("frequencies", torch.full((tokens,), 1 / tokens))
        nn.init.constant_(self.write_gate.bias, 2.0)
        nn.init.constant_(self.norm.weight, 0.5)

    def first_state(self, memory: Memory) -> Tensor:
        """[layers, B, H]"""
        return self.bridge(memory.mean()).tanh().unflatten(1, (len(self.cells), -1)).transpose(0, 1)

    def read(self, tokens: Tensor, state: Tensor) -> Tensor:
        """The state after one more token a row. A row whose token is PAD keeps its state."""
        outputs = [self.embedding(tokens)]
        for cell, previous in zip(self.cells, state, strict=True):
            outputs.append(cell(outputs[-1], previous))
        return torch.where(tokens[:, None] != PAD, torch.stack(outputs[1:]), state)

    def next_probabilities(self, memory: Memory, state: Tensor) -> Tensor:
        """[B, vocabulary], for B states that continue the one post in `memory`."""
        attention = self._attention(memory, self.query(state[-1:]))[0]
        features = self._features(torch.cat([state[-1], attention @ memory.states[0]], 1))
        gate = self.write_gate(features).sigmoid()
        written = self._logits(features).softmax(1).mul_(gate)
        return written.index_add_(1, memory.tokens[0], attention * (1 - gate))

    def log_likelihoods(self, memory: Memory, inputs: Tensor, targets: Tensor) -> Tensor:
        """[B, T] log P(target), and 0 where the target is PAD. In training mode the softmax is sampled."""
        packing, dropout = Packing.of(inputs != PAD), self.dropout * self.training
        outputs = self.embedding(packing.pack(inputs))
        for cell, state in zip(self.cells, self.first_state(memory), strict=True):
            outputs = run_gru(cell, drop_features(outputs, packing, dropout), packing, state)

        attention = self._attention(memory, packing.unpack(self.query(outputs)))
        contexts = packing.pack(attention @ memory.states)
        features = self._features(drop_features(torch.cat([outputs, contexts], 1), packing, dropout))

        wanted = packing.pack(targets)
        logits, columns = (
            self._sampled(features, wanted) if self.training else (self._logits(features), wanted)
        )
        written = -functional.cross_entropy(logits, columns, reduction="none")
        copied = packing.pack((attention * (memory.tokens[:, None] == targets[..., None])).sum(2))
        gate = self.write_gate(features).float().squeeze(1)
        mixed = torch.logaddexp(
            functional.logsigmoid(gate) + written,
            functional.logsigmoid(-gate) + copied.clamp_min(1e-20).log(),
        )
        return packing.unpack(mixed[:, None]).squeeze(2) * (targets != PAD)

    def _attention(self, memory: Memory, queries: Tensor) -> Tensor:
        """[B, T, H] to weights [B, T, S]."""
        scores = (queries @ memory.states.transpose(1, 2)).float() * queries.shape[2] ** -0.25
        return scores.masked_fill(memory.tokens[:, None] == PAD, -torch.inf).softmax(2)

    def _features(self, joined: Tensor) -> Tensor:
        return self.norm(self.readout(joined).float())

    def _logits(self, features: Tensor) -> Tensor:
        return functional.linear(features, self.embedding.weight, self.bias)

    def _sampled(self, features: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """Logits over the batch's own targets and some noise, less each one's log chance of being there."""
        noise = torch.multinomial(self.frequencies, NOISE_TOKENS, replacement=True)
        tokens, columns = torch.cat([wanted, noise]).unique(return_inverse=True)
        chance = -torch.expm1(-len(columns) * self.frequencies[tokens])
        spare = (0, -len(tokens) % COLUMN_MULTIPLE)
        weights = self.embedding.weight.index_select(0, functional.pad(tokens, spare))
        biases = functional.pad(self.bias[tokens] - chance.log(), spare, value=-torch.inf)
        return functional.linear(features, weights, biases), columns[: len(wanted)]
