"""What the graph, the facts and the descriptions say about each item. It needs no dialog about the item."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from scipy import sparse

from dialoom.core.errors import InputError
from kg.adjacency.graph import load_facets
from train.devices import pick_device, reduced_precision
from train.loop import OnProgress, silently
from train.loop_settings import LoopSettings
from train.recommender.catalogue import Catalogue
from train.recommender.matrices import Ragged, inverse_frequency, scale_columns, shared_features, unit_rows
from train.recommender.reading import terms_of

PEERS = 20
MOST_CANDIDATES = 8_000
"""Peers are chosen among this many of the best-known items, which keeps the search linear."""
ITEMS_AT_ONCE = 1_000
MOST_WORDS = 100_000
MAX_TOKENS = 96
TEXTS_AT_ONCE = 128
DESCRIBING_NEIGHBOURS = 10


@dataclass(frozen=True)
class ItemTexts:
    """For each item: the names of its facets and graph neighbours, and the terms of its title and description."""

    names: list[set[str]]
    terms: list[set[str]]

    @classmethod
    def load(cls, folder: Path, catalogue: Catalogue, graph: bool = True) -> ItemTexts:
        """Without `graph`, items have only their titles."""
        names = [
            {catalogue.labels[e].lower() for e in catalogue.around(item)} for item in catalogue.item_entities
        ]
        terms = [terms_of(title) for title in catalogue.names]
        if graph:
            facets, details = load_facets(folder)
            for item, value in zip(facets["item_id"].to_pylist(), facets["value"].to_pylist(), strict=True):
                names[catalogue.index[item]].add(value.lower())
            for row in details.to_pylist():
                terms[catalogue.index[row["item_id"]]] |= terms_of(row["description"] or "")
        return cls(names, terms)

    @cached_property
    def all_terms(self) -> list[set[str]]:
        of_name = {name: terms_of(name) for name in set().union(*self.names)}
        return [
            terms.union(*map(of_name.__getitem__, names))
            for names, terms in zip(self.names, self.terms, strict=True)
        ]


@dataclass(frozen=True)
class Content:
    """Is saved with a list of the items' words, which numbers the rows of `items_by_word`."""

    items_by_word: sparse.csr_array
    """Unit-length tf-idf columns, [words, items]."""
    word_weights: np.ndarray
    """How telling each word is in a conversation."""
    peers: sparse.csr_array
    """Each item's most similar other items, with weights that add up to 1, [items, trained items]."""

    @classmethod
    def of(
        cls, texts: ItemTexts, words: Sequence[str], dialog_idf: dict[str, float], popularity: np.ndarray
    ) -> Content:
        """`dialog_idf` is low for the words that people use all the time. `popularity` is of the trained items."""
        ids = {word: number for number, word in enumerate(words)}
        has_word = Ragged.of([sorted(ids[t] for t in terms if t in ids) for terms in texts.all_terms]).counts(
            len(ids)
        )
        idf = 1 + inverse_frequency(has_word)
        rarest = max(dialog_idf.values(), default=0) or 1
        weights = idf * np.array([dialog_idf.get(word, rarest) for word in words], np.float32)
        return cls(unit_rows(scale_columns(has_word, idf), 2).T.tocsr(), weights, _peers(texts, popularity))

    def matches(self, said: sparse.csr_array) -> np.ndarray:
        """The root of the cosine between each context's words and each item's, [contexts, items]."""
        query = unit_rows(scale_columns(said, self.word_weights), 2)
        return (query @ self.items_by_word).sqrt().toarray()

    def among_peers(self, values: np.ndarray) -> np.ndarray:
        """For each item, the mean of its peers' values. [contexts, trained items] -> [contexts, items]"""
        return (self.peers @ values.T).T


def choose_item_words(texts: ItemTexts) -> list[str]:
    counts = Counter(term for terms in texts.all_terms for term in terms)
    return sorted(sorted(counts, key=lambda term: (-counts[term], term))[:MOST_WORDS])


