"""Counted evidence for each item, and the weights with which the default variant adds it to its networks.

A network needs many examples of an item or an actor. A graph edge, a shared title word or one similar
dialog helps from the first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from train.recommender.catalogue import Catalogue
from train.recommender.data import DISLIKE_WEIGHT, Contexts, Examples
from train.recommender.matrices import (
    inverse_frequency,
    scale_columns,
    scale_rows,
    shared_features,
    unit_rows,
)
from train.recommender.reading import words_of

MENTION_DECAY = 0.7
TURN_DECAY = 0.75
RECOMMENDER_MENTION_WEIGHT = 0.7
TREND_HALF_LIFE = 1 / 15
"""As a share of the training dialogs, like the next."""
CASE_HALF_LIFE = 0.45
NEAREST_CASES = 300
SIMILARITIES_AT_ONCE = 25_000_000
COMMON_WORD_IDF = 2.5

PRIOR_WEIGHTS = {
    "network": 0.7,
    "popularity": 0.15,
    "trend": 0.35,
    "followed": 0.7,
    "similar_cases": 0.25,
    "graph_edge": 4.0,
    "graph_path": 0.4,
    "title": 0.6,
    "year": 0.5,
    "meaning": 0.3,
}
"""Rounded from ReDial's validation split. A small validation split hardly moves them."""
PRIOR_STRENGTH = 10.0
RIVALS = 200
SAMPLED = 100
MOST_CASES = 5_000
"""Enough for ten weights. Each is compared with every training case, so all of them would take quadratic time."""


@dataclass(frozen=True)
class Memory:
    """What is kept of the training cases."""

    ages: np.ndarray
    """From 0 for the latest dialog to 1 for the first."""
    targets: sparse.csr_array
    """[cases, items]"""
    followers: sparse.csr_array
    """How often an item followed an entity, [entities, items]."""
    cases_by_term: sparse.csr_array
    """Unit-length tf-idf columns, [words + entities, cases]."""
    word_idf: np.ndarray
    entity_idf: np.ndarray

    @classmethod
    def of(cls, examples: Examples, catalogue: Catalogue, words: int) -> Memory:
        said, liked = _said(examples.contexts, words), _liked(_standing(examples.contexts, catalogue))
        targets = examples.targets.counts(len(catalogue))
        word_idf, entity_idf = inverse_frequency(said), inverse_frequency(liked)
        word_idf[word_idf < COMMON_WORD_IDF] = 0  # they say little and take most of a search's time
        ages = (examples.dialogs.max() - examples.dialogs) / (examples.dialogs.max() + 1)
        terms = _terms(said, liked, word_idf, entity_idf)
        return cls(ages, targets, (liked.T @ targets).tocsr(), terms.T.tocsr(), word_idf, entity_idf)

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {}
        for name, value in vars(self).items():
            if sparse.issparse(value):
                arrays |= {f"{name}.{part}": np.array(getattr(value, part)) for part in _CSR_PARTS}
            else:
                arrays[name] = value
        path.write_bytes(save(arrays))

    @classmethod
    def load(cls, path: Path) -> Memory:
        arrays = load_file(path)
        for name in {field.name for field in fields(cls)} - set(arrays):
            *entries, shape = (arrays.pop(f"{name}.{part}") for part in _CSR_PARTS)
            arrays[name] = sparse.csr_array(tuple(entries), shape=tuple(shape))
        return cls(**arrays)


