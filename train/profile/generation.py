"""Writes candidate replies with the network's decoders, and checks their surface."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from train.decoding import beam_search, sample
from train.profile.data import END, START, WITHHOLD
from train.profile.network import Decoder, Ids, Memory, ProfileNetwork
from train.vocabulary import pad

MOST_NGRAMS = 5_000_000
RADIX = 1_000_003  # codes of long runs wrap around, which makes them hashes
PRIOR_WEIGHT = 0.7
WORD_BONUS = 0.5  # for each different word, against the likelihood's taste for short replies

# A character four times, or a longer stretch again straight away. "哈哈哈" and "谢谢" are words, not loops.
LOOP = re.compile(r"(.)\1{3}|(\w{2,})\W*\2")
PHRASE_LENGTH = 3
LOOSE_PUNCTUATION = re.compile(r"^[,。?!、:~]|[,、:]$|[,、。?!~.]{2}|[,、][啊呀啦哦吧呢的了]$")
BRACKETS = ("[]", "()", "《》", "“”", "【】", "「」")


class Draw(NamedTuple):
    """How widely to sample: among the `choices` likeliest tokens that reach `floor` times the best one's chance."""

    choices: int
    floor: float
    temperature: float


SAMPLES = 8
# Each later search is wider, and is made only if no candidate so far was allowed.
BEAM_WIDTHS = (32, 128)
DRAWS = (Draw(12, 0.13, 1.5), Draw(20, 0.01, 1.0), Draw(40, 0.0, 1.5))


class KnownNgrams:
    """The runs of tokens that occur in the training replies.

    A small decoder knows what to talk about sooner than it knows grammar. Keeping each run of a few
    tokens to those that somebody wrote makes its replies fluent, and it still chooses and joins them.
    """

    def __init__(self, codes: np.ndarray, order: int) -> None:
        self.codes, self.order = codes, order

    @classmethod
    def count(cls, replies: Iterable[pa.ListArray], order: int) -> KnownNgrams:
        """A reply is taken with START repeated before it and END after it."""
        codes = np.empty(0, np.int64)
        for part in filter(len, replies):
            lengths = part.value_lengths().to_numpy()
            padded = np.full((len(part), order + lengths.max()), START, np.int32)
            body = padded[:, order - 1 :]
            steps = np.arange(body.shape[1])
            body[steps < lengths[:, None]] = part.flatten().to_numpy()
            body[steps == lengths[:, None]] = END
            runs = np.lib.stride_tricks.sliding_window_view(padded, order, axis=1)[steps <= lengths[:, None]]
            codes = np.union1d(codes, _codes(runs))
            if len(codes) >= MOST_NGRAMS:
                break
        return cls(codes, order)

    def allow(self, written: Tensor, choices: Tensor) -> Tensor:
        """Which of [B, K] next tokens may follow the [B, T] tokens written so far."""
        opened = np.pad(written.numpy(), ((0, 0), (self.order - 1, 0)), constant_values=START)
        codes = _codes(opened[:, written.shape[1] :])[:, None] * RADIX + choices.numpy()
        return torch.from_numpy(self.codes.take(self.codes.searchsorted(codes), mode="clip") == codes)


def _codes(runs: np.ndarray) -> np.ndarray:
    """[..., order] token ids to [...] numbers."""
    return runs.astype(np.int64) @ RADIX ** np.arange(runs.shape[-1] - 1, -1, -1, dtype=np.int64)


class GruStepper:
    """Continues each prompt, for the one post in `memory`. Of the ids below `first_word` it writes only END."""

    end = END

    def __init__(self, decoder: Decoder, memory: Memory, prompts: Sequence[Ids], first_word: int) -> None:
        self.decoder, self.memory, self.first_word = decoder, memory, first_word
        self.state = decoder.first_state(memory).repeat(1, len(prompts), 1)
        for tokens in pad(prompts).T:
            self.state = decoder.read(tokens, self.state)

    def step(self, written: Tensor, live: Tensor) -> Tensor:
        if written.shape[1] > 1:
            self.state[:, live] = self.decoder.read(written[live, -1], self.state[:, live])
        probabilities = self.decoder.next_probabilities(self.memory, self.state[:, live])
        probabilities[:, :END] = probabilities[:, END + 1 : self.first_word] = 0
        return probabilities.log_()

    def continue_from(self, rows: Tensor) -> None:
        self.state = self.state[:, rows]


