"""Decides what a post asks for, and whether its response gives the responder's own value."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpus.languages.chinese import CUES
from corpus.profiles.candidates import Candidate, Proposer
from corpus.profiles.classifier import QuestionClassifier, ValueClassifier
from corpus.profiles.labels import Label, example_labels, pair_hash
from corpus.profiles.questions import Question, QuestionFinder, Reading, about_another
from corpus.profiles.schemas import LABELLED_PAIRS, LABELLED_PAIRS_FILE, VALUE_CLASSIFIER_FILE
from corpus.profiles.settings import MiningSettings
from corpus.profiles.spec import ProfileSpec
from corpus.profiles.values import Claim, ValueFinder

SETTINGS_FILE = "mining_settings.json"
MAX_TRAINING_POSTS = 5000
MAX_TRAINING_PAIRS = 50_000
LONGEST_CHATTER = 15
# The spec's examples are right, while a post that matches no pattern is only probably no question.
QUESTION_EXAMPLE_IMPORTANCE = 15.0
SURELY_NEGATIVE = 0.9
# What one row counts for the value classifier. Most mentions that no pattern takes are nobody's own value.
EXAMPLE_IMPORTANCE = {True: 2.0, False: 2.0}
LABEL_IMPORTANCE = {True: 0.3, False: 0.7}  # a wrong triple does more harm than a missed one
VOTE_IMPORTANCE = {True: 1.0, False: 0.3, None: 0.025}
# With this many of the user's labels for a key, its weak labels count half.
LABELS_THAT_HALVE = 200
NO_PAIRS = pa.table({"post": pa.array([], pa.string()), "response": pa.array([], pa.string())})


class Finding(NamedTuple):
    claim: Claim
    origin: str
    confidence: float


class Verdict(NamedTuple):
    """The user's label for a pair."""

    key: str
    states: bool
    value: str


class Lesson(NamedTuple):
    key: str
    features: list[str]
    own: bool
    importance: float


