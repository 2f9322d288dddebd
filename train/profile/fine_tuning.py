"""The second phase: the detector, and the spec's and the corpus's ways of stating a value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch
from torch import Tensor

from corpus.languages.chinese import CUES
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec
from corpus.text.preparer import TextPreparer
from train.profile.augmentation import PHRASES, YOU, PostWriter
from train.profile.consistency import GENDERED_SELF, takes_a_side
from train.profile.data import (
    MOST_ROWS,
    VALIDATION_PAIRS,
    LabelledPost,
    Pair,
    PairStream,
    drop_some_posts,
    labelled_posts,
    row_groups,
    sampled_rows,
)
from train.profile.detector import NO_KEY, Spelling, detected_keys, detector_loss
from train.profile.generation import runs_of
from train.profile.network import Anchored, ProfileNetwork, mean_loss
from train.profile.profiles import built_in, topics_of

# A step's make-up. The first questions are also answered.
ANSWERS, QUESTIONS, NEAR_MISSES, SMALL_TALK = 24, 52, 48, 32
# The encoder has the least to learn and costs the most, so it learns in one step of this many.
ENCODER_EVERY = 6
MINED_POST_SHARE = 0.2
# A few mined posts must not be drawn far more often than the spec's examples.
ROWS_FOR_FULL_SHARE = 100
SMALL_TALK_POSTS = 50_000

LONGEST_FRAME = 10  # characters around the value
MINED_SHARE = 0.25  # of the answers learnt, given enough triples
RESTYLED_SHARE = 0.7  # of the others
TRIPLES_FOR_FULL_SHARE = 30  # a few triples must not be drawn far more often than the spec's examples

_PARTICLES = "".join(PHRASES.particles)
_FILLER = re.compile(f"{CUES.fill('speaker')}|{CUES.fill('adverb')}")
# These answer something that the other speaker had said or supposed.
_REACTIVE = re.compile("[也还又不没]|就[是在]|明明|本来|真的?|确实|[居竟]然|原来|好像|应该|已经")
_LAUGH = "哈哈|嘿嘿|嘻嘻"
_OPENING = re.compile(f"^(?:{_LAUGH}),")
_CLOSING = re.compile(f"[啊呀啦哦呢哈哟]?(?:,(?:你呢|{_LAUGH}))?(?=\\W*$)")


class Frame(NamedTuple):
    """A reply with its value cut out."""

    key: str
    before: str
    after: str
    post: list[str] | None = None  # None if the reply suits any question for the key

    @classmethod
    def of(cls, key: str, answer: str) -> Frame:
        before, after = answer.split(SLOT)
        return cls(key, before, after)


class Wordings:
    def __init__(self, release: Path, spec: ProfileSpec) -> None:
        cut = _cut_triples(release)
        self.mined = {name: _reusable(key, cut[name]) for name, key in spec.keys.items()}
        self.examples = {
            name: [Frame.of(name, answer) for answer in key.answers] for name, key in spec.keys.items()
        }
        # How people open and close a statement about themselves does not depend on its key.
        styles = (_style(frame) for frames in cut.values() for frame, _ in frames)
        self.styles = [style for style in styles if any(style)]

    def draw(self, key: str, random: Random) -> Frame:
        mined, examples = self.mined[key], self.examples[key]
        if random.random() < MINED_SHARE * min(1, len(mined) / TRIPLES_FOR_FULL_SHARE):
            return random.choice(mined)
        frame = random.choice(examples or mined or [Frame(key, "", "")])
        if random.random() < RESTYLED_SHARE * min(1, len(self.styles) / TRIPLES_FOR_FULL_SHARE):
            return _restyled(frame, *random.choice(self.styles))
        return frame

    def known_runs(self) -> dict[str, list[str]]:
        """By key, the runs of characters in all that `draw` can give."""
        runs = {}
        for key, examples in self.examples.items():
            styles = {("", ""), *self.styles}
            restyled = [_restyled(frame, *style) for frame in examples or self.mined[key] for style in styles]
            runs[key] = sorted({run for frame in restyled + self.mined[key] for run in runs_of(*frame[1:3])})
        return runs


def _restyled(frame: Frame, opening: str, closing: str) -> Frame:
    if "," in frame.before + frame.after or frame.after.endswith(("吧", *_PARTICLES)):
        return frame
    after = frame.after.removesuffix("了") if closing.startswith("啦") else frame.after
    return frame._replace(before=opening + frame.before, after=after + closing)


def _cut_triples(release: Path) -> dict[str, list[tuple[Frame, str]]]:
    """By key, each training triple with a sure position as a frame and its value."""
    columns = ["triple_id", "key", "origin", "response", "post_tokens"]
    triples = pq.read_table(
        release / "triples.parquet", columns=columns, filters=pc.field("split") == "train"
    )
    sure = pq.read_table(
        release / "positions.parquet", columns=["triple_id", "start", "end"], filters=~pc.field("doubtful")
    )
    places = pc.index_in(triples["triple_id"], sure["triple_id"])
    for column in ("start", "end"):
        triples = triples.append_column(column, sure[column].take(places))
    cut = defaultdict(list)
    for row in sampled_rows(triples.filter(places.is_valid()), MOST_ROWS, 0):
        reply, post = row["response"], row["post_tokens"] if row["origin"] == "answer" else None
        frame = Frame(row["key"], reply[: row["start"]], reply[row["end"] :], post)
        cut[row["key"]].append((frame, reply[row["start"] : row["end"]]))
    return cut


def _reusable(key: KeySpec, triples: list[tuple[Frame, str]]) -> list[Frame]:
    """The value's own clause, where it stays true and fluent with any other value: 我爱弹… suits only instruments.

    So the words that carry meaning must be those of one of the spec's answers. Other clauses go
    on about the speaker's own value or life, as in 我是四川人,爱吃辣.
    """
    known = {_gist(_own_clause(Frame.of("", answer))) for answer in key.answers} - {("", "")}
    clauses = (_own_clause(frame) for frame, value in triples if key.canonical(value) == value)
    return [frame for frame in clauses if (not key.answers or _gist(frame) in known) and _stands_alone(frame)]


def _stands_alone(frame: Frame) -> bool:
    around = f"{frame.before}_{frame.after}"
    return len(around) <= LONGEST_FRAME + 1 and not (
        takes_a_side(around) or _REACTIVE.search(around) or GENDERED_SELF.search(around)
    )


def _own_clause(frame: Frame) -> Frame:
    return frame._replace(before=re.split(r"\W", frame.before)[-1], after=re.split(r"\W", frame.after)[0])


def _gist(frame: Frame) -> tuple[str, str]:
    return _FILLER.sub("", frame.before), re.sub(f"[{_PARTICLES}]$", "", frame.after)


def _style(frame: Frame) -> tuple[str, str]:
    """The laugh before a statement, and the particle, laugh or question after it."""
    opening = _OPENING.match(frame.before)
    closing = _CLOSING.search(frame.after)
    return opening[0] if opening else "", closing[0] if closing else ""


class ProfileBatch(NamedTuple):
    posts: list[LabelledPost]
    answers: list[Anchored]  # to the first posts
    pairs: list[Pair]  # if the encoder learns, these keep the forward decoder in step with it


class FineTuningTask:
    def __init__(
        self,
        network: ProfileNetwork,
        stream: PairStream,
        spec: ProfileSpec,
        preparer: TextPreparer,
        steps: int,
    ) -> None:
        self.network, self.spec, self.preparer, self.steps_per_epoch = network, spec, preparer, steps
        self.settings, self.vocabulary = network.settings, network.vocabulary
        self.keys = network.keys
        self.stream, release = stream, stream.release
        valid = PairStream(release, "valid", self.vocabulary, self.settings)
        self.valid_pairs = valid.sample(VALIDATION_PAIRS, self.settings.seed)
        self.valid_posts = labelled_posts(release, "valid", VALIDATION_PAIRS)

        labelled = labelled_posts(release, "train")
        self.posts = {
            key: [post.tokens for post in labelled if post.key == key] for key in [*self.keys, None]
        }
        self.small_talk = _other_posts(release, labelled)
        self.wordings = Wordings(release, spec)

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterator[ProfileBatch]:
        random = Random(int(rng.integers(2**62)))
        writer = PostWriter(*_with_built_in_examples(self.spec), list(map("".join, self.small_talk)), random)
        passes = chain.from_iterable(self.stream.batches(self.settings.batch_size // 2, rng) for _ in count())
        for step in range(self.steps_per_epoch):
            posts = self.draw_posts(writer, random)
            answers = []
            for row, post in enumerate(posts[:ANSWERS]):
                frame = self.wordings.draw(str(post.key), random)
                posts[row] = LabelledPost(frame.post or post.tokens, post.key)
                answers.append(self.anchored(frame, random))
            yield ProfileBatch(posts, answers, [] if step % ENCODER_EVERY else drop_some_posts(next(passes)))

    def draw_posts(self, writer: PostWriter, random: Random) -> list[LabelledPost]:
        """Questions, then near misses, then small talk."""
        keys: list[str | None] = [*random.choices(self.keys, k=QUESTIONS), *[None] * NEAR_MISSES]
        texts = []
        for key in keys:
            if random.random() < MINED_POST_SHARE * min(1, len(self.posts[key]) / ROWS_FOR_FULL_SHARE):
                texts.append("".join(random.choice(self.posts[key])))
            else:
                texts.append(writer.question(key) if key else writer.near_miss(random.choice(self.keys)))
        for post in random.choices(self.small_talk, k=SMALL_TALK) if self.small_talk else ():
            texts.append(writer.decorate("".join(post)) if random.random() < 0.5 else "".join(post))
            keys.append(None)
        return list(map(LabelledPost, self._segment(texts), keys, strict=False))

    def loss(self, batch: ProfileBatch) -> Tensor:
        network, segmented = self.network, [post.tokens for post in batch.posts]
        with torch.set_grad_enabled(bool(batch.pairs)):
            memory = network.encode(list(map(self.vocabulary.encode, segmented)))
        logits = network.detector(memory.mean(), Spelling.of(segmented, self.vocabulary, network.device))
        generation = logits.new_zeros(())
        if batch.pairs:
            posts, replies = zip(*batch.pairs, strict=True)
            generation += mean_loss(network.reply_log_likelihoods(network.encode(posts), replies))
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

    def _key_numbers(self, posts: Sequence[LabelledPost]) -> Tensor:
        numbers = [self.keys.index(post.key) if post.key else NO_KEY for post in posts]
        return torch.tensor(numbers, device=self.network.device)


def _with_built_in_examples(spec: ProfileSpec) -> tuple[ProfileSpec, list[str]]:
    """The spec with its keys' built-in examples, and posts to the listener that ask for none of its keys."""
    topics = topics_of(spec)
    keys = {}
    for name, key in spec.keys.items():
        topic = topics.pop(name)
        keys[name] = key.model_copy(
            update={"questions": list(topic.questions), "negatives": list(topic.negatives)}
        )
    others = [question for topic in topics.values() for question in topic.questions]
    return spec.model_copy(update={"keys": keys}), [*PHRASES.other_questions, *built_in().small_talk, *others]


def _other_posts(release: Path, labelled: list[LabelledPost]) -> list[list[str]]:
    """Training posts that ask for no key. A release's rows are in hash order, so the first are a fair sample."""
    asking = {tuple(post.tokens) for post in labelled if post.key}
    first = next((table for table in row_groups(release, "train") if len(table)), None)
    posts = first["post_tokens"][:SMALL_TALK_POSTS].to_pylist() if first else []
    others = [post for post in posts if tuple(post) not in asking]
    # Those that address the listener are the easiest to mistake for questions, so they come twice.
    return others + [post for post in others if YOU.search("".join(post))]
