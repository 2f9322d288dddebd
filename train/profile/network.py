"""The profile chatbot of Qian et al. (2018): an encoder, the profile detector and two kinds of decoder.

Shapes: B rows, S post tokens, T reply tokens, N tokens without padding, H hidden.
"""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from train.profile.data import END, MARKS, NO_POST, PAD, START, Pair, profile_vocabulary
from train.profile.detector import Detector, Embedding, Spelling
from train.profile.settings import ProfileBotSettings
from train.text_metrics import perplexity
from train.vocabulary import pad

type Ids = Sequence[int]
SCORING_BATCH = 128
NOISE_TOKENS = 256


class Memory(NamedTuple):
    """An encoded batch of posts."""

    tokens: Tensor  # [B, S]
    states: Tensor  # [B, S, H], zero at padding

    def rows(self, index: slice | Tensor) -> Memory:
        return Memory(self.tokens[index], self.states[index])

    def mean(self) -> Tensor:
        return self.states.sum(1) / (self.tokens != PAD).sum(1, keepdim=True)


class Packing:
    """Moves values between a padded batch and the order in which a GRU reads its N tokens."""

    def __init__(self, tokens: Tensor) -> None:
        self.shape, lengths = tokens.shape, (tokens != PAD).sum(1).cpu()
        places = torch.arange(tokens.numel(), device=tokens.device).view(self.shape)
        self.places = pack_padded_sequence(places, lengths, batch_first=True, enforce_sorted=False)

    def pack(self, values: Tensor) -> Tensor:
        """[B, T, ...] to [N, ...]."""
        return values.flatten(0, 1).index_select(0, self.places.data)

    def unpack(self, values: Tensor) -> Tensor:
        """[N, H] to [B, T, H], zero at padding."""
        padded = values.new_zeros(self.shape.numel(), values.shape[1])
        return padded.index_copy(0, self.places.data, values).unflatten(0, self.shape)

    def run(self, gru: nn.GRU, inputs: Tensor, state: Tensor | None = None) -> Tensor:
        return gru(self.places._replace(data=inputs), state)[0].data

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        """One mask serves all the steps of a row, which takes far fewer random numbers."""
        if not rate:
            return values
        masks = functional.dropout(values.new_ones(self.shape[0], values.shape[1]), rate)
        return values * masks.index_select(0, self.places.data // self.shape[1])


def _gru(settings: ProfileBotSettings, directions: int) -> nn.GRU:
    between_layers = settings.dropout if settings.layers > 1 else 0
    sizes = (settings.embedding, settings.hidden // directions, settings.layers)
    return nn.GRU(*sizes, dropout=between_layers, bidirectional=directions == 2)


class Encoder(nn.Module):
    def __init__(self, embedding: Embedding, settings: ProfileBotSettings) -> None:
        super().__init__()
        self.embedding, self.dropout = embedding, settings.dropout
        self.gru = _gru(settings, directions=2)

    def forward(self, posts: Tensor) -> Memory:
        packing = Packing(posts)
        inputs = packing.dropout(self.embedding(packing.pack(posts)), self.dropout * self.training)
        return Memory(posts, packing.unpack(packing.run(self.gru, inputs)))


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
        self.gru = _gru(settings, directions=1)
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
        states = self.bridge(memory.mean()).tanh().unflatten(1, (self.gru.num_layers, -1))
        return states.transpose(0, 1).contiguous()

    def read(self, tokens: Tensor, state: Tensor) -> Tensor:
        """The state after one more token a row. A row whose token is PAD keeps its state."""
        _, following = self.gru(self.embedding(tokens)[None], state)
        return torch.where(tokens[:, None] != PAD, following, state)

    def next_probabilities(self, memory: Memory, state: Tensor) -> Tensor:
        """[B, vocabulary], for B states that continue the one post in `memory`."""
        attention = self._attention(memory, self.query(state[-1:]))[0]
        features = self._features(torch.cat([state[-1], attention @ memory.states[0]], 1))
        gate = self.write_gate(features).sigmoid()
        written = self._logits(features).softmax(1).mul_(gate)
        return written.index_add_(1, memory.tokens[0], attention * (1 - gate))

    def log_likelihoods(self, memory: Memory, prompts: Sequence[Ids], continuations: Sequence[Ids]) -> Tensor:
        """[B, T] log P of each continuation's tokens and its END, after reading its prompt. 0 elsewhere."""
        rows = list(zip(prompts, continuations, strict=True))
        inputs = pad([[*prompt, *rest] for prompt, rest in rows])
        targets = pad([[*[PAD] * (len(prompt) - 1), *rest, END] for prompt, rest in rows])
        return self(memory, inputs.to(self.bias.device), targets.to(self.bias.device))

    def forward(self, memory: Memory, inputs: Tensor, targets: Tensor) -> Tensor:
        """[B, T] log P(target), and 0 where the target is PAD. In training mode the softmax is sampled."""
        packing, dropout = Packing(inputs), self.dropout * self.training
        embedded = packing.dropout(self.embedding(packing.pack(inputs)), dropout)
        outputs = packing.run(self.gru, embedded, self.first_state(memory))

        attention = self._attention(memory, packing.unpack(self.query(outputs)))
        contexts = packing.pack(attention @ memory.states)
        features = self._features(packing.dropout(torch.cat([outputs, contexts], 1), dropout))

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
        weights, biases = self.embedding.weight.index_select(0, tokens), self.bias[tokens] - chance.log()
        return functional.linear(features, weights, biases), columns[: len(wanted)]


class Anchored(NamedTuple):
    """A reply cut at the token that decoding starts from. Both halves are in reading order."""

    before: Ids
    anchor: int
    after: Ids

    @classmethod
    def at(cls, reply: Ids, position: int) -> Anchored:
        return cls(reply[:position], reply[position], reply[position + 1 :])


class BidirectionalDecoder(nn.Module):
    """P(before, after | post, anchor) = P(before, reversed | post, anchor) P(after | post, before, anchor)."""

    def __init__(self, vectors: Tensor, settings: ProfileBotSettings) -> None:
        """Both halves read and write by the fixed word `vectors`: they see too few words to learn their own."""
        super().__init__()
        self.backward_half = Decoder(len(vectors), settings)
        self.forward_half = Decoder(len(vectors), settings)
        self.backward_half.embedding.weight = self.forward_half.embedding.weight = vectors

    def log_likelihoods(self, memory: Memory, replies: Sequence[Anchored]) -> tuple[Tensor, Tensor]:
        """Of the tokens before the anchor, nearest first, and of those after it."""
        anchors, reversed_halves = [[r.anchor] for r in replies], [r.before[::-1] for r in replies]
        openings, endings = [[START, *r.before, r.anchor] for r in replies], [r.after for r in replies]
        return (
            self.backward_half.log_likelihoods(memory, anchors, reversed_halves),
            self.forward_half.log_likelihoods(memory, openings, endings),
        )


def mean_loss(*log_likelihoods: Tensor) -> Tensor:
    """Per scored token."""
    joined = torch.cat([scores.flatten() for scores in log_likelihoods])
    return -joined.sum() / joined.count_nonzero().clamp_min(1)


class ProfileNetwork(nn.Module):
    def __init__(self, keys: Sequence[str], words: Sequence[str], settings: ProfileBotSettings) -> None:
        super().__init__()
        self.keys, self.words, self.settings = list(keys), list(words), settings
        self.vocabulary, self.first_word = profile_vocabulary(keys, words), len(MARKS) + len(keys)
        self.decoder = Decoder(len(self.vocabulary), settings)
        self.encoder = Encoder(self.decoder.embedding, settings)
        self.detector = Detector(len(self.vocabulary), len(keys), settings)
        self.bidirectional = BidirectionalDecoder(self.detector.embedding.weight, settings)

    @property
    def device(self) -> torch.device:
        return self.decoder.bias.device

    @property
    def decoders(self) -> list[Decoder]:
        return [self.decoder, self.bidirectional.backward_half, self.bidirectional.forward_half]

    def set_dropout(self, rate: float) -> None:
        self.encoder.dropout = rate
        for decoder in self.decoders:
            decoder.dropout = rate

    def slot(self, key: str) -> int:
        """The token that stands for any value of the key."""
        return len(MARKS) + self.keys.index(key)

    def encode(self, posts: Sequence[Ids]) -> Memory:
        """Of a long post only the end is read, since that is what a reply answers."""
        ends = [post[-self.settings.post_tokens :] or [NO_POST] for post in posts]
        return self.encoder(pad(ends).to(self.device))

    def reply_log_likelihoods(self, memory: Memory, replies: Sequence[Ids]) -> Tensor:
        """[B, T], under the forward decoder."""
        return self.decoder.log_likelihoods(memory, [[START]] * len(replies), replies)

    @torch.no_grad()
    def perplexity(self, pairs: Sequence[Pair]) -> float:
        """Of the forward decoder, per token and END."""
        total = 0.0
        for batch in batched(sorted(pairs, key=lambda pair: len(pair[0])), SCORING_BATCH, strict=False):
            posts, replies = zip(*batch, strict=True)
            total -= self.reply_log_likelihoods(self.encode(posts), replies).sum().item()
        return perplexity(total, sum(len(reply) + 1 for _, reply in pairs))

    def detect(self, posts: Sequence[Sequence[str]]) -> Tensor:
        """The detector's logits for segmented posts."""
        memory = self.encode([self.vocabulary.encode(post) for post in posts])
        return self.detector(memory.mean(), Spelling.of(posts, self.vocabulary, self.device)).mean(0)