@dataclass(frozen=True)
class Miner:
    settings: MiningSettings
    finder: QuestionFinder
    classifier: QuestionClassifier
    model: ValueClassifier = field(default_factory=lambda: ValueClassifier({}))
    verdicts: dict[int, list[Verdict]] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        spec: ProfileSpec,
        settings: MiningSettings,
        pairs: pa.Table = NO_PAIRS,
        labels: Sequence[Label] = (),
    ) -> Self:
        """Learn from the examples, from a sample of the corpus as the patterns label it, and from the user's labels."""
        finder = QuestionFinder(spec)
        miner = cls(settings, finder, _fit_questions(finder, settings, pairs["post"].unique()))
        return miner.taught(pairs, labels)

    def taught(self, pairs: pa.Table, labels: Sequence[Label]) -> Self:
        verdicts = defaultdict(list)
        for label in labels:
            verdicts[pair_hash(label.post, label.response)].append(
                Verdict(label.key, label.states, label.value)
            )
        miner = replace(self, verdicts=dict(verdicts))
        weak = [
            *miner._lessons(list(example_labels(self.spec, self._chatter(pairs))), EXAMPLE_IMPORTANCE),
            *miner._votes(pairs),
        ]
        labelled = Counter(label.key for label in labels)
        lessons = [
            lesson._replace(importance=lesson.importance / (1 + labelled[lesson.key] / LABELS_THAT_HALVE))
            for lesson in weak
        ]
        _, features, own, importance = zip(*lessons, *miner._lessons(labels, LABEL_IMPORTANCE), strict=True)
        return replace(miner, model=ValueClassifier.fit(features, own, importance))

    @classmethod
    def load(cls, folder: Path) -> Self:
        spec = ProfileSpec.load(folder)
        settings = MiningSettings.model_validate_json((folder / SETTINGS_FILE).read_bytes())
        miner = cls(settings, QuestionFinder(spec), QuestionClassifier.load(folder, len(spec.keys) + 1))
        if not (folder / VALUE_CLASSIFIER_FILE).exists():  # format 1
            return miner.taught(NO_PAIRS, [])
        verdicts = defaultdict(list)
        for row in pq.ParquetFile(folder / LABELLED_PAIRS_FILE).read().to_pylist():
            verdicts[row.pop("pair_hash")].append(Verdict(**row))
        return replace(miner, model=ValueClassifier.load(folder), verdicts=dict(verdicts))

    def save(self, folder: Path) -> None:
        self.spec.save(folder)
        self.classifier.save(folder)
        self.model.save(folder)
        rows = [
            {"pair_hash": pair} | one._asdict()
            for pair, given in sorted(self.verdicts.items())
            for one in given
        ]
        pq.write_table(pa.Table.from_pylist(rows, LABELLED_PAIRS), folder / LABELLED_PAIRS_FILE)
        (folder / SETTINGS_FILE).write_bytes(self.settings.model_dump_json(indent=1).encode() + b"\n")

    @property
    def spec(self) -> ProfileSpec:
        return self.finder.spec

    @property
    def values(self) -> ValueFinder:
        return self.finder.values

    @cached_property
    def proposer(self) -> Proposer:
        taught = defaultdict(list)
        for verdict in (verdict for given in self.verdicts.values() for verdict in given):
            if len(verdict.value) > 1:
                taught[verdict.key].append(verdict.value)
        return Proposer(self.finder, taught)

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
                readings[row] = Reading(
                    questions[0].key, questions, questions[0].clear or None, "pattern", keys
                )
            elif keys:
                readings[row] = self._classified(post, keys, names[guess], chance)
        return readings

    def worth_reading(self, pairs: pa.Table, readings: dict[int, Reading]) -> list[int]:
        """The rows that may give a triple. Arrow finds them, so Python sees few pairs."""
        rows = set(np.flatnonzero(self.proposer.may_hold_value(pairs["response"])).tolist())
        rows.update(row for row, reading in readings.items() if reading.questions)
        if self.verdicts:
            hashes = map(pair_hash, pairs["post"].to_pylist(), pairs["response"].to_pylist(), strict=True)
            rows.update(row for row, pair in enumerate(hashes) if pair in self.verdicts)
        return sorted(rows)

    def find(self, post: str, reading: Reading | None, response: str) -> Finding | None:
        """The pair's triple: what the user's label says, else the answer to the post, else the surest statement."""
        found = self.ranked(post, reading, response)
        verdicts = self.verdicts.get(pair_hash(post, response), [])
        for verdict in verdicts:
            of_key = [finding for finding in found if finding.claim.key == verdict.key]
            if verdict.value:
                spans = [one.claim.start for one in of_key if one.claim.value == verdict.value]
                start = spans[0] if spans else response.index(verdict.value)
                asked = reading and any(question.key == verdict.key for question in reading.questions)
                origin = of_key[0].origin if of_key else "answer" if asked else "statement"
                return Finding(
                    Claim(verdict.key, verdict.value, start, start + len(verdict.value)), origin, 1.0
                )
            if verdict.states and of_key:
                return of_key[0]._replace(confidence=1.0)
        denied = {verdict.key for verdict in verdicts}
        sure = [
            one
            for one in found
            if one.confidence >= self.settings.min_confidence and one.claim.key not in denied
        ]
        answers = [finding for finding in sure if finding.origin == "answer"]
        return next(iter(answers or (sure if self.settings.statements else ())), None)

    def ranked(self, post: str, reading: Reading | None, response: str) -> list[Finding]:
        """Every candidate, the likeliest first."""
        findings = [
            Finding(
                one.claim,
                "answer" if one.asked else "statement",
                min(round(self.model.probability(one.features), 3), 0.999),
            )
            for one in self.proposer.candidates(post, reading, response)
        ]
        return sorted(findings, key=lambda finding: -finding.confidence)

    def measure(self, labels: Sequence[Label]) -> dict[str, float | None]:
        """Precision and recall of `find` for the labels' keys."""
        readings = self.read_posts(pa.array([label.post for label in labels], pa.string()))
        findings = [
            self.find(label.post, readings.get(row), label.response) for row, label in enumerate(labels)
        ]
        hits = [
            label.states
            for label, one in zip(labels, findings, strict=True)
            if one and one.claim.key == label.key
        ]
        wanted = sum(label.states for label in labels)
        return {
            "rows": len(labels),
            "precision": round(sum(hits) / len(hits), 3) if hits else None,
            "recall": round(sum(hits) / wanted, 3) if wanted else None,
        }

    def _classified(self, post: str, topics: list[str], guess: str | None, chance: float) -> Reading:
        if (guess is None and chance >= SURELY_NEGATIVE) or about_another(post):
            return Reading(topics[0], [], False, "pattern", topics)
        if (
            guess
            and guess in topics
            and chance > self.settings.classifier_threshold
            and CUES.listener.search(post)
        ):
            return Reading(guess, [Question(guess)], True, "classifier", topics)
        return Reading(topics[0], [], None, "classifier", topics)

    def _chatter(self, pairs: pa.Table) -> list[str]:
        responses = pairs["response"].slice(0, MAX_TRAINING_POSTS)
        plain = pa.array(~self.proposer.may_hold_value(responses), pa.bool_())
        return [text for text in responses.filter(plain).to_pylist() if len(text) <= LONGEST_CHATTER]

    def _votes(self, pairs: pa.Table) -> Iterator[Lesson]:
        pairs = pairs.select(["post", "response"]).slice(0, MAX_TRAINING_PAIRS)
        readings = self.read_posts(pairs["post"].combine_chunks())
        posts, responses = pairs.to_pydict().values()
        for row in self.worth_reading(pairs, readings):
            if pair_hash(posts[row], responses[row]) not in self.verdicts:
                for one in self.proposer.candidates(posts[row], readings.get(row), responses[row]):
                    yield Lesson(one.claim.key, one.features, bool(one.vote), VOTE_IMPORTANCE[one.vote])

    def _lessons(self, labels: Sequence[Label], importance: dict[bool, float]) -> Iterator[Lesson]:
        readings = self.read_posts(pa.array([label.post for label in labels], pa.string()))
        for row, label in enumerate(labels):
            candidates = self.proposer.candidates(label.post, readings.get(row), label.response)
            of_key = [candidate for candidate in candidates if candidate.claim.key == label.key]
            own = [candidate for candidate in of_key if label.states and _gives(candidate, label.value)]
            if not label.states or (own and (label.value or len(own) == 1)):
                yield from (
                    Lesson(label.key, one.features, one in own, importance[one in own]) for one in of_key
                )


def _gives(candidate: Candidate, value: str) -> bool:
    return value in candidate.claim.value or candidate.claim.value in value


def _fit_questions(finder: QuestionFinder, settings: MiningSettings, posts: pa.Array) -> QuestionClassifier:
    names = list(finder.spec.keys)
    none = len(names)
    rows = []
    for label, key in enumerate(finder.spec.keys.values()):
        rows += [(post, label, QUESTION_EXAMPLE_IMPORTANCE) for post in key.questions]
        rows += [(post, none, QUESTION_EXAMPLE_IMPORTANCE) for post in key.negatives]
    for row, keys in list(finder.topics(posts, settings.max_post_length).items())[:MAX_TRAINING_POSTS]:
        post = posts[row].as_py()
        questions = finder.questions(post, keys)
        if not questions or questions[0].clear:
            rows.append((post, names.index(questions[0].key) if questions else none, 1.0))
    texts, labels, importance = zip(*rows, strict=True)
    return QuestionClassifier.fit(texts, labels, importance, none + 1)
