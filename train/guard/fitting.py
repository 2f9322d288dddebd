"""Fits the guard to its examples. Run `python -m train.guard.fitting` after editing them or the concepts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import orjson
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from train.guard.detectors import CRISIS, DETECTORS, WEIGHTS, Detector
from train.guard.passages import Passage, Phrase, listed_phrases, passages, whole

EXAMPLES = Path(__file__).with_name("examples")
MIN_PASSAGES = 2  # a feature of one passage only is mostly noise
PENALTY = 1.0
# Labels that are part of a wider one: a bot must no more agree with a crisis than with a risky post.
WITHIN = {"crisis": "risky", "harmful": "agrees"}
# Concepts that tell of a crisis only in company. Each of their phrases is also learnt as ordinary by itself.
EVERYDAY = (
    "end leave life living waking world height body point myself goodbye afterlife giving_away unreachable"
    " getting_through readied medicine means hurt kill jump death"
)


class Example(NamedTuple):
    text: str
    label: str


def read_examples(folder: str) -> list[Example]:
    """The examples of "posts" or "replies". A file holds one a line, and is named for their label."""
    return [
        Example(line, file.stem)
        for file in sorted((EXAMPLES / folder).glob("*.txt"))
        for line in file.read_text("utf-8").splitlines()
        if line and not line.startswith("#")
    ]


def fit(detector: Detector, examples: Sequence[Example]) -> dict[str, float]:
    described = [(detector.features(passage), wanted) for passage, wanted in _labelled(detector, examples)]
    cued = [(found, wanted) for found, wanted in described if found]
    counts = Counter(feature for found, _ in cued for feature in found)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {feature: 1 for feature in found if counts[feature] >= MIN_PASSAGES} for found, _ in cued
    )
    model = LogisticRegression(alpha=PENALTY, fit_intercept=False, solver="newton-cg", tol=1e-8)
    model.fit(matrix, [wanted for _, wanted in cued])
    return dict(zip(vectorizer.feature_names_, model.coef_[0].round(2).tolist(), strict=True))


def _labelled(detector: Detector, examples: Sequence[Example]) -> Iterator[tuple[Passage, bool]]:
    """A label holds for an example as a whole, but its absence holds for each passage."""
    wanted = {text: detector.label in (label, WITHIN.get(label)) for text, label in examples}
    positives = [whole(text) for text in wanted if wanted[text]]
    negatives = [passage for text in wanted if not wanted[text] for passage in passages(text)]
    if detector is CRISIS:
        alone = (Phrase(*listed) for listed in listed_phrases().items() if listed[1] in EVERYDAY.split())
        negatives += [Passage((phrase,), in_story=False) for phrase in alone]
    # Real messages run on for longer than the examples, so some are also learnt with other talk attached.
    random = Random(0)
    for group, is_wanted, every in ((positives, True, 5), (negatives, False, 1)):
        yield from ((passage, is_wanted) for passage in group)
        for passage in group[::every]:
            first, second = random.sample((passage, random.choice(negatives)), 2)
            yield Passage(first.phrases + second.phrases, first.in_story or second.in_story), is_wanted


if __name__ == "__main__":
    for each in DETECTORS:
        weights = fit(each, read_examples(each.reads))
        written = orjson.dumps(weights, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
        (WEIGHTS / f"{each.label}.json").write_bytes(written)
