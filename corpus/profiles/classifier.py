"""A softmax regression over character n-grams, for the questions that no pattern foresees.

It is written on numpy because importing scikit-learn takes longer than mining half a million pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from corpus.profiles.schemas import CLASSIFIER, CLASSIFIER_FILE

EDGE = "\x01"
CODE_POINT_BITS = 21
STEPS = 40
STEP_SIZE = 0.5
WEIGHT_DECAY = 0.05


@dataclass(frozen=True)
class QuestionClassifier:
    ngrams: np.ndarray  # [features], sorted
    weights: np.ndarray  # [features, classes]

    @classmethod
    def fit(
        cls, posts: Sequence[str], labels: Sequence[int], importance: Sequence[float], classes: int
    ) -> Self:
        """Full-batch AdaGrad from zero weights: no randomness, so the same posts give the same model."""
        rows, codes = _ngrams(posts)
        ngrams, counts = np.unique(codes, return_counts=True)
        ngrams = ngrams[counts > 1]
        features = _features(rows, codes, ngrams, len(posts))
        targets = np.eye(classes, dtype=np.float32)[list(labels)]
        scale = np.array(importance, np.float32)[:, None]
        weights = np.zeros((len(ngrams), classes), np.float32)
        squares = np.full_like(weights, 1.0)
        for _ in range(STEPS):
            gradient = (
                features.T @ (scale * (_softmax(features @ weights) - targets)) + WEIGHT_DECAY * weights
            )
            squares += gradient**2
            weights -= STEP_SIZE * gradient / np.sqrt(squares)
        return cls(ngrams, weights.round(3))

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
