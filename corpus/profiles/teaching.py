"""Fits the miner's two models to the spec's examples, the patterns' votes on a corpus, and the user's labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from corpus.profiles.candidates import Candidate
from corpus.profiles.classifier import Example, QuestionClassifier, ValueClassifier
from corpus.profiles.features import Context, features_of
from corpus.profiles.labels import Label, example_labels, pair_hash
from corpus.profiles.questions import QuestionFinder
from corpus.profiles.settings import MiningSettings
from corpus.tasks import run_tasks

if TYPE_CHECKING:
    from corpus.profiles.miner import Miner

MAX_TRAINING_POSTS = 5000
MAX_TRAINING_PAIRS = 50_000
CHATTER_SAMPLE, LONGEST_CHATTER = 1000, 15
# The spec's examples are right, while a post that matches no pattern is only probably no question.
QUESTION_EXAMPLE_IMPORTANCE = 15.0
# What one row counts for the value classifier. Most mentions that no pattern takes are nobody's own value.
EXAMPLE_IMPORTANCE = {True: 2.0, False: 2.0}
LABEL_IMPORTANCE = {True: 0.3, False: 0.7}  # a wrong triple does more harm than a missed one
VOTE_IMPORTANCE = {True: 1.0, False: 0.3, None: 0.02}
# With this many of the user's labels for a key, its weak labels count half.
LABELS_THAT_HALVE = 200
TASKS_PER_SOURCE = 2

Lesson = tuple[Context, bool, float]  # whether the value is the responder's own, and the row's importance


def fit_questions(finder: QuestionFinder, settings: MiningSettings, posts: pa.Array) -> QuestionClassifier:
    """From the spec's questions and negatives, and the corpus's posts as the patterns read them."""
    numbers, examples = {name: number for number, name in enumerate(finder.spec.keys)}, []
    for number, key in enumerate(finder.spec.keys.values()):
        examples += [Example(post, number, True, QUESTION_EXAMPLE_IMPORTANCE) for post in key.questions]
        examples += [Example(post, number, False, QUESTION_EXAMPLE_IMPORTANCE) for post in key.negatives]
    for row, keys in list(finder.topics(posts, settings.max_post_length).items())[:MAX_TRAINING_POSTS]:
        post = posts[row].as_py()
        if not (questions := finder.questions(post, keys)):
            examples.append(Example(post, numbers[keys[row % len(keys)]] if keys else 0, False, 1.0))
        elif questions[0].clear:
            examples.append(Example(post, numbers[questions[0].key], True, 1.0))
    return QuestionClassifier.fit(examples, len(numbers))


def fit_values(miner: Miner, pairs: pa.Table, labels: Sequence[Label]) -> ValueClassifier:
    """`miner` reads the posts and proposes the candidates."""
    pairs = pairs.select(["post", "response"]).slice(0, MAX_TRAINING_PAIRS)
    examples = list(example_labels(miner.spec, _chatter(miner, pairs)))
    labelled = Counter(label.key for label in labels)
    weak = {key: 1 / (1 + labelled[key] / LABELS_THAT_HALVE) for key in miner.spec.keys}
    tasks = []
    for share in range(TASKS_PER_SOURCE):
        some = slice(share, None, TASKS_PER_SOURCE)
        tasks += [
            partial(_table, _lessons, miner, examples[some], EXAMPLE_IMPORTANCE, weak),
            partial(_table, _votes, miner, pairs.take(np.arange(len(pairs))[some]), weak),
            partial(_table, _lessons, miner, labels[some], LABEL_IMPORTANCE, dict.fromkeys(weak, 1.0)),
        ]
    features, own, importance = pa.concat_tables(run_tasks(tasks)).columns
    return ValueClassifier.fit(features.combine_chunks(), own.to_numpy(), importance.to_numpy())


def _chatter(miner: Miner, pairs: pa.Table) -> list[str]:
    responses = pairs["response"].slice(0, CHATTER_SAMPLE).combine_chunks()
    holding = miner.proposer.possible_keys(responses)
    texts = enumerate(responses.to_pylist())
    return [text for row, text in texts if row not in holding and len(text) <= LONGEST_CHATTER]


def _votes(miner: Miner, pairs: pa.Table, by_key: dict[str, float]) -> Iterator[Lesson]:
    readings = miner.read_posts(pairs["post"].combine_chunks())
    for case in miner.worth_reading(pairs, readings).values():
        if pair_hash(case.post, case.response) not in miner.verdicts:
            for one in miner.proposer.candidates(*case):
                yield one.context, bool(one.vote), VOTE_IMPORTANCE[one.vote] * by_key[one.claim.key]


def _lessons(
    miner: Miner, labels: Sequence[Label], importance: dict[bool, float], by_key: dict[str, float]
) -> Iterator[Lesson]:
    readings = miner.read_posts(pa.array([label.post for label in labels], pa.string()))
    for row, label in enumerate(labels):
        candidates = miner.proposer.candidates(label.post, readings.get(row), label.response, [label.key])
        of_key = [candidate for candidate in candidates if candidate.claim.key == label.key]
        own = [candidate for candidate in of_key if label.states and _gives(candidate, label.value)]
        if not label.states or (own and (label.value or len(own) == 1)):
            for one in of_key:
                yield one.context, one in own, importance[one in own] * by_key[label.key]


def _table(lessons: Callable[..., Iterator[Lesson]], *arguments: Any) -> pa.Table:
    rows = list(lessons(*arguments))
    contexts, own, importance = zip(*rows, strict=True) if rows else [()] * 3
    return pa.table(
        {"features": features_of(contexts), "own": np.array(own, bool), "importance": np.array(importance)}
    )


def _gives(candidate: Candidate, value: str) -> bool:
    return value in candidate.claim.value or candidate.claim.value in value