_CSR_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class Signals:
    catalogue: Catalogue
    memory: Memory
    item_sentences: np.ndarray

    def __call__(self, contexts: Contexts) -> Iterator[tuple[str, np.ndarray]]:
        """Each signal's name and its values, which broadcast to [contexts, items]."""
        catalogue = self.catalogue
        standing = _standing(contexts, catalogue)
        is_item = np.diff(catalogue.entity_items.indptr) > 0
        items, others = scale_columns(standing, is_item), scale_columns(standing, ~is_item)
        liked = _liked(standing)
        yield "popularity", self._popularity
        yield "trend", self._trend
        yield "followed", np.log1p(300 * (unit_rows(liked, 1) @ self._followers).toarray())
        yield "similar_cases", self._similar_cases(contexts, liked)
        yield "graph_edge", (others @ self._adjacent_items).toarray()
        yield "graph_path", np.arcsinh((items @ catalogue.neighbours @ self._adjacent_items).toarray())
        yield "title", self._similar_titles(items @ catalogue.entity_items)
        yield "year", self._similar_years(liked @ catalogue.entity_items)
        if self.item_sentences.size:
            meaning = _turn_weights(contexts) @ contexts.sentences
            meaning /= np.linalg.norm(meaning, axis=1, keepdims=True).clip(min=1e-6)
            yield "meaning", 5 * meaning @ self.item_sentences.T

    @cached_property
    def _popularity(self) -> np.ndarray:
        return np.log(self.memory.targets.sum(0) + 0.5)[None]

    @cached_property
    def _trend(self) -> np.ndarray:
        """The log of an item's share of recent mentions over its share of all."""
        weights = 0.5 ** (self.memory.ages / TREND_HALF_LIFE)
        recent = self.memory.targets.T @ weights
        return np.log((recent + 0.3) / (self.memory.targets.sum(0) * weights.mean() + 0.3)).astype(
            np.float32
        )[None]

    @cached_property
    def _followers(self) -> sparse.csr_array:
        """P(item | entity), shrunk for rare entities and discounted for popular items."""
        counts = self.memory.followers
        return scale_columns(
            scale_rows(counts, 1 / (counts.sum(1) + 5)), (self.memory.targets.sum(0) + 2) ** -0.5
        )

    @cached_property
    def _adjacent_items(self) -> sparse.csr_array:
        """[entities, items]. An edge from an entity with few items says more."""
        adjacent = self.catalogue.neighbours @ self.catalogue.entity_items
        return scale_rows(adjacent, (np.diff(adjacent.indptr) + 1) ** -0.5)

    @cached_property
    def _title_vectors(self) -> sparse.csr_array:
        words = shared_features([set(words_of(name)) for name in self.catalogue.names], at_least=1)
        return unit_rows(scale_columns(words, 1 + inverse_frequency(words)), 2)

    def _similar_cases(self, contexts: Contexts, liked: sparse.csr_array) -> np.ndarray:
        """The votes of the training cases whose contexts have the most similar words and entities."""
        memory = self.memory
        terms = _terms(_said(contexts, len(memory.word_idf)), liked, memory.word_idf, memory.entity_idf)
        step = max(1, SIMILARITIES_AT_ONCE // len(memory.ages))
        return np.vstack([self._votes(terms[at : at + step]) for at in range(0, len(contexts) or 1, step)])

    def _votes(self, terms: sparse.csr_array) -> np.ndarray:
        votes = terms @ self.memory.cases_by_term
        for start, end in pairwise(votes.indptr):
            if len(row := votes.data[start:end]) > NEAREST_CASES:
                row *= row >= np.partition(row, -NEAREST_CASES)[-NEAREST_CASES]
        votes.eliminate_zeros()
        votes = unit_rows(scale_columns(votes.power(3), self._case_weights), 1)
        return np.log1p(1000 * (votes @ self.memory.targets).toarray())

    @cached_property
    def _case_weights(self) -> np.ndarray:
        return 0.5 ** (self.memory.ages / CASE_HALF_LIFE)

    def _similar_titles(self, named: sparse.csr_array) -> np.ndarray:
        """Finds sequels."""
        used = np.unique(named.indices)
        return (named[:, used] @ (self._title_vectors[used] @ self._title_vectors.T).power(2)).toarray()

    def _similar_years(self, named: sparse.csr_array) -> np.ndarray:
        """Closeness to the named items' years. The older an item, the less a year's difference matters."""
        years, of_item = np.unique([year or 0 for year in self.catalogue.years], return_inverse=True)
        closeness = np.exp(-abs(years[:, None] - years) / (2 + 0.2 * (years.max() - years))) * (years > 0)
        dated = unit_rows(scale_columns(named, years[of_item] > 0), 1)
        return (dated @ closeness.astype(np.float32)[of_item])[:, of_item]


def _standing(contexts: Contexts, catalogue: Catalogue) -> sparse.csr_array:
    """How much each context is about each entity; negative for a dislike. [contexts, entities]"""
    mentions = contexts.mentions.values
    weights = MENTION_DECAY ** mentions["rank"] * np.where(mentions["seeker"], 1, RECOMMENDER_MENTION_WEIGHT)
    weights *= np.where(mentions["disliked"], DISLIKE_WEIGHT, 1)
    return contexts.mentions.matrix(mentions["entity"], weights, len(catalogue.iris))


def _liked(standing: sparse.csr_array) -> sparse.csr_array:
    return standing.maximum(0)


def _turn_weights(contexts: Contexts) -> sparse.csr_array:
    history = contexts.history.values
    return contexts.history.matrix(history["turn"], TURN_DECAY ** history["age"], len(contexts.sentences))


def _said(contexts: Contexts, words: int) -> sparse.csr_array:
    return _turn_weights(contexts) @ contexts.words.counts(words)


def _terms(
    said: sparse.csr_array, liked: sparse.csr_array, word_idf: np.ndarray, entity_idf: np.ndarray
) -> sparse.csr_array:
    words, entities = (
        unit_rows(scale_columns(said, word_idf), 2),
        unit_rows(scale_columns(liked, entity_idf), 2),
    )
    return unit_rows(sparse.hstack([words, 0.7 * entities], "csr"), 2)


def fit_blend(
    evidence: Callable[[Contexts], Iterator[tuple[str, np.ndarray]]], valid: Examples, seed: int
) -> dict[str, float]:
    """The weights that make the targets most likely. `evidence` starts with the network's masked logits.

    The softmax runs over each target's strongest rivals and a sample that stands for the other items.
    """
    if not len(valid):
        return PRIOR_WEIGHTS
    rng = np.random.default_rng(seed)
    if len(valid) > MOST_CASES:
        valid = valid.take(np.sort(rng.choice(len(valid), MOST_CASES, replace=False)))
    feature_batches, offset_batches = [], []
    for batch in valid.batches():
        values = dict(evidence(batch.contexts))
        rows, shape = batch.targets.rows, values["network"].shape
        columns, batch_offsets = _candidates(values["network"][rows], batch.targets.values, rng)
        gathered = [np.broadcast_to(value, shape)[rows[:, None], columns] for value in values.values()]
        feature_batches.append(np.nan_to_num(np.stack(gathered), neginf=0))
        offset_batches.append(batch_offsets)
    features, offsets = np.concatenate(feature_batches, 1, dtype=float), np.concatenate(offset_batches)
    prior = np.array([PRIOR_WEIGHTS[name] for name in values])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probs = log_softmax(np.einsum("f,ftc->tc", weights, features) + offsets, axis=1)
        pull = PRIOR_STRENGTH * (weights - prior)
        gradient = np.einsum("tc,ftc->f", np.exp(log_probs), features) - features[:, :, 0].sum(1)
        return pull @ (weights - prior) / 2 - log_probs[:, 0].sum(), gradient + pull

    fitted = minimize(loss_and_gradient, prior, jac=True, method="BFGS", options={"gtol": 0.1}).x
    return dict(zip(values, fitted.round(3).tolist(), strict=True))


def _candidates(
    logits: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Columns for each target, itself first, and the log of how many items each stands for."""
    count, items = logits.shape
    rows, others = np.arange(count)[:, None], logits.copy()
    columns, offsets = [targets[:, None]], [np.zeros((count, 1))]
    others[rows, columns[0]] = -np.inf
    rivals = np.argpartition(-others, min(RIVALS, items - 1), axis=1)[:, :RIVALS]
    for chosen, stands_for in ((rivals, 1), (rng.integers(items, size=(count, SAMPLED)), items / SAMPLED)):
        columns.append(chosen)
        offsets.append(np.where(np.isneginf(others[rows, chosen]), -np.inf, np.log(stands_for)))
        others[rows, chosen] = -np.inf
    return np.hstack(columns), np.hstack(offsets)
