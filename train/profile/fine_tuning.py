"""The second phase: profile answers at their labelled positions, and the detector."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corpus.profiles.spec import ProfileSpec
from corpus.text.preparer import TextPreparer
from train.profile.augmentation import PHRASES, YOU, PostWriter
from train.profile.data import (
    START,
    VALIDATION_PAIRS,
    WITHHOLD,
    Frame,
    LabelledPost,
    Pair,
    PairStream,
    drop_some_posts,
    example_frames,
    labelled_posts,
    mined_frames,
    row_groups,
)
from train.profile.detector import NO_KEY, Spelling, detected_keys, detector_loss
from train.profile.network import Anchored, ProfileNetwork, mean_loss

# A step's make-up. The first questions are also answered or refused.
ANSWERS, REFUSALS, QUESTIONS, NEAR_MISSES, SMALL_TALK = 24, 4, 52, 48, 32
MINED_POST_SHARE = 0.2
MINED_FRAME_SHARE = 0.25
# A few mined rows must not be drawn far more often than the spec's examples.
ROWS_FOR_FULL_SHARE = 100
SMALL_TALK_POSTS = 50_000


class ProfileBatch(NamedTuple):
    posts: list[LabelledPost]
    answers: list[Anchored]  # to the first posts
    refusals: list[list[int]]  # to the posts after those
    pairs: list[Pair]  # keep the forward decoder in step with the encoder


class FineTuningTask:
    def __init__(
        self, network: ProfileNetwork, release: Path, spec: ProfileSpec, preparer: TextPreparer, steps: int
    ) -> None:
        self.network, self.spec, self.preparer, self.steps_per_epoch = network, spec, preparer, steps
        self.settings, self.vocabulary = network.settings, network.vocabulary
        self.keys = network.keys
        self.stream = PairStream(release, "train", self.vocabulary, self.settings)
        valid = PairStream(release, "valid", self.vocabulary, self.settings)
        self.valid_pairs = valid.sample(VALIDATION_PAIRS, self.settings.seed)
        self.valid_posts = labelled_posts(release, "valid", VALIDATION_PAIRS)

        labelled = labelled_posts(release, "train")
        self.posts = {
            key: [post.tokens for post in labelled if post.key == key] for key in [*self.keys, None]
        }
        self.small_talk = _other_posts(release, labelled)
        self.mined_frames = self._by_key(mined_frames(release, "train", spec))
        self.example_frames = self._by_key(example_frames(spec))

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterator[ProfileBatch]:
        random = Random(int(rng.integers(2**62)))
        writer = PostWriter(self.spec, ["".join(post) for post in self.small_talk], random)
        passes = (self.stream.batches(self.settings.batch_size // 4, rng) for _ in count())
        for pairs in islice(chain.from_iterable(passes), self.steps_per_epoch):
            posts = self.draw_posts(writer, random)
            answers = []
            for row, post in enumerate(posts[:ANSWERS]):
                frame = self._draw_frame(str(post.key), random)
                posts[row] = LabelledPost(frame.post or post.tokens, post.key)
                answers.append(self.anchored(frame, random))
            refusals = self._segment(random.choices(PHRASES.refusals, k=REFUSALS))
            encoded = [self.vocabulary.encode(refusal) for refusal in refusals]
            yield ProfileBatch(posts, answers, encoded, drop_some_posts(pairs))

    def draw_posts(self, writer: PostWriter, random: Random) -> list[LabelledPost]:
        """Questions, then near misses, then small talk."""
        keys: list[str | None] = [*random.choices(self.keys, k=QUESTIONS), *[None] * NEAR_MISSES]
        texts = []
        for key in keys:
            if _use_mined(self.posts[key], MINED_POST_SHARE, random):
                texts.append("".join(random.choice(self.posts[key])))
            else:
                texts.append(writer.question(key) if key else writer.near_miss(random.choice(self.keys)))
        for post in random.choices(self.small_talk, k=SMALL_TALK) if self.small_talk else ():
            texts.append(writer.decorate("".join(post)) if random.random() < 0.5 else "".join(post))
            keys.append(None)
        return list(map(LabelledPost, self._segment(texts), keys, strict=False))

    def loss(self, batch: ProfileBatch) -> Tensor:
        network, segmented = self.network, [post.tokens for post in batch.posts]
        memory = network.encode([*map(self.vocabulary.encode, segmented), *(post for post, _ in batch.pairs)])
        logits = network.detector(
            memory.mean()[: len(segmented)], Spelling.of(segmented, self.vocabulary, network.device)
        )
        rows = torch.tensor([*range(ANSWERS, ANSWERS + REFUSALS), *range(len(segmented), len(memory.tokens))])
        prompts = [[WITHHOLD]] * REFUSALS + [[START]] * len(batch.pairs)
        replies = batch.refusals + [reply for _, reply in batch.pairs]
        generation = mean_loss(network.decoder.log_likelihoods(memory.rows(rows), prompts, replies))
        if self.settings.variant != "value_only":
            generation += mean_loss(
                *network.bidirectional.log_likelihoods(memory.rows(slice(ANSWERS)), batch.answers)
            )
        keys = self._key_numbers(batch.posts)
        return generation + self.settings.alpha * (
            detector_loss(logits[0], keys) + detector_loss(logits[1], keys)
        )

    def validate(self) -> dict[str, float]:
        figures = {"valid_perplexity": self.network.perplexity(self.valid_pairs)} if self.valid_pairs else {}
        if self.valid_posts:
            found = detected_keys(self.network.detect([post.tokens for post in self.valid_posts]))
            figures["valid_detector_accuracy"] = (
                (found == self._key_numbers(self.valid_posts)).float().mean().item()
            )
        return figures

    def _draw_frame(self, key: str, random: Random) -> Frame:
        mined, examples = self.mined_frames[key], self.example_frames[key]
        if _use_mined(mined, MINED_FRAME_SHARE, random):
            return random.choice(mined)
        return random.choice(examples or mined or [Frame(key, "", "")])

    def anchored(self, frame: Frame, random: Random) -> Anchored:
        """The value becomes its key's slot, so the decoders learn wordings that hold for any value."""
        before, after = map(self.vocabulary.encode, self.preparer.segment([frame.before, frame.after]))
        slot = self.network.slot(frame.key)
        if self.settings.variant == "random_positions":
            value = self.vocabulary.encode([random.choice(self.spec.keys[frame.key].values)])
            reply = before + value + after
            return Anchored.at(reply, random.randrange(len(reply)))._replace(anchor=slot)
        return Anchored([] if self.settings.variant == "forward_from_value" else before, slot, after)

    def _segment(self, texts: Sequence[str]) -> list[list[str]]:
        return self.preparer.segment(self.preparer.clean(texts))

    def _by_key(self, frames: list[Frame]) -> dict[str, list[Frame]]:
        return {key: [frame for frame in frames if frame.key == key] for key in self.keys}

    def _key_numbers(self, posts: Sequence[LabelledPost]) -> Tensor:
        numbers = [self.keys.index(post.key) if post.key else NO_KEY for post in posts]
        return torch.tensor(numbers, device=self.network.device)


def _use_mined(rows: Sequence[object], share: float, random: Random) -> bool:
    return random.random() < share * min(1, len(rows) / ROWS_FOR_FULL_SHARE)


def _other_posts(release: Path, labelled: list[LabelledPost]) -> list[list[str]]:
    """Training posts that ask for no key. A release's rows are in hash order, so the first are a fair sample."""
    asking = {tuple(post.tokens) for post in labelled if post.key}
    first = next((table for table in row_groups(release, "train") if len(table)), None)
    posts = first["post_tokens"][:SMALL_TALK_POSTS].to_pylist() if first else []
    others = [post for post in posts if tuple(post) not in asking]
    # Those that address the listener are the easiest to mistake for questions, so they come twice.
    return others + [post for post in others if YOU.search("".join(post))]