def _peers(texts: ItemTexts, popularity: np.ndarray) -> sparse.csr_array:
    described = [
        terms | {f"={name}" for name in names} for names, terms in zip(texts.names, texts.terms, strict=True)
    ]
    features = shared_features(described, at_least=2)
    features = unit_rows(scale_columns(features, inverse_frequency(features)), 2)
    candidates = np.argsort(-popularity, kind="stable")[:MOST_CANDIDATES]
    of_candidates, count = features[candidates].T.tocsr(), min(PEERS, len(candidates))
    columns, weights = [], []
    for rows in np.split(np.arange(len(described)), range(ITEMS_AT_ONCE, len(described), ITEMS_AT_ONCE)):
        similarity = (features[rows] @ of_candidates).toarray()
        # An item that resembles nothing gets peers from all over the catalogue.
        similarity += 1e-4 * (np.arange(len(candidates)) * 0.618 % 1)
        similarity[rows[:, None] == candidates] = 0
        nearest = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
        columns.append(candidates[nearest])
        weights.append(np.take_along_axis(similarity, nearest, 1) ** 2)
    entries = np.vstack(weights).ravel(), np.vstack(columns).ravel(), np.arange(len(described) + 1) * count
    return unit_rows(sparse.csr_array(entries, shape=(len(described), len(popularity))), 1).sorted_indices()


class TextEncoder:
    """Mean-pooled, unit-length vectors from any Hugging Face encoder, given by hub name or folder."""

    def __init__(self, source: str | Path, settings: LoopSettings) -> None:
        try:
            from transformers import AutoModel, AutoTokenizer
            from transformers.utils import logging
        except ImportError:
            raise InputError(
                "text_encoder needs the transformers package. Run: pip install transformers"
            ) from None
        logging.disable_progress_bar()
        try:
            self.model = AutoModel.from_pretrained(source, use_safetensors=True, dtype=torch.float32).eval()
            self.tokenizer = AutoTokenizer.from_pretrained(source)
        except (OSError, ValueError) as error:
            raise InputError(
                f"text_encoder: cannot load '{source}': {str(error).splitlines()[0]} "
                "Give a model's hub name, or a folder with its safetensors weights and tokenizer."
            ) from None
        self.model.to(pick_device(settings.device), reduced_precision(settings, cpu_bfloat16=True))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @torch.no_grad()
    def encode(self, texts: Sequence[str], on_progress: OnProgress = silently) -> np.ndarray:
        vectors = np.zeros((len(texts), self.model.config.hidden_size), np.float32)
        if not texts:
            return vectors
        tokens = self.tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS)["input_ids"]
        lengths = np.array([len(row) for row in tokens])
        # Texts of one length go together, so nothing is padded.
        done = 0
        for length in np.unique(lengths):
            same = np.flatnonzero(lengths == length)
            for rows in np.split(same, range(TEXTS_AT_ONCE, len(same), TEXTS_AT_ONCE)):
                ids = torch.tensor([tokens[row] for row in rows], device=self.model.device)
                pooled = self.model(ids).last_hidden_state.float().mean(1)
                vectors[rows] = torch.nn.functional.normalize(pooled).cpu().numpy()
                done += len(rows)
                on_progress(done, len(texts))
        return vectors


def encoder_texts(catalogue: Catalogue) -> list[str]:
    """Each item's title, and the labels of its best-connected neighbours."""
    degrees = np.diff(catalogue.neighbours.indptr)
    texts = []
    for title, entity in zip(catalogue.titles, catalogue.item_entities, strict=True):
        around = catalogue.around(entity)
        best = around[np.argsort(-degrees[around], kind="stable")[:DESCRIBING_NEIGHBOURS]]
        texts.append(", ".join([title, *(catalogue.labels[neighbour] for neighbour in best)]))
    return texts
