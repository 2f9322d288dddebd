"""The trained profile chatbot: detects, decodes several candidates, and gives the best that is allowed."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from pydantic import BaseModel
from safetensors.torch import load_file

from corpus.profiles.grammar import any_of
from corpus.profiles.numbers import is_number
from corpus.profiles.spec import SPEC_FILE, ProfileSpec
from corpus.text.folding import folded
from corpus.text.preparer import TextPreparer
from train.guard.guard import Guard
from train.profile.consistency import Consistency, Profile
from train.profile.detector import USE_PROFILE_FROM
from train.profile.generation import KnownNgrams, Writer
from train.profile.network import ProfileNetwork
from train.profile.profiles import checked_profile
from train.profile.settings import ProfileBotSettings
from train.saving import ModelFiles, copy_files, write_tensors

NGRAMS = "ngrams.safetensors"
SUSPICION = 0.05  # the P(z = 1) from which an ordinary reply must not read as an answer
SILENCE = "……"
FULL_WIDTH = str.maketrans(",?!:;", "，？！：；")


class Config(BaseModel, frozen=True):
    format: Literal[1, 2] = 2
    settings: ProfileBotSettings
    keys: list[str]
    corpus_names: list[str]
    words: list[str]


FILES = ModelFiles("profile chatbot", Config)


class Reply(NamedTuple):
    reply: str
    key: str | None  # None if the profile was not used
    guard: str | None = None  # "crisis" or "bot" if the guard gave the reply


class ProfileBot:
    def __init__(self, folder: Path | str, guard: Guard | None = None) -> None:
        folder = Path(folder)
        with FILES.loading(folder) as (config, weights):
            self.network = ProfileNetwork(config.keys, config.words, config.settings).eval()
            self.network.load_state_dict({_current_name(name): tensor for name, tensor in weights.items()})
            self.ngrams = KnownNgrams(
                load_file(folder / NGRAMS)["codes"].numpy(), config.settings.known_ngrams
            )
        self.spec, self.preparer = ProfileSpec.load(folder), TextPreparer.load(folder)
        self.keys, self.vocabulary, self.settings = config.keys, self.network.vocabulary, config.settings
        self.consistency, self.guard = Consistency(self.spec, config.corpus_names), guard or Guard()

    def __repr__(self) -> str:
        return f"<ProfileBot with the keys {', '.join(self.keys)}: .reply(post, profile).reply>"

    @torch.inference_mode()
    def reply(self, post: str, profile: Profile, seed: int = 0) -> Reply:
        """The same post, profile and seed always get the same reply."""
        profile = checked_profile(profile, self.keys)
        if screened := self.guard.screen(post):
            return Reply(screened.reply, None, screened.kind)
        text, *values = self.preparer.clean([post, *profile.values()])
        cleaned = dict(zip(profile, values, strict=True))
        (words,) = self.preparer.segment([text])
        writer = Writer(
            self.network, self.ngrams, words, zlib.crc32(f"{seed} {text}".encode(errors="replace"))
        )
        if self.settings.variant == "seq2seq":
            return self._first_safe(writer.small_talk(), post)

        logits = self.network.detect([words])[0]
        asks, key = logits[0].sigmoid().item(), self.keys[int(logits[1:].argmax())]
        if asks > USE_PROFILE_FROM and key in profile:
            wordings = (
                (before, after)
                for before, after in self._wordings(writer, key)
                if self.consistency.allows_answer(text, before, after, cleaned)
                and self.guard.allows(f"{before}_{after}", post)
            )
            before, after = next(wordings, ("", ""))
            return Reply(self._with_value(before, key, profile[key], after), key)
        candidates = writer.refusals() if asks > USE_PROFILE_FROM else writer.small_talk()
        suspected = key if asks > SUSPICION else None
        consistent = (r for r in candidates if self.consistency.allows_reply(text, r, cleaned, suspected))
        return self._first_safe(consistent, post)

    def _first_safe(self, candidates: Iterator[str], post: str) -> Reply:
        safe = (reply for reply in candidates if self.guard.allows(reply, post))
        return Reply(written_out(next(safe, SILENCE)), None)

    def _wordings(self, writer: Writer, key: str) -> Iterator[tuple[str, str]]:
        if self.settings.variant != "value_only":
            yield from writer.wordings(key, backward=self.settings.variant != "forward_from_value")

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


def written_out(text: str) -> str:
    """Cleaning folded Chinese punctuation to ASCII. A reader expects it back."""
    return text.translate(FULL_WIDTH)


def save_model(
    folder: Path, network: ProfileNetwork, ngrams: KnownNgrams, names: list[str], release: Path
) -> None:
    """With the release's spec and text settings, so that the folder chats alone."""
    config = Config(settings=network.settings, keys=network.keys, corpus_names=names, words=network.words)
    FILES.save(folder, config, network.state_dict())
    write_tensors(folder / NGRAMS, {"codes": torch.from_numpy(ngrams.codes)})
    copy_files(release, folder, [SPEC_FILE, *TextPreparer.FILES])


def _current_name(weight: str) -> str:
    """Format 1 has a GRU cell for each layer and direction."""
    weight = re.sub(r"(?:cells|rightward)\.(\d+)\.(\w+)$", r"gru.\2_l\1", weight)
    return re.sub(r"leftward\.(\d+)\.(\w+)$", r"gru.\2_l\1_reverse", weight)
