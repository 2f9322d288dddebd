"""Counted evidence for each item, which the default variant weighs beside its networks.

A network needs many examples of an item or an actor. A graph edge, a shared title word or one similar
dialog helps from the first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from train.recommender.catalogue import Catalogue
from train.recommender.content import Content
from train.recommender.data import DISLIKE_WEIGHT, Contexts, Examples
from train.recommender.matrices import (
    Ragged,
    inverse_frequency,
    scale_columns,
    scale_rows,
    shared_features,
    unit_rows,
)
from train.recommender.reading import words_of
from train.turns import Dialog

MENTION_DECAY = 0.7
TURN_DECAY = 0.75
WISH_DECAY = 0.85
RECOMMENDER_MENTION_WEIGHT = 0.7
TREND_HALF_LIFE = 1 / 15
"""As a share of the training dialogs, like the next."""
CASE_HALF_LIFE = 0.45
NEAREST_CASES = 300
SIMILARITIES_AT_ONCE = 25_000_000
COMMON_WORD_IDF = 2.5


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
    liked_together: sparse.csr_array | None = None
    """How much liking one item speaks for another, [items, items]. A model of format 1 lacks it."""
    named_with: sparse.csr_array | None = None
    """The share of an item's turns that name a genre, a person or the like, [entities, items]. Likewise."""

    @classmethod
    def of(cls, examples: Examples, dialogs: Sequence[Dialog], catalogue: Catalogue, words: int) -> Memory:
        said, liked = _said(examples.contexts, words), _liked(_standing(examples.contexts, catalogue))
        targets = examples.targets.counts(len(catalogue))
        word_idf, entity_idf = inverse_frequency(said), inverse_frequency(liked)
        word_idf[word_idf < COMMON_WORD_IDF] = 0  # they say little and take most of a search's time
        ages = (examples.dialogs.max() - examples.dialogs) / (examples.dialogs.max() + 1)
        terms = _terms(said, liked, word_idf, entity_idf)
        learnt = [dialogs[number] for number in np.unique(examples.dialogs)]
        followers, by_term = (liked.T @ targets).tocsr(), terms.T.tocsr()
        together, named_with = _liked_together(learnt, catalogue), _named_with(learnt, catalogue)
        return cls(ages, targets, followers, by_term, word_idf, entity_idf, together, named_with)

    @property
    def counts(self) -> np.ndarray:
        """How many cases each item is a target of."""
        return self.targets.sum(0)


def _liked_together(dialogs: Sequence[Dialog], catalogue: Catalogue) -> sparse.csr_array:
    """Counts the items that one dialog names, less those that its seeker is recorded as disliking."""
    enjoyed = [{item for turn in d.turns for item in d.targets(turn)} - d.disliked for d in dialogs]
    liked = Ragged.of([sorted(map(catalogue.index.__getitem__, items)) for items in enjoyed]).counts(
        len(catalogue)
    )
    return _shrunk_and_discounted((liked.T @ unit_rows(liked, 2)).tocsr(), liked.sum(0), liked.sum(0))


def _named_with(dialogs: Sequence[Dialog], catalogue: Catalogue) -> sparse.csr_array:
    """Speakers tell what a graph may lack: "It's a comedy with Bill Murray"."""
    items, others = [], []
    for dialog in dialogs:
        for turn in dialog.turns:
            if targets := dialog.targets(turn):
                items.append([catalogue.index[item] for item in targets])
                others.append(list({catalogue.entity_of(m) for m in turn.mentions if not m.item_id} - {None}))
    shares = unit_rows(Ragged.of(items).counts(len(catalogue)), 1)
    counts = Ragged.of(others).counts(len(catalogue.iris)).T @ shares
    return scale_columns(counts.tocsr(), 1 / (shares.sum(0) + 1))


def _shrunk_and_discounted(
    counts: sparse.csr_array, of_rows: np.ndarray, of_items: np.ndarray
) -> sparse.csr_array:
    """P(item | row), shrunk for rare rows and discounted for popular items."""
    return scale_columns(scale_rows(counts, 1 / (of_rows + 5)), (of_items + 2) ** -0.5)


@dataclass(frozen=True)
class Signals:
    catalogue: Catalogue
    memory: Memory
    item_sentences: np.ndarray
    content: Content | None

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
        if self.memory.liked_together is not None:
            liked_items = unit_rows(liked @ catalogue.entity_items, 1)
            yield "liked_together", np.log1p(300 * (liked_items @ self.memory.liked_together).toarray())
        if self.memory.named_with is not None:
            yield "named_with", (unit_rows(_liked(others), 1) @ self.memory.named_with).sqrt().toarray()
        edges = (others @ self._adjacent_items).toarray()
        yield "graph_edge", edges
        yield "graph_path", np.arcsinh((items @ catalogue.neighbours @ self._adjacent_items).toarray())
        yield "title", self._similar_titles(items @ catalogue.entity_items)
        yield "year", self._similar_years(liked @ catalogue.entity_items)
        if self.content:
            said = _turn_weights(contexts, WISH_DECAY) @ contexts.item_words.counts(
                len(self.content.word_weights)
            )
            yield "graph_match", np.sign(edges)
            yield "era", self._era
            yield "description", 3 * self.content.matches(said)
        if self.item_sentences.size:
            meaning = _turn_weights(contexts) @ contexts.sentences
            meaning /= np.linalg.norm(meaning, axis=1, keepdims=True).clip(min=1e-6)
            yield "meaning", 5 * meaning @ self.item_sentences.T

    @cached_property
    def _popularity(self) -> np.ndarray:
        return np.log(self.memory.counts + 0.5)[None]

    @cached_property
    def _trend(self) -> np.ndarray:
        """The log of an item's share of recent mentions over its share of all."""
        weights = 0.5 ** (self.memory.ages / TREND_HALF_LIFE)
        recent = self.memory.targets.T @ weights
        return np.log((recent + 0.3) / (self.memory.counts * weights.mean() + 0.3)).astype(np.float32)[None]

    @cached_property
    def _followers(self) -> sparse.csr_array:
        counts = self.memory.followers
        return _shrunk_and_discounted(counts, counts.sum(1), self.memory.counts)

    @cached_property
    def _era(self) -> np.ndarray:
        """The log of how often the items of the same year are named, on average."""
        counts, year = self.memory.counts, np.unique(self.catalogue.known_years, return_inverse=True)[1]
        mean = (np.bincount(year, counts) + 2 * counts.mean()) / (np.bincount(year) + 2)
        return np.log(mean[year]).astype(np.float32)[None]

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
        years, of_item = np.unique(self.catalogue.known_years, return_inverse=True)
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


def _turn_weights(contexts: Contexts, decay: float = TURN_DECAY) -> sparse.csr_array:
    history = contexts.history.values
    return contexts.history.matrix(history["turn"], decay ** history["age"], len(contexts.sentences))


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
