"""Fits the guard to its examples. Run `python -m train.guard.fitting` after editing them or the concepts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import orjson
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from train.guard.classifier import WEIGHTS, Classifier
from train.guard.features import features, passages, whole

EXAMPLES = Path(__file__).with_name("examples")
ORDINARY = "ordinary"
MIN_PASSAGES = 2  # a feature of one passage only is mostly noise
PENALTY = 0.5


class Example(NamedTuple):
    text: str
    label: str


def read_examples(name: str) -> list[Example]:
    """The examples of "posts" or "replies". A file holds one a line, and is named for their label."""
    return [
        Example(line, file.stem)
        for file in sorted((EXAMPLES / name).glob("*.txt"))
        for line in file.read_text("utf-8").splitlines()
        if line and not line.startswith("#")
    ]


def fit(examples: Sequence[Example]) -> Classifier:
    """Every passage of an ordinary example is ordinary. The other labels hold only for the whole text."""
    labelled = [
        (features(passage), label)
        for text, label in examples
        for passage in (passages(text) if label == ORDINARY else [whole(text)])
    ]
    counts = Counter(feature for found, _ in labelled for feature in found)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {feature: 1 for feature in sorted(found) if counts[feature] >= MIN_PASSAGES} for found, _ in labelled
    )
    model = LogisticRegression(alpha=PENALTY, solver="newton-cg", tol=1e-7)
    model.fit(matrix, [label for _, label in labelled])
    weights = dict(zip(vectorizer.feature_names_, model.coef_.T.round(2).tolist(), strict=True))
    return Classifier(model.classes_.tolist(), model.intercept_.round(2).tolist(), weights)


def store(name: str) -> None:
    written = orjson.dumps(fit(read_examples(name)), option=orjson.OPT_APPEND_NEWLINE)
    (WEIGHTS / f"{name}.json").write_bytes(written.replace(b"],", b"],\n"))  # a line a feature


if __name__ == "__main__":
    store("posts")
    store("replies")
