"""Decides what a post asks for, and whether its response gives the responder's own value."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpus.languages.chinese import CUES
from corpus.profiles.candidates import Candidate, Proposer
from corpus.profiles.classifier import QuestionClassifier, ValueClassifier
from corpus.profiles.features import features_of
from corpus.profiles.labels import Label, pair_hash
from corpus.profiles.questions import Question, QuestionFinder, Reading, about_another
from corpus.profiles.schemas import LABELLED_PAIRS, LABELLED_PAIRS_FILE, VALUE_CLASSIFIER_FILE
from corpus.profiles.settings import MiningSettings
from corpus.profiles.spec import ProfileSpec
from corpus.profiles.teaching import fit_questions, fit_values
from corpus.profiles.values import Claim, ValueFinder

SETTINGS_FILE = "mining_settings.json"
SURELY_NEGATIVE = 0.9
# The model learns whether a value is the responder's own, but hardly whether a word such as 海鲜 is a place at all.
KNOWN_VALUE_BONUS = 4.0
UNTAUGHT = ValueClassifier(np.zeros(0, np.uint64), np.zeros(0, np.float32))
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


class Case(NamedTuple):
    """A cleaned pair. Besides those that the post asks for, only `keys` are tried; by default all."""

    post: str
    reading: Reading | None
    response: str
    keys: Collection[str] | None = None


@dataclass(frozen=True)
class Miner:
    settings: MiningSettings
    proposer: Proposer
    classifier: QuestionClassifier
    model: ValueClassifier = field(default_factory=lambda: UNTAUGHT)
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
        proposer = Proposer.of(spec, {})
        miner = cls(settings, proposer, fit_questions(proposer.finder, settings, pairs["post"].unique()))
        return miner.taught(pairs, labels)

    def taught(self, pairs: pa.Table, labels: Sequence[Label]) -> Self:
        verdicts = defaultdict(list)
        for label in labels:
            verdicts[pair_hash(label.post, label.response)].append(
                Verdict(label.key, label.states, label.value)
            )
        miner = self._with_verdicts(verdicts)
        return replace(miner, model=fit_values(miner, pairs, labels))

    def _with_verdicts(self, verdicts: dict[int, list[Verdict]]) -> Self:
        taught = defaultdict(list)
        for verdict in (verdict for _, given in sorted(verdicts.items()) for verdict in given):
            if len(verdict.value) > 1:
                taught[verdict.key].append(verdict.value)
        proposer = Proposer.of(self.spec, taught)
        return replace(self, proposer=proposer, model=UNTAUGHT, verdicts=dict(verdicts))

    @classmethod
    def load(cls, folder: Path) -> Self:
        spec = ProfileSpec.load(folder)
        settings = MiningSettings.model_validate_json((folder / SETTINGS_FILE).read_bytes())
        miner = cls(settings, Proposer.of(spec, {}), QuestionClassifier.load(folder, len(spec.keys) + 1))
        if not (folder / VALUE_CLASSIFIER_FILE).exists():  # format 1
            return miner.taught(NO_PAIRS, [])
        verdicts = defaultdict(list)
        for row in pq.ParquetFile(folder / LABELLED_PAIRS_FILE).read().to_pylist():
            verdicts[row.pop("pair_hash")].append(Verdict(**row))
        return replace(miner._with_verdicts(verdicts), model=ValueClassifier.load(folder))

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

    @property
    def finder(self) -> QuestionFinder:
        return self.proposer.finder

    def read_posts(self, posts: pa.Array) -> dict[int, Reading]:
        """A reading for each cleaned post that is on a key's topic, by row."""
        encoded = posts.dictionary_encode()
        by_post, post_of = self._read_distinct(encoded.dictionary), encoded.indices.to_numpy()
        rows = np.flatnonzero(np.isin(post_of, list(by_post)))
        return dict(zip(rows.tolist(), map(by_post.__getitem__, post_of[rows].tolist()), strict=True))

    def _read_distinct(self, posts: pa.Array) -> dict[int, Reading]:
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

    def worth_reading(self, pairs: pa.Table, readings: dict[int, Reading]) -> dict[int, Case]:
        """The pairs that may give a triple, by row."""
        keys: dict[int, Collection[str] | None] = {row: () for row, one in readings.items() if one.questions}
        keys |= self.proposer.possible_keys(pairs["response"].combine_chunks())
        if self.verdicts:
            hashes = map(pair_hash, pairs["post"].to_pylist(), pairs["response"].to_pylist(), strict=True)
            keys |= {row: None for row, pair in enumerate(hashes) if pair in self.verdicts}
        rows = sorted(keys)
        texts = (
            pairs[name].take(np.array(rows, int)).cast(pa.string()).to_pylist()
            for name in ("post", "response")
        )
        return {
            row: Case(post, readings.get(row), response, keys[row])
            for row, post, response in zip(rows, *texts, strict=True)
        }

    def find(self, cases: Sequence[Case]) -> list[Finding | None]:
        """Each pair's triple: what the user's label says, else the answer to the post, else the surest statement."""
        return list(map(self._chosen, cases, self.ranked(cases), strict=True))

    def _chosen(self, case: Case, found: list[Finding]) -> Finding | None:
        post, reading, response, _ = case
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

    def ranked(self, cases: Sequence[Case]) -> list[list[Finding]]:
        """Each pair's candidates: the surest key first, and of one key the likeliest value first."""
        proposed = [self.proposer.candidates(*case) for case in cases]
        features = features_of([one.context for candidates in proposed for one in candidates])
        log_odds = iter(self.model.log_odds(features).tolist())
        return [_in_order([(one, next(log_odds)) for one in candidates]) for candidates in proposed]

    def measure(self, labels: Sequence[Label]) -> dict[str, float | None]:
        """Precision and recall of `find` for the labels' keys."""
        readings = self.read_posts(pa.array([label.post for label in labels], pa.string()))
        findings = self.find(
            [Case(one.post, readings.get(row), one.response) for row, one in enumerate(labels)]
        )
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


def _in_order(judged: list[tuple[Candidate, float]]) -> list[Finding]:
    """By log odds, which still differ where two confidences are both the highest."""

    def rank(entry: tuple[Candidate, float]) -> tuple[float, float]:
        one, log_odds = entry
        surest = max(its for other, its in judged if other.claim.key == one.claim.key)
        return -surest, -log_odds - KNOWN_VALUE_BONUS * one.known

    return [
        Finding(one.claim, "answer" if one.asked else "statement", _confidence(log_odds))
        for one, log_odds in (sorted(judged, key=rank) if len(judged) > 1 else judged)
    ]


def _confidence(log_odds: float) -> float:
    """Below 1, which is kept for the user's labels."""
    return min(round((1 + math.tanh(log_odds / 2)) / 2, 3), 0.999)
