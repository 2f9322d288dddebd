"""What the graph, the facts and the descriptions say about each item. It needs no dialog about the item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse

from dialoom.core.errors import InputError
from kg.adjacency.graph import FACET_FILES, load_facets
from train.devices import pick_device, reduced_precision
from train.loop import OnProgress, silently
from train.loop_settings import LoopSettings
from train.recommender.catalogue import Catalogue, places_in
from train.recommender.matrices import (
    CELLS_AT_ONCE,
    Ragged,
    chunks,
    column_counts,
    feature_matrix,
    inverse_frequency,
    largest,
    scale_columns,
    shared_columns,
    unit_rows,
    with_values,
)
from train.recommender.reading import terms_of

FEWEST_PEERS, MOST_PEERS = 4, 20
PEERS_IN_ALL = 4_000_000
"""A request visits them all, so the items of a very large catalogue get fewer each."""
MOST_CANDIDATES = 8_000
"""Peers are chosen among this many of the best-known items, which keeps the search linear."""
PAIRS_PER_FEATURE = 20_000_000
"""In a large catalogue, a common feature leads only to the best-known of the candidates that have it."""
MOST_WORDS = 100_000
MAX_TOKENS = 96
TEXTS_AT_ONCE = 128
DESCRIBING_NEIGHBOURS = 10


@dataclass(frozen=True)
class ItemTexts:
    """Each matrix has 1 where its row has the term or the name."""

    terms: list[str]
    item_terms: sparse.csr_array
    """Those of the item's title and description."""
    item_names: sparse.csr_array
    """Those of the item's facets and graph neighbours."""
    name_terms: sparse.csr_array

    @classmethod
    def load(cls, folder: Path, catalogue: Catalogue, graph: bool = True) -> ItemTexts:
        """Without `graph`, items have only their titles."""
        facets, details = load_facets(folder) if graph else map(pa.Schema.empty_table, FACET_FILES.values())
        ids, around = pa.array(catalogue.ids, pa.string()), catalogue.neighbours[catalogue.item_entities]
        neighbours, values = np.flatnonzero(column_counts(around)), facets["value"].unique()
        spellings = chain(map(catalogue.labels.__getitem__, neighbours.tolist()), values.to_pylist())
        named, names = feature_matrix([name.lower()] for name in spellings)
        entries = places_in(facets["item_id"], ids), places_in(facets["value"], values)
        stated = sparse.csr_array((np.ones(len(facets), np.float32), entries), (len(ids), len(values)))
        item_names = (sparse.hstack([around[:, neighbours], stated], "csr") @ named).sign()

        descriptions = details["description"].take(pc.index_in(ids, details["item_id"])).fill_null("")
        texts = map("\n".join, zip(catalogue.names, descriptions.to_pylist(), strict=True))
        has_term, terms = feature_matrix(map(terms_of, chain(texts, names)))
        return cls(terms, has_term[: len(ids)], item_names, has_term[len(ids) :])

    @cached_property
    def searched(self) -> tuple[sparse.csr_array, list[str]]:
        """The commonest terms that items have in any way: which item has which, and the terms."""
        has_term = self.item_terms + self.item_names @ self.name_terms
        counts = column_counts(has_term)
        chosen = np.sort(np.argsort(-counts, kind="stable")[:MOST_WORDS])
        return with_values(has_term, np.ones(has_term.nnz))[:, chosen], [
            self.terms[at] for at in chosen.tolist()
        ]


@dataclass(frozen=True)
class Content:
    """Is saved with a list of the items' words, which numbers the rows of `items_by_word`."""

    items_by_word: sparse.csr_array
    """Unit-length tf-idf columns, [words, items]."""
    word_weights: np.ndarray
    """How telling each word is in a conversation."""
    peers: sparse.csr_array
    """Each item's most similar learnt items, with weights that add up to 1, [items, items]."""

    @classmethod
    def of(
        cls, texts: ItemTexts, dialog_idf: dict[str, float], learnt: np.ndarray, popularity: np.ndarray
    ) -> Content:
        """`dialog_idf` is low for the words that people use all the time. `popularity` is that of `learnt`."""
        has_word, words = texts.searched
        idf = 1 + inverse_frequency(has_word)
        rarest = max(dialog_idf.values(), default=0) or 1
        weights = idf * np.array([dialog_idf.get(word, rarest) for word in words], np.float32)
        peers = _peers(texts, learnt[np.argsort(-popularity, kind="stable")[:MOST_CANDIDATES]])
        return cls(unit_rows(scale_columns(has_word, idf), 2).T.tocsr(), weights, peers)


def _peers(texts: ItemTexts, candidates: np.ndarray) -> sparse.csr_array:
    """`candidates` has the best-known first."""
    features = shared_columns(sparse.hstack([texts.item_terms, texts.item_names], "csr"))
    features, items = unit_rows(scale_columns(features, inverse_frequency(features)), 2), features.shape[0]
    count = min(max(PEERS_IN_ALL // items, FEWEST_PEERS), MOST_PEERS)
    # A faint feature that all items have gives one that resembles nothing peers from all over the catalogue.
    spread = np.zeros((1, len(candidates)), np.float32)
    spread[0, np.linspace(0, len(candidates) - 1, count + 1).astype(int)] = 1e-4
    having = sparse.vstack([features[candidates].T.tocsr(), sparse.csr_array(spread)], "csr")
    features = sparse.hstack([features, sparse.csr_array(np.ones((items, 1), np.float32))], "csr")
    ranks = np.arange(having.nnz) - np.repeat(having.indptr[:-1], np.diff(having.indptr))
    having = with_values(having, having.data * (ranks <= max(count, PAIRS_PER_FEATURE // items)))

    found, most_alike = [], min(len(candidates), int((features.sign() @ np.diff(having.indptr)).max()))
    for rows in chunks(items, CELLS_AT_ONCE // most_alike):
        similarity = features[rows] @ having
        is_other = candidates[similarity.indices] != np.repeat(rows, np.diff(similarity.indptr))
        found.append(largest(with_values(similarity, similarity.data * is_other), count))
    peers = sparse.vstack(found, "csr")
    return unit_rows(
        Ragged(peers.indices, peers.indptr).matrix(candidates[peers.indices], peers.data**2, items), 1
    )


class TextEncoder:
    """Mean-pooled, unit-length vectors from any Hugging Face encoder, given by hub name or folder.

    It stays frozen, reads `MAX_TOKENS` of a text, and is copied into the model's folder.
    """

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
            for rows in map(same.take, chunks(len(same), TEXTS_AT_ONCE)):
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
