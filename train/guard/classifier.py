"""A fitted logistic regression over a passage's features. Applying it needs no scikit-learn."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import orjson

from train.guard.features import Passage, features, passages

WEIGHTS = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Classifier:
    labels: list[str]
    intercepts: list[float]
    weights: dict[str, list[float]]  # for each feature, one weight a label

    def probabilities(self, passage: Passage) -> dict[str, float]:
        rows = [self.weights[feature] for feature in features(passage) if feature in self.weights]
        odds = [math.exp(math.fsum(column)) for column in zip(self.intercepts, *rows, strict=True)]
        return {label: each / sum(odds) for label, each in zip(self.labels, odds, strict=True)}

    def scores(self, message: str) -> dict[str, float]:
        """Each label's highest probability in any passage of the message."""
        found = [self.probabilities(passage) for passage in passages(message)]
        return {label: max((each[label] for each in found), default=0.0) for label in self.labels}


@cache
def stored(name: str) -> Classifier:
    """The classifier of "posts" or of "replies" that ships with the package."""
    return Classifier(**orjson.loads((WEIGHTS / f"{name}.json").read_bytes()))
