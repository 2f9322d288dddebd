"""Writes candidate replies with the network's decoders, and checks their surface."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from train.decoding import beam_search, min_p_sampler, sample
from train.profile.data import END, START
from train.profile.network import Decoder, Ids, Memory, ProfileNetwork
from train.vocabulary import pad

MOST_NGRAMS = 5_000_000
RADIX = 1_000_003
# Codes wrap around, which makes them hashes. With a million known runs, 1 unknown run in 17,000 passes for known.
CODES = 2**34
SAMPLES = 8
# Each later search is wider, and is made only if no candidate so far was allowed.
BEAM_WIDTHS = (32, 128)
DRAWS = ((1.5, 0.04), (1.0, 0.1), (1.5, 0.002))  # temperature and min-p
PRIOR_WEIGHT = 0.7
WORD_BONUS = 0.5  # for each different word, against the likelihood's taste for short replies

# A character four times, or a longer stretch again straight away. "哈哈哈" and "谢谢" are words, not loops.
LOOP = re.compile(r"(.)\1{3}|(\w{2,})\W*\2")
PHRASE_LENGTH = 3
RUN_LENGTH = 4
LOOSE_PUNCTUATION = re.compile(r"^[,。?!、:~]|[,、:]$|[,、。?!~.]{2}|[,、][啊呀啦哦吧呢的了]$")
BRACKETS = ("[]", "()", "《》", "“”", "【】", "「」")


type Source = Literal["generated", "retrieved", "composed", "repeated", "guard"]


class Candidate(NamedTuple):
    text: str
    source: Source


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
            codes = np.union1d(codes, _codes(runs) % CODES)
            if len(codes) >= MOST_NGRAMS:
                break
        return cls(codes, order)

    def allow(self, written: Tensor, choices: Tensor) -> Tensor:
        """Which of [B, K] next tokens may follow the [B, T] tokens written so far."""
        opened = np.pad(written.numpy(), ((0, 0), (self.order - 1, 0)), constant_values=START)
        codes = (_codes(opened[:, written.shape[1] :])[:, None] * RADIX + choices.numpy()) % CODES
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

    def beam(self, width: int) -> dict[str, Ids]:
        """Replies of the forward decoder, and their tokens."""
        stepper = GruStepper(self.network.decoder, self.memory, [[START]] * width, self.network.first_word)
        (found,) = beam_search(stepper, 1, width, self.max_tokens, self.known.allow, wanted=2 * width)
        replies = {self._text(candidate.ids): candidate.ids for candidate in found}
        return {
            text: ids for text, ids in replies.items() if is_well_formed(text) and not echoes(text, self.post)
        }

    def log_likelihoods(self, replies: Sequence[Ids]) -> tuple[Tensor, Tensor]:
        """log P(reply | post) and log P(reply)."""
        rows = torch.zeros(len(replies), dtype=torch.long)
        given_post, alone = (
            self.network.reply_log_likelihoods(memory.rows(rows), replies).sum(1)
            for memory in (self.memory, self.network.encode([[]]))
        )
        return given_post, alone

    def small_talk(self) -> Iterator[str]:
        """Best first by log P(reply | post) - w log P(reply), which holds back replies that suit any post."""
        for replies in filter(None, map(self.beam, BEAM_WIDTHS)):
            given_post, alone = self.log_likelihoods(list(replies.values()))
            words = [
                sum(map(str.isalnum, self.network.vocabulary.decode(set(ids)))) for ids in replies.values()
            ]
            scores = given_post - PRIOR_WEIGHT * alone + WORD_BONUS * torch.tensor(words)
            texts = list(replies)
            yield from (texts[row] for row in scores.argsort(descending=True, stable=True))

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

    def _sample(
        self, decoder: Decoder, prompts: Sequence[Ids], draw: tuple[float, float]
    ) -> list[Ids | None]:
        """A continuation of each prompt, or None where it did not end."""
        numbers = 1 - torch.rand(len(prompts), self.max_tokens, generator=self.generator)
        stepper = GruStepper(decoder, self.memory, prompts, self.network.first_word)
        drawn = sample(stepper, len(prompts), self.max_tokens, min_p_sampler(numbers, *draw))
        return [candidate.ids if candidate.finished else None for candidate in drawn]

    def _text(self, ids: Ids) -> str:
        return "".join(self.network.vocabulary.decode(ids))


def runs_of(before: str, after: str) -> set[str]:
    """A wording whose runs were all learnt is fluent, even where the decoder joins two that it has seen."""
    text = f"^{before}_{after}$"
    return {text[start : start + RUN_LENGTH] for start in range(max(1, len(text) - RUN_LENGTH + 1))}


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
