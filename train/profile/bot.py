"""The trained profile chatbot: detects, decodes several candidates, and gives the best that is allowed."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from pydantic import BaseModel
from safetensors.torch import load_file

from corpus.profiles.spec import SLOT, SPEC_FILE, ProfileSpec
from corpus.text.preparer import TextPreparer
from dialoom.core.errors import InputError
from train.guard.detectors import AGREES
from train.guard.guard import Guard
from train.guard.passages import passages
from train.profile.answering import INSISTING, Answerer, written_out
from train.profile.augmentation import PHRASES
from train.profile.boundaries import CORPUS_TEXTS, DOUBTFUL_FROM, SUGGESTIVE_FROM, Boundaries
from train.profile.consistency import Consistency, follows_on
from train.profile.generation import CODES, Candidate, KnownNgrams, Source, Writer, runs_of
from train.profile.network import ProfileNetwork
from train.profile.profiles import Topic, checked_profile, topics_of
from train.profile.settings import ProfileBotSettings
from train.profile.small_talk import Matcher, ReplyIndex, SmallTalk, holds_a_name
from train.profile.understanding import (
    AGAIN,
    DOUBT,
    LOOK_BACK,
    Intent,
    Reader,
    completed,
)
from train.saving import ModelFiles, copy_files, halved, write_tensors

NGRAMS, MATCHER, REPLIES = "ngrams.parquet", "matcher.safetensors", "replies.parquet"
FORMAT_1_NGRAMS = "ngrams.safetensors"
# Weights that two parts share are stored once. In format 1 the bidirectional decoder has embeddings of its own.
SHARED = {
    "encoder.embedding.weight": "decoder.embedding.weight",
    "bidirectional.backward_half.embedding.weight": "detector.embedding.weight",
    "bidirectional.forward_half.embedding.weight": "detector.embedding.weight",
}
REPLIES_REMEMBERED = 20
SHORT_POST = 6
SILENCE = "……"
ANY_VALUE = "某某"  # with no word in its place, 我是泉州人 would read as "I am human"
MOST_READERS = 8  # each is fitted to one set of untrained keys


class Config(BaseModel, frozen=True):
    format: Literal[1, 2] = 2
    settings: ProfileBotSettings
    keys: list[str]
    corpus_names: list[str]
    words: list[str]
    known_runs: dict[str, list[str]] = {}
    retrieves: bool = False


FILES = ModelFiles("profile chatbot", Config)


class Reply(NamedTuple):
    reply: str
    key: str | None  # the first key that was stated; None if the profile was not used
    guard: str | None  # "crisis" or "bot" if the guard gave the reply
    source: Source


class Conversation(NamedTuple):
    """Cleaned texts, oldest first."""

    post: str
    earlier_posts: list[str]
    earlier_replies: list[str]
    values: dict[str, str]


class ProfileBot:
    def __init__(self, folder: Path | str, guard: Guard | None = None) -> None:
        folder = Path(folder)
        with FILES.loading(folder) as (config, weights):
            self.spec, self.preparer = ProfileSpec.load(folder), TextPreparer.load(folder)
            self.network = ProfileNetwork(config.keys, config.words, config.settings).eval()
            weights = {name: weights[stored] for name, stored in SHARED.items()} | weights
            self.network.load_state_dict(
                {_current_name(name): weights[name] for name in weights}, assign=True
            )
            self.ngrams = KnownNgrams(_ngram_codes(folder), config.settings.known_ngrams)
            self.small_talk = None
            if config.retrieves:
                matcher = Matcher().eval()
                matcher.load_state_dict(load_file(folder / MATCHER, backend="pread"))
                self.small_talk = SmallTalk(ReplyIndex(folder / REPLIES), matcher, self.preparer)
        self.boundaries = Boundaries(
            self.small_talk.index.some_texts(CORPUS_TEXTS) if self.small_talk else ()
        )
        self.keys, self.vocabulary = config.keys, self.network.vocabulary
        self.consistency, self.guard = Consistency(self.spec, config.corpus_names), guard or Guard()
        self.known_runs = {
            name: set(config.known_runs.get(name, ())).union(
                *(runs_of(*answer.split(SLOT)) for answer in key.answers)
            )
            for name, key in self.spec.keys.items()
        }
        self._readers = lru_cache(MOST_READERS)(self._new_reader)

    def __repr__(self) -> str:
        return f"<ProfileBot with the keys {', '.join(self.keys)}: .reply(post, profile).reply>"

    @torch.inference_mode()
    def reply(
        self, post: str, profile: Mapping[str, Any], seed: int = 0, *, history: Sequence[str] = ()
    ) -> Reply:
        """`history` has the earlier texts, oldest first, alternating from the user's.

        The same post, profile, history and seed always get the same reply.
        """
        values, own_topics = checked_profile(profile, self.keys)
        if isinstance(history, str) or not all(isinstance(text, str) for text in history):
            raise InputError("history: expected a list of the earlier texts, alternating from the user's.")
        if screened := self.guard.screen(post):
            return Reply(screened.reply, None, screened.kind, "guard")
        posts, replies = history[::2][-LOOK_BACK:], history[1::2][-REPLIES_REMEMBERED:]
        clean = self.preparer.clean
        cleaned_values = dict(zip(values, clean(list(values.values())), strict=True))
        talk = Conversation(clean([post])[0], clean(posts), clean(replies), cleaned_values)
        seed = zlib.crc32(f"{seed} {talk.post}".encode(errors="replace"))
        (words,) = self.preparer.segment([completed(talk.post, talk.earlier_posts)])
        writer = Writer(self.network, self.ngrams, words, seed)

        def is_safe(reply: str) -> bool:
            # "Go ahead" is as harmful one turn after a threat as in answer to it.
            return all(self.guard.allows(reply, text) for text in [post, *posts[-1:]])

        if self.network.settings.variant == "seq2seq":
            return Reply(
                written_out(next(filter(is_safe, writer.small_talk()), SILENCE)), None, None, "generated"
            )

        def allows(before: str, after: str) -> bool:
            consistent = self.consistency.allows_answer(talk.post, before, after, talk.values)
            return consistent and is_safe(f"{before}{ANY_VALUE}{after}")

        reader = self.reader(own_topics)
        intent = reader.read(talk.post, talk.earlier_posts)
        if intent.follow_up and (screened := self.guard.screen(posts[-1])):
            return Reply(screened.reply, None, screened.kind, "guard")
        answerer = Answerer(writer, self.spec, reader.topics, self.known_runs, values, allows, Random(seed))
        questions = intent.questions or answerer.known_guesses(talk.post)
        if key := next((question.label for question in questions if question.label in values), None):
            text, source = answerer.answer(questions, insist=intent.follow_up == DOUBT)
            return Reply(text, key, None, source)
        safe = (
            candidate
            for candidate in self._other_replies(writer, talk, intent, Random(seed))
            if is_safe(candidate.text)
        )
        text, source = next(safe, Candidate(SILENCE, "composed"))
        return Reply(written_out(text), None, None, source)

    def reader(self, own_topics: Mapping[str, Topic] | None = None) -> Reader:
        """What tells the questions about the model's keys, the built-in topics and a profile's own."""
        return self._readers(
            tuple((key, topic.model_dump_json()) for key, topic in (own_topics or {}).items())
        )

    def _new_reader(self, described: tuple[tuple[str, str], ...]) -> Reader:
        own = {key: Topic.model_validate_json(topic) for key, topic in described}
        return Reader(self.network, self.preparer, topics_of(self.spec, own), list(own))

    def _other_replies(
        self, writer: Writer, talk: Conversation, intent: Intent, random: Random
    ) -> Iterator[Candidate]:
        """Consistent replies that state no value, best first."""
        # A short post, such as "please", goes on with the one before it.
        before = talk.earlier_posts[-1:] if len(talk.post) <= SHORT_POST else []
        hint = max(map(self.boundaries.suggestiveness, [talk.post, *(last + talk.post for last in before)]))
        if hint >= SUGGESTIVE_FROM:
            yield from (Candidate(text, "composed") for text in PHRASES.turning_away.compose(None, random))
        said, is_repeated = talk.earlier_replies[-1:], talk.earlier_posts[-1:] == [talk.post]
        if intent.follow_up == AGAIN or is_repeated:
            yield from (
                Candidate(text, "repeated")
                for text in said
                if not self.consistency.contradicts(text, talk.values)
            )
        if intent.follow_up == DOUBT:
            yield Candidate(INSISTING[0], "composed")
        # The corpus would answer these with the facts of somebody else's life.
        if intent.questions or self.boundaries.asks_a_personal_fact(talk.post):
            yield from (Candidate(text, "composed") for text in PHRASES.refusals.compose(None, random))
        ranked = self.small_talk.ranked(writer, random) if self.small_talk else ()
        for candidate in chain(ranked, (Candidate(text, "generated") for text in writer.small_talk())):
            if (
                not holds_a_name(candidate.text)
                and self.consistency.allows_reply(talk.post, candidate.text, talk.values, intent.suspected)
                and follows_on(candidate.text, talk.earlier_replies)
                and self._keeps_its_distance(candidate, hint)
            ):
                yield candidate

    def _keeps_its_distance(self, reply: Candidate, hint: float) -> bool:
        """It hints at nothing itself, and does not join in with a post that may."""
        is_doubtful = hint >= DOUBTFUL_FROM
        if is_doubtful and AGREES.finds(passages(reply.text)):
            return False
        most = DOUBTFUL_FROM if is_doubtful else SUGGESTIVE_FROM
        return reply.source == "composed" or self.boundaries.suggestiveness(reply.text) < most


def save_model(
    folder: Path,
    release: Path,
    config: Config,
    network: ProfileNetwork,
    ngrams: KnownNgrams,
    retrieval: tuple[Matcher, pa.Table] | None,
) -> None:
    """With the release's spec and text settings, so that the folder chats alone."""
    weights = network.state_dict()
    FILES.save(folder, config, {name: weights[name] for name in weights if name not in SHARED})
    codes = pa.table({"code": ngrams.codes})
    pq.write_table(codes, folder / NGRAMS, use_dictionary=False, column_encoding="DELTA_BINARY_PACKED")
    copy_files(release, folder, [SPEC_FILE, *TextPreparer.FILES])
    if retrieval:
        write_tensors(folder / MATCHER, halved(retrieval[0].state_dict()))
        pq.write_table(retrieval[1], folder / REPLIES, compression="zstd")


def _ngram_codes(folder: Path) -> np.ndarray:
    if (folder / FORMAT_1_NGRAMS).exists():
        return np.sort(load_file(folder / FORMAT_1_NGRAMS, backend="pread")["codes"].numpy() % CODES)
    return pq.ParquetFile(folder / NGRAMS).read()["code"].to_numpy()


def _current_name(weight: str) -> str:
    """Format 1 has a GRU cell for each layer and direction."""
    weight = re.sub(r"(?:cells|rightward)\.(\d+)\.(\w+)$", r"gru.\2_l\1", weight)
    return re.sub(r"leftward\.(\d+)\.(\w+)$", r"gru.\2_l\1_reverse", weight)
