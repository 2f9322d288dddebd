"""The miner's two logistic regressions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from corpus.profiles.regression import fit_regression
from corpus.profiles.schemas import CLASSIFIER, CLASSIFIER_FILE, VALUE_CLASSIFIER, VALUE_CLASSIFIER_FILE

EDGE = "\x01"
CODE_POINT_BITS = 21
QUESTION_REGULARISATION = 2.0
VALUE_REGULARISATION = 2.0
KEYS_AT_ONCE, OTHER_POSTS = 10, 500


class Example(NamedTuple):
    post: str
    topic: int  # the number of a key
    asks: bool
    importance: float


@dataclass(frozen=True)
class QuestionClassifier:
    """Which key a post asks for, by its character n-grams: for the questions that no pattern foresees."""

    ngrams: np.ndarray  # [features], sorted
    weights: np.ndarray  # [features, classes]

    @classmethod
    def fit(cls, examples: Sequence[Example], keys: int) -> Self:
        """The classes are the keys, then none.

        One fit for all would grow with the square of the keys. So each group of them is fitted against none, on the
        posts of its topics and a sample of the others, and its weights are taken relative to none's.
        """
        posts, topics, asks, importance = zip(*examples, strict=True)
        rows, codes = _ngrams(posts)
        ngrams, counts = np.unique(codes, return_counts=True)
        ngrams = ngrams[counts > 1]
        features = _features(rows, codes, ngrams, len(posts))
        weights = np.zeros((len(ngrams), keys + 1), np.float32)
        for group in np.array_split(np.arange(keys), math.ceil(keys / KEYS_AT_ONCE)):
            own = np.isin(topics, group)
            labels = np.where(own & asks, np.array(topics) - group[0], len(group))
            others = np.flatnonzero(~own)
            rows = np.append(np.flatnonzero(own), others[:: len(others) // OTHER_POSTS + 1])
            some = features[rows]
            used = np.unique(some.indices)
            fitted = fit_regression(
                some[:, used],
                labels[rows],
                np.array(importance)[rows],
                len(group) + 1,
                QUESTION_REGULARISATION,
            )
            fitted = np.pad(fitted, ((0, 0), (len(group) + 1 - fitted.shape[1], 0)))
            weights[np.ix_(used, group)] = (fitted[:, :-1] - fitted[:, -1:]).round(3)
        return cls(ngrams, weights)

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

    features: np.ndarray  # hashes, sorted
    weights: np.ndarray

    @classmethod
    def fit(cls, rows: pa.ListArray, labels: np.ndarray, importance: np.ndarray) -> Self:
        encoded = rows.flatten().dictionary_encode()
        ids, hashes = encoded.indices.to_numpy(), encoded.dictionary.to_numpy()
        # Only features of several rows are kept, so that no phrase of a single text is stored.
        kept = np.flatnonzero(np.bincount(ids) > 1)
        features = sparse.csr_array((np.ones(len(ids), np.float32), ids, rows.offsets.to_numpy()))[:, kept]
        weights = fit_regression(features, labels, importance, 2, VALUE_REGULARISATION)[:, 0]
        order = np.argsort(hashes[kept])
        order = order[weights[order] != 0]
        return cls(hashes[kept][order], weights[order])

    def log_odds(self, rows: pa.ListArray) -> np.ndarray:
        columns = pc.index_in(rows.flatten(), pa.array(self.features)).fill_null(-1).to_numpy()
        return np.bincount(rows.value_parent_indices(), np.pad(self.weights, (0, 1))[columns], len(rows))

    def save(self, folder: Path) -> None:
        table = pa.table([self.features, self.weights], schema=VALUE_CLASSIFIER)
        pq.write_table(table, folder / VALUE_CLASSIFIER_FILE, compression="zstd", use_dictionary=["weight"])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(column.to_numpy() for column in pq.ParquetFile(folder / VALUE_CLASSIFIER_FILE).read()))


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