class Writer:
    """Well-formed candidates for one post. They are written only as they are asked for."""

    def __init__(self, network: ProfileNetwork, known: KnownNgrams, post: Sequence[str], seed: int) -> None:
        self.network, self.known, self.post = network, known, "".join(post)
        self.memory = network.encode([network.vocabulary.encode(post)])
        self.generator = torch.Generator().manual_seed(seed)
        self.max_tokens = network.settings.reply_tokens + 1

    def small_talk(self) -> Iterator[str]:
        """Best first by log P(reply | post) - w log P(reply), which holds back replies that suit any post."""
        for width in BEAM_WIDTHS:
            stepper = GruStepper(
                self.network.decoder, self.memory, [[START]] * width, self.network.first_word
            )
            (found,) = beam_search(stepper, 1, width, self.max_tokens, self.known.allow, wanted=2 * width)
            texts = [self._text(candidate.ids) for candidate in found]
            kept = [
                row for row, text in enumerate(texts) if is_well_formed(text) and not echoes(text, self.post)
            ]
            if kept:
                replies = [found[row].ids for row in kept]
                postless = self.network.encode([[]]).rows(torch.zeros(len(kept), dtype=torch.long))
                priors = self.network.reply_log_likelihoods(postless, replies).sum(1)
                words = [sum(map(str.isalnum, self.network.vocabulary.decode(set(ids)))) for ids in replies]
                scores = torch.tensor([found[row].log_prob for row in kept])
                scores += WORD_BONUS * torch.tensor(words) - PRIOR_WEIGHT * priors
                yield from (texts[kept[at]] for at in scores.argsort(descending=True, stable=True))

    def refusals(self) -> Iterator[str]:
        for draw in DRAWS:
            drawn = self._sample(self.network.decoder, [[WITHHOLD]] * SAMPLES, draw)
            yield from filter(is_well_formed, (self._text(ids) for ids in drawn if ids))

    def wordings(self, key: str, backward: bool) -> Iterator[tuple[str, str]]:
        """The texts before and after the key's value. Without `backward`, the value comes first."""
        decoder, slot = self.network.bidirectional, self.network.slot(key)
        for draw in DRAWS:
            openings: list[Ids] = [[]] * SAMPLES
            if backward:
                drawn = self._sample(decoder.backward_half, [[slot]] * SAMPLES, draw)
                openings = [(ids or [])[::-1] for ids in drawn]
            endings = self._sample(decoder.forward_half, [[START, *ids, slot] for ids in openings], draw)
            for before, after in zip(openings, endings, strict=True):
                if after is not None and is_well_formed(f"{self._text(before)}_{self._text(after)}"):
                    yield self._text(before), self._text(after)

    def _sample(self, decoder: Decoder, prompts: Sequence[Ids], draw: Draw) -> list[Ids | None]:
        """A continuation of each prompt, or None where it did not end."""

        def choose(log_probs: Tensor, live: Tensor, step: int) -> Tensor:
            best, ids = log_probs.topk(draw.choices)
            relative = (best - best[:, :1]).exp()
            weights = relative ** (1 / draw.temperature) * (relative >= draw.floor)
            return ids.gather(1, torch.multinomial(weights, 1, generator=self.generator)).squeeze(1)

        stepper = GruStepper(decoder, self.memory, prompts, self.network.first_word)
        drawn = sample(stepper, len(prompts), self.max_tokens, choose)
        return [candidate.ids if candidate.finished else None for candidate in drawn]

    def _text(self, ids: Ids) -> str:
        return "".join(self.network.vocabulary.decode(ids))


def is_well_formed(reply: str) -> bool:
    """It has a word, no loop or repeated phrase, and no stray punctuation."""
    phrases = [reply[start : start + PHRASE_LENGTH] for start in range(len(reply) - PHRASE_LENGTH + 1)]
    return (
        bool(re.search(r"[^\W\d]", reply))
        and not LOOP.search(reply)
        and len(set(phrases)) == len(phrases)
        and not LOOSE_PUNCTUATION.search(reply)
        and all(reply.count(left) == reply.count(right) for left, right in map(tuple, BRACKETS))
    )


def echoes(reply: str, post: str) -> bool:
    """Whether the reply only repeats a part of the post."""
    return re.sub(r"\W", "", reply) in re.sub(r"\W", "", post)
