"""Decides what a post asks for, and whether its pair is a profile triple."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow as pa

from corpus.languages.chinese import CUES
from corpus.profiles.classifier import QuestionClassifier
from corpus.profiles.questions import Question, QuestionFinder, about_another
from corpus.profiles.settings import MiningSettings
from corpus.profiles.spec import ProfileSpec
from corpus.profiles.values import Claim, ValueFinder

SETTINGS_FILE = "mining_settings.json"
MAX_TRAINING_POSTS = 5000
# The spec's examples are right, while a post that matches no pattern is only probably no question.
EXAMPLE_IMPORTANCE = 15.0
SURELY_NEGATIVE = 0.9


class Reading(NamedTuple):
    """What a post on a key's topic asks for."""

    key: str | None
    questions: list[Question]
    positive: bool | None  # None: too unsure to train on
    labelled_by: str


class Finding(NamedTuple):
    claim: Claim
    origin: str


@dataclass(frozen=True)
class Miner:
    spec: ProfileSpec
    settings: MiningSettings
    finder: QuestionFinder
    classifier: QuestionClassifier

    @classmethod
    def fit(cls, spec: ProfileSpec, settings: MiningSettings, posts: pa.Array) -> Self:
        """Train the classifier on the spec's examples, and on distinct `posts` as the patterns label them."""
        finder = QuestionFinder(spec, ValueFinder(spec))
        names = list(spec.keys)
        none = len(names)
        rows = []
        for label, key in enumerate(spec.keys.values()):
            rows += [(post, label, EXAMPLE_IMPORTANCE) for post in key.questions]
            rows += [(post, none, EXAMPLE_IMPORTANCE) for post in key.negatives]
        topics = list(finder.topics(posts, settings.max_post_length).items())[:MAX_TRAINING_POSTS]
        for row, keys in topics:
            post = posts[row].as_py()
            questions = finder.questions(post, keys)
            if not questions or questions[0].clear:
                rows.append((post, names.index(questions[0].key) if questions else none, 1.0))
        texts, labels, importance = zip(*rows, strict=True)
        return cls(spec, settings, finder, QuestionClassifier.fit(texts, labels, importance, none + 1))

    @classmethod
    def load(cls, folder: Path) -> Self:
        spec = ProfileSpec.load(folder)
        settings = MiningSettings.model_validate_json((folder / SETTINGS_FILE).read_bytes())
        classifier = QuestionClassifier.load(folder, len(spec.keys) + 1)
        return cls(spec, settings, QuestionFinder(spec, ValueFinder(spec)), classifier)

    def save(self, folder: Path) -> None:
        self.spec.save(folder)
        self.classifier.save(folder)
        (folder / SETTINGS_FILE).write_bytes(self.settings.model_dump_json(indent=1).encode() + b"\n")

    @property
    def values(self) -> ValueFinder:
        return self.finder.values

    def read_posts(self, posts: pa.Array) -> dict[int, Reading]:
        """A reading for each cleaned post that is on a key's topic, by row."""
        topics = self.finder.topics(posts, self.settings.max_post_length)
        texts = posts.take(pa.array(topics, pa.int64())).to_pylist()
        chances = self.classifier.probabilities(texts)
        names = [*self.spec.keys, None]
        guesses = zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True)
        readings = {}
        for (row, keys), post, (guess, chance) in zip(topics.items(), texts, guesses, strict=True):
            if questions := self.finder.questions(post, keys):
                readings[row] = Reading(questions[0].key, questions, questions[0].clear or None, "pattern")
            elif keys:
                readings[row] = self._classified(post, keys, names[guess], chance)
        return readings

    def find(self, post: str, reading: Reading | None, response: str) -> Finding | None:
        """The pair's triple: the answer to the post's question, else what the speaker states unasked."""
        for question in reading.questions if reading else ():
            if claim := self.values.answer(question.key, response, question.needs):
                return Finding(claim, "answer")
        claims = self.values.claims(response)
        # A reply in the first person shows that a post without 你 was about its listener.
        for claim in claims if reading and reading.labelled_by != "given" else ():
            if self.finder.hints_at(post, claim.key):
                return Finding(claim, "answer")
        return Finding(claims[0], "statement") if claims and self.settings.statements else None

    def _classified(self, post: str, topics: list[str], guess: str | None, chance: float) -> Reading:
        if (guess is None and chance >= SURELY_NEGATIVE) or about_another(post):
            return Reading(topics[0], [], False, "pattern")
        if (
            guess is not None
            and guess in topics
            and chance > self.settings.classifier_threshold
            and CUES.listener.search(post)
        ):
            return Reading(guess, [Question(guess)], True, "classifier")
        return Reading(topics[0], [], None, "classifier")
