"""The trained profile chatbot: detects, decodes several candidates, and gives the best that is allowed."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from corpus.profiles.grammar import any_of
from corpus.profiles.numbers import is_number
from corpus.profiles.spec import ProfileSpec
from corpus.text.folding import folded
from corpus.text.preparer import TextPreparer
from train.guard.guard import Guard
from train.profile.beam import beam_search
from train.profile.consistency import Consistency, Profile
from train.profile.detector import USE_PROFILE_FROM
from train.profile.layers import Decoder, Memory
from train.profile.network import Ids, continuation_log_likelihoods
from train.profile.profiles import checked_profile
from train.profile.sampling import Draw, sample
from train.profile.storage import load_model
from train.profile.vocabulary import START, WITHHOLD
from train.profile.wording import echoes, is_well_formed, written_out

ANSWER_CANDIDATES = 8
# Each later search is wider, and is made only if no candidate so far was allowed.
BEAM_WIDTHS = (32, 128)
ANSWER_DRAWS = (Draw(12, 0.13, 1.5), Draw(20, 0.01, 1.0), Draw(40, 0.0, 1.5))
PRIOR_WEIGHT = 0.7
WORD_BONUS = 0.5  # for each different word, against the likelihood's taste for short replies
SUSPICION = 0.05  # the P(z = 1) from which an ordinary reply must not read as an answer
SILENCE = "……"


class Reply(NamedTuple):
    reply: str
    key: str | None  # None if the profile was not used
    guard: str | None = None  # "crisis" or "bot" if the guard gave the reply


class ProfileBot:
    def __init__(self, folder: Path | str, guard: Guard | None = None) -> None:
        folder = Path(folder)
        self.network, self.ngrams, names = load_model(folder)
        self.spec, self.preparer = ProfileSpec.load(folder), TextPreparer.load(folder)
        self.vocabulary, self.settings = self.network.vocabulary, self.network.settings
        self.consistency, self.guard = Consistency(self.spec, names), guard or Guard()

    @torch.inference_mode()
    def reply(self, post: str, profile: Profile, seed: int = 0) -> Reply:
        """The same post, profile and seed always get the same reply."""
        profile = checked_profile(profile, self.vocabulary.keys)
        if screened := self.guard.screen(post):
            return Reply(screened.reply, None, screened.kind)
        text, *values = self.preparer.clean([post, *profile.values()])
        cleaned = dict(zip(profile, values, strict=True))
        (words,) = self.preparer.segment([text])
        memory = self.network.encode([self.vocabulary.encode(words)])
        generator = torch.Generator().manual_seed(zlib.crc32(f"{seed} {text}".encode(errors="replace")))
        if self.settings.variant == "seq2seq":
            return self._first_safe(self._ordinary(memory, text), post)

        logits = self.network.detect([words])[0]
        asks, key = logits[0].sigmoid().item(), self.vocabulary.keys[int(logits[1:].argmax())]
        if asks > USE_PROFILE_FROM and key in profile:
            wordings = (
                (before, after)
                for before, after in self._answers(memory, key, generator)
                if self.consistency.allows_answer(text, before, after, cleaned)
                and self.guard.allows(f"{before}_{after}", post)
            )
            before, after = next(wordings, ("", ""))
            return Reply(self._with_value(before, key, profile[key], after), key)
        candidates = (
            self._refusals(memory, generator) if asks > USE_PROFILE_FROM else self._ordinary(memory, text)
        )
        suspected = key if asks > SUSPICION else None
        consistent = (r for r in candidates if self.consistency.allows_reply(text, r, cleaned, suspected))
        return self._first_safe(consistent, post)

    def _first_safe(self, candidates: Iterator[str], post: str) -> Reply:
        safe = (reply for reply in candidates if self.guard.allows(reply, post))
        return Reply(written_out(next(safe, SILENCE)), None)

    def _ordinary(self, memory: Memory, post: str) -> Iterator[str]:
        """Best first by log P(reply | post) - w log P(reply), which holds back replies that suit any post."""
        for width in BEAM_WIDTHS:
            found = beam_search(self.network.decoder, memory, self.ngrams, width, self.settings.reply_tokens)
            replies = [
                ids for ids in found if is_well_formed(text := self._text(ids)) and not echoes(text, post)
            ]
            if replies:
                prior = self._log_likelihood(self.network.encode([[]]), replies)
                scores = self._log_likelihood(memory, replies) - PRIOR_WEIGHT * prior
                words = [sum(map(str.isalnum, self.vocabulary.decode(set(ids)))) for ids in replies]
                scores += WORD_BONUS * torch.tensor(words)
                yield from (
                    self._text(replies[row]) for row in scores.argsort(descending=True, stable=True).tolist()
                )

    def _refusals(self, memory: Memory, generator: torch.Generator) -> Iterator[str]:
        for draw in ANSWER_DRAWS:
            drawn = self._sample(
                self.network.decoder, memory, [[WITHHOLD]] * ANSWER_CANDIDATES, draw, generator
            )
            yield from filter(is_well_formed, (self._text(ids) for ids in drawn if ids))

    def _answers(self, memory: Memory, key: str, generator: torch.Generator) -> Iterator[tuple[str, str]]:
        """The texts before and after the value."""
        if self.settings.variant == "value_only":
            return
        decoder, slot = self.network.bidirectional, self.vocabulary.slot(key)
        for draw in ANSWER_DRAWS:
            openings: list[Ids] = [[]] * ANSWER_CANDIDATES
            if self.settings.variant != "forward_from_value":
                drawn = self._sample(
                    decoder.backward_half, memory, [[slot]] * ANSWER_CANDIDATES, draw, generator
                )
                openings = [(ids or [])[::-1] for ids in drawn]
            prompts = [[START, *opening, slot] for opening in openings]
            endings = self._sample(decoder.forward_half, memory, prompts, draw, generator)
            for before, after in zip(openings, endings, strict=True):
                if after is not None and is_well_formed(f"{self._text(before)}_{self._text(after)}"):
                    yield self._text(before), self._text(after)

    def _with_value(self, before: str, key: str, value: str, after: str) -> str:
        """A value that brings its own unit (60kg, 三个月) or is a whole word (帅哥) takes none from the decoder."""
        spec, plain = self.spec.keys[key], folded(value)
        if (
            plain.endswith(tuple(spec.units))
            or spec.canonical(plain) != plain
            or re.search("[A-Za-z]$", plain)
            or (is_number(spec.values[0]) and not is_number(plain))
        ):
            after = re.sub(f"^{any_of(spec.units)}", "", after)
        if plain.endswith("人"):  # 北京人 for a city
            after = after.removeprefix("人")
        return written_out(before) + value + written_out(after)

    def _sample(
        self, decoder: Decoder, memory: Memory, prompts: Sequence[Ids], draw: Draw, generator: torch.Generator
    ) -> list[list[int] | None]:
        return sample(
            decoder, memory, prompts, self.vocabulary.first_word, self.settings.reply_tokens, draw, generator
        )

    def _log_likelihood(self, memory: Memory, replies: Sequence[Ids]) -> Tensor:
        repeated = memory.rows(torch.zeros(len(replies), dtype=torch.long))
        return continuation_log_likelihoods(
            self.network.decoder, repeated, [[START]] * len(replies), replies
        ).sum(1)

    def _text(self, ids: Ids) -> str:
        return "".join(self.vocabulary.decode(ids))
