"""The miner's two logistic regressions. scikit-learn fits them; applying them needs only their weights."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse
from threadpoolctl import threadpool_limits

from corpus.profiles.schemas import CLASSIFIER, CLASSIFIER_FILE, VALUE_CLASSIFIER, VALUE_CLASSIFIER_FILE

EDGE = "\x01"
CODE_POINT_BITS = 21
QUESTION_REGULARISATION = 2.0
VALUE_REGULARISATION = 2.0


@dataclass(frozen=True)
class QuestionClassifier:
    """Which key a post asks for, by its character n-grams: for the questions that no pattern foresees."""

    ngrams: np.ndarray  # [features], sorted
    weights: np.ndarray  # [features, classes]

    @classmethod
    def fit(
        cls, posts: Sequence[str], labels: Sequence[int], importance: Sequence[float], classes: int
    ) -> Self:
        rows, codes = _ngrams(posts)
        ngrams, counts = np.unique(codes, return_counts=True)
        ngrams = ngrams[counts > 1]
        features = _features(rows, codes, ngrams, len(posts))
        return cls(ngrams, _regression(features, labels, importance, classes, QUESTION_REGULARISATION))

    def probabilities(self, posts: Sequence[str]) -> np.ndarray:
        """[posts, classes]"""
        return _softmax(_features(*_ngrams(posts), self.ngrams, len(posts)) @ self.weights)

    def save(self, folder: Path) -> None:
        weights = pa.FixedSizeListArray.from_arrays(self.weights.ravel(), self.weights.shape[1])
        pq.write_table(
            pa.table([self.ngrams, weights], names=CLASSIFIER.names).cast(CLASSIFIER),
            folder / CLASSIFIER_FILE,
        )

    @classmethod
    def load(cls, folder: Path, classes: int) -> Self:
        table = pq.ParquetFile(folder / CLASSIFIER_FILE).read()
        weights = table["weights"].combine_chunks().flatten().to_numpy()
        return cls(table["ngram"].to_numpy(), weights.reshape(-1, classes))


@dataclass(frozen=True)
class ValueClassifier:
    """Whether a candidate is the responder's own value."""

    weights: dict[str, float]

    @classmethod
    def fit(cls, rows: Sequence[list[str]], labels: Sequence[bool], importance: Sequence[float]) -> Self:
        seen = Counter(feature for row in rows for feature in row)
        # Only features of several rows are kept, so that no phrase of a single text is stored.
        columns = {
            name: column for column, name in enumerate(sorted(name for name in seen if seen[name] > 1))
        }
        cells = [[columns[name] for name in row if name in columns] for row in rows]
        indices = np.fromiter(chain.from_iterable(cells), np.int32)
        starts = np.cumsum([0, *map(len, cells)], dtype=np.int32)
        features = sparse.csr_array((np.ones(len(indices)), indices, starts), (len(rows), len(columns)))
        weights = _regression(features, labels, importance, 2, VALUE_REGULARISATION)[:, 1]
        return cls({name: weight for name, weight in zip(columns, weights.tolist(), strict=True) if weight})

    def probability(self, features: list[str]) -> float:
        return (1 + math.tanh(sum(map(self.weights.get, features, repeat(0.0))) / 2)) / 2

    def save(self, folder: Path) -> None:
        table = pa.table([list(self.weights), list(self.weights.values())], schema=VALUE_CLASSIFIER)
        pq.write_table(table, folder / VALUE_CLASSIFIER_FILE, compression="zstd")

    @classmethod
    def load(cls, folder: Path) -> Self:
        columns = pq.ParquetFile(folder / VALUE_CLASSIFIER_FILE).read().to_pydict()
        return cls(dict(zip(*columns.values(), strict=True)))


def _regression(
    features: sparse.csr_array,
    labels: Sequence[int],
    importance: Sequence[float],
    classes: int,
    penalty: float,
) -> np.ndarray:
    """[features, classes]. One thread and rounding keep the machine out of the weights."""
    from sklearn.linear_model import LogisticRegression

    # An empty row for each class changes no weight, and lets a class have no example.
    features = sparse.vstack([features, sparse.csr_array((classes, features.shape[1]))], "csr", np.float64)
    model = LogisticRegression(alpha=penalty, fit_intercept=False, solver="newton-cg", tol=1e-6)
    with threadpool_limits(1):
        model.fit(features, [*map(int, labels), *range(classes)], [*importance, *[1.0] * classes])
    return np.pad(model.coef_.T, ((0, 0), (classes - len(model.coef_), 0))).round(3).astype(np.float32) + 0


def _ngrams(posts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's post and code. An edge mark stands on both sides of a post, and so serves as the bias."""
    text = "".join(f"{EDGE}{post}{EDGE}" for post in posts)
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)
    owner = np.repeat(np.arange(len(posts)), [len(post) + 2 for post in posts])
    rows, codes, code = [owner], [points], points
    for extra in (1, 2):
        code = code[:-1] << CODE_POINT_BITS | points[extra:]
        whole = owner[:-extra] == owner[extra:]
        rows.append(owner[extra:][whole])
        codes.append(code[whole])
    return np.concatenate(rows), np.concatenate(codes)


def _features(rows: np.ndarray, codes: np.ndarray, ngrams: np.ndarray, posts: int) -> sparse.csr_array:
    columns = pc.index_in(codes, pa.array(ngrams)).fill_null(-1).to_numpy()
    known = columns >= 0
    ones = np.ones(known.sum(), np.float32)
    return sparse.csr_array((ones, (rows[known], columns[known])), shape=(posts, len(ngrams)))


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
