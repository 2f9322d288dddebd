"""Counted evidence for each item, which the default variant weighs beside its networks.

A network needs many examples of an item or an actor. A graph edge, a shared title word or one similar
dialog helps from the first.

    popularity, trend         The item is named often; it is named more in the latest training dialogs than before.
    followed                  It followed the conversation's entities in training dialogs.
    similar_cases             It came next in the training contexts with the most similar words and entities.
    liked_together            Training dialogs name it beside the items named here.
    liked_nearby              They name it beside items that they name beside those.
    named_with                Speakers named it in one turn with a genre or person of this conversation.
    graph_edge, graph_match   It has an edge to a named person or genre: by how few items have one, and plainly.
    graph_path                It shares neighbours with a named item.
    rare_path                 The same, times how much rarer it is than the usual target: its facts count for more.
    description               The conversation's words are in its title, description, facts or neighbours' names.
    era                       Items of its year are named often.
    title, year               Its title or year is close to a named item's.
    meaning                   The text encoder puts its description near the conversation.

`Scorer` adds two that depend on the networks:

    peers                     The networks favour the items whose facts and description are most like its own.
    unlearnt                  The networks do not score it, because the catalogue is large and it was never a target.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, pairwise

import numpy as np
from scipy import sparse

from train.recommender.catalogue import Catalogue
from train.recommender.content import Content
from train.recommender.data import DISLIKE_WEIGHT, MOST_TURNS, Contexts, Examples
from train.recommender.matrices import (
    CELLS_AT_ONCE,
    Ragged,
    chunks,
    feature_matrix,
    inverse_frequency,
    largest,
    scale_columns,
    scale_rows,
    unit_rows,
    with_values,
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
NEAREST_ITEMS = 50
TERMS_PER_CASE = 16
COMMON_WORD_IDF = 2.5
HUB = 10_000
"""A word or an entity that more items have speaks only for the learnt ones. The others hear it through their peers."""

type Values = np.ndarray | sparse.csr_array
"""[contexts, items]. A dense array may have one row for all contexts."""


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
    """The greatest entries of unit-length tf-idf columns, [words + entities, cases]."""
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
        ages = ((examples.dialogs.max() - examples.dialogs) / (examples.dialogs.max() + 1)).astype(np.float32)
        terms = largest(_terms(said, liked, word_idf, entity_idf), TERMS_PER_CASE)
        seen = [dialogs[number] for number in np.unique(examples.dialogs)]
        followers, by_term = (liked.T @ targets).tocsr(), terms.T.tocsr()
        together, named_with = _liked_together(seen, catalogue), _named_with(seen, catalogue)
        return cls(ages, targets, followers, by_term, word_idf, entity_idf, together, named_with)

    @property
    def counts(self) -> np.ndarray:
        """How many cases each item is a target of."""
        return self.targets.sum(0)


def _liked_together(dialogs: Sequence[Dialog], catalogue: Catalogue) -> sparse.csr_array:
    """Counts the items that one stretch of a dialog names, less those that its seeker is recorded as disliking."""
    enjoyed = (
        {item for turn in stretch for item in dialog.targets(turn)} - dialog.disliked
        for dialog in dialogs
        for stretch in batched(dialog.turns, MOST_TURNS, strict=False)
    )
    liked = Ragged.of(map(catalogue.index.__getitem__, items) for items in enjoyed).counts(len(catalogue))
    return _shrunk_and_discounted((liked.T @ unit_rows(liked, 2)).tocsr(), liked.sum(0), liked.sum(0))


def _named_with(dialogs: Sequence[Dialog], catalogue: Catalogue) -> sparse.csr_array:
    """Speakers tell what a graph may lack: "It's a comedy with Bill Murray"."""
    items, others = [], []
    for dialog in dialogs:
        for turn in dialog.turns:
            if targets := dialog.targets(turn):
                items.append([catalogue.index[item] for item in targets])
                others.append(catalogue.entities_of(m for m in turn.mentions if not m.item_id))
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
    learnt: np.ndarray
    """The items that the networks score."""

    def __call__(self, contexts: Contexts) -> Iterator[tuple[str, Values]]:
        """Each signal's name and its values."""
        catalogue, memory = self.catalogue, self.memory
        standing = _standing(contexts, catalogue)
        items, others = scale_columns(standing, self._is_item), scale_columns(standing, self._is_other)
        liked, named = _liked(standing), items @ catalogue.entity_items
        yield "popularity", self._popularity
        yield "trend", self._trend
        yield "followed", _log1p(300, unit_rows(liked, 1) @ self._followers)
        yield "similar_cases", self._similar_cases(contexts, liked)
        if memory.liked_together is not None:
            shares = unit_rows(_liked(named), 1)
            yield "liked_together", _log1p(300, shares @ memory.liked_together)
            yield "liked_nearby", _log1p(4000, shares @ self._steps @ self._steps)
        if memory.named_with is not None:
            named_with = unit_rows(_liked(others), 1) @ memory.named_with
            yield "named_with", with_values(named_with, np.sqrt(named_with.data))
        edges, paths = others @ self._adjacent_items, items @ catalogue.neighbours @ self._adjacent_items
        yield "graph_edge", edges
        yield "graph_path", (paths := with_values(paths, np.arcsinh(paths.data)))
        yield "title", self._similar_titles(named)
        yield "year", self._similar_years(_liked(named))
        if self.content:
            yield "graph_match", with_values(edges, np.sign(edges.data))
            yield "era", self._era
            yield "description", self._described(contexts, self.content.word_weights)
            yield "rare_path", scale_columns(paths, self._rarity)
        if self.item_sentences.size:
            meaning = _turn_weights(contexts) @ contexts.sentences
            meaning /= np.linalg.norm(meaning, axis=1, keepdims=True).clip(min=1e-6)
            yield "meaning", 5 * meaning @ self.item_sentences.T

    @cached_property
    def is_unlearnt(self) -> np.ndarray:
        return np.isin(np.arange(len(self.catalogue)), self.learnt, invert=True).astype(np.float32)

    @cached_property
    def _is_item(self) -> np.ndarray:
        return np.diff(self.catalogue.entity_items.indptr) > 0

    @cached_property
    def _is_other(self) -> np.ndarray:
        return ~self._is_item

    @cached_property
    def _popularity(self) -> np.ndarray:
        return np.log(self.memory.counts + 0.5)[None]

    @cached_property
    def _rarity(self) -> np.ndarray:
        return np.average(self._popularity[0], weights=self.memory.counts) - self._popularity[0]

    @cached_property
    def _steps(self) -> sparse.csr_array:
        """The chances of a step from each item to one that is liked with it."""
        assert self.memory.liked_together is not None
        return unit_rows(largest(self.memory.liked_together, NEAREST_ITEMS), 1)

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
    def _years(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct years, and each item's place among them."""
        return np.unique(self.catalogue.known_years, return_inverse=True)

    @cached_property
    def _era(self) -> np.ndarray:
        """The log of how often the items of the same year are named, on average."""
        counts, year = self.memory.counts, self._years[1]
        mean = (np.bincount(year, counts) + 2 * counts.mean()) / (np.bincount(year) + 2)
        return np.log(mean[year]).astype(np.float32)[None]

    @cached_property
    def _adjacent_items(self) -> sparse.csr_array:
        """[entities, items]. An edge from an entity with few items says more."""
        adjacent = self.catalogue.neighbours @ self.catalogue.entity_items
        return self._without_hubs(scale_rows(adjacent, (np.diff(adjacent.indptr) + 1) ** -0.5))

    @cached_property
    def _titles(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Unit-length tf-idf vectors, by item and by word."""
        words = feature_matrix(map(words_of, self.catalogue.names))[0]
        vectors = unit_rows(scale_columns(words, 1 + inverse_frequency(words)), 2)
        return vectors, self._without_hubs(vectors.T.tocsr())

    @cached_property
    def _items_by_word(self) -> sparse.csr_array:
        assert self.content
        return self._without_hubs(self.content.items_by_word)

    def _without_hubs(self, items: sparse.csr_array) -> sparse.csr_array:
        lengths = np.diff(items.indptr)
        if lengths.max(initial=0) <= HUB:
            return items
        return with_values(
            items, items.data * (1 - np.repeat(lengths > HUB, lengths) * self.is_unlearnt[items.indices])
        )

    def _described(self, contexts: Contexts, word_weights: np.ndarray) -> sparse.csr_array:
        """Grows with the root of the cosine between the context's words and the item's."""
        said = _turn_weights(contexts, WISH_DECAY) @ contexts.item_words.counts(len(word_weights))
        cosines = unit_rows(scale_columns(said, word_weights), 2) @ self._items_by_word
        return with_values(cosines, 3 * np.sqrt(cosines.data))

    def _similar_cases(self, contexts: Contexts, liked: sparse.csr_array) -> sparse.csr_array:
        """The votes of the training cases whose contexts have the most similar words and entities."""
        memory = self.memory
        terms = _terms(_said(contexts, len(memory.word_idf)), liked, memory.word_idf, memory.entity_idf)
        parts = chunks(len(contexts), max(1, CELLS_AT_ONCE // len(memory.ages)))
        return sparse.vstack([self._votes(terms[rows]) for rows in parts], "csr")

    def _votes(self, terms: sparse.csr_array) -> sparse.csr_array:
        votes = terms @ self.memory.cases_by_term
        for start, end in pairwise(votes.indptr):
            if len(row := votes.data[start:end]) > NEAREST_CASES:
                row *= row >= np.partition(row, -NEAREST_CASES)[-NEAREST_CASES]
        votes.eliminate_zeros()
        weights = votes.data**3 * 0.5 ** (self.memory.ages[votes.indices] / CASE_HALF_LIFE)
        return _log1p(1000, unit_rows(with_values(votes, weights), 1) @ self.memory.targets)

    def _similar_titles(self, named: sparse.csr_array) -> sparse.csr_array:
        """Finds sequels."""
        (by_item, by_word), (used, places) = self._titles, np.unique(named.indices, return_inverse=True)
        cosines = by_item[used] @ by_word
        weights = Ragged(places, named.indptr).matrix(places, named.data, len(used))
        return weights @ with_values(cosines, cosines.data**2)

    def _similar_years(self, named: sparse.csr_array) -> np.ndarray:
        """Closeness to the named items' years. The older an item, the less a year's difference matters."""
        years, of_item = self._years
        closeness = np.exp(-abs(years[:, None] - years) / (2 + 0.2 * (years.max() - years))) * (years > 0)
        by_year = Ragged(named.indices, named.indptr).matrix(of_item[named.indices], named.data, len(years))
        return (unit_rows(scale_columns(by_year, years > 0), 1) @ closeness.astype(np.float32)).take(
            of_item, 1
        )


def _log1p(factor: float, matrix: sparse.csr_array) -> sparse.csr_array:
    return with_values(matrix, np.log1p(factor * matrix.data))


def _standing(contexts: Contexts, catalogue: Catalogue) -> sparse.csr_array:
    """How much each context is about each entity; negative for a dislike. [contexts, entities]"""
    mentions = contexts.mentions.values
    weights = MENTION_DECAY ** mentions["rank"] * np.where(mentions["seeker"], 1, RECOMMENDER_MENTION_WEIGHT)
    weights *= np.where(mentions["disliked"], DISLIKE_WEIGHT, 1)
    return contexts.mentions.matrix(mentions["entity"], weights, len(catalogue.iris))


def _liked(standing: sparse.csr_array) -> sparse.csr_array:
    return with_values(standing, standing.data.clip(min=0))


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
