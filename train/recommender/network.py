"""KBRD's steps 2 to 4: entity vectors, a user vector pooled from them, and a score for each item."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import dropout

from train.recommender.catalogue import Catalogue
from train.recommender.data import AGES, DISLIKE_WEIGHT, Contexts, Examples, TrainingData
from train.recommender.matrices import Ragged, feature_matrix, one_hot, shared_columns, unit_rows
from train.recommender.reading import words_of
from train.recommender.rgcn import RGCN, Edges, indices, weighted_sums
from train.recommender.settings import RecommenderSettings

PAPER_BASES = 8
WORD_DROPOUT = 0.4
MENTION_DROPOUT = 0.2
SMALL_CATALOGUE = 10_000
MOST_LEARNT = 50_000


class DescribedEntities(nn.Module):
    """The R-GCN's vectors plus, for an item, what its title, its year and the text encoder say."""

    def __init__(self, rgcn: RGCN, features: sparse.csr_array, sentences: np.ndarray, width: int) -> None:
        super().__init__()
        self.rgcn, self.features, self.sentences = rgcn, features, sentences
        self.table = nn.Parameter(torch.zeros(features.shape[1], width))
        self.from_sentence = nn.Parameter(torch.zeros(sentences.shape[1], width))

    def forward(self, rows: np.ndarray) -> Tensor:
        features, sentences = self.features[rows], torch.from_numpy(self.sentences[rows])
        columns = Ragged(features.indices, features.indptr)
        described = weighted_sums(columns, torch.from_numpy(features.data), self.table)
        return self.rgcn(rows) + described + sentences.to(described.device) @ self.from_sentence


class FixedVectors(nn.Module):
    """Stands in for the graph layers once they are trained."""

    vectors: Tensor

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors)

    def forward(self, rows: np.ndarray) -> Tensor:
        return self.vectors.index_select(0, indices(rows, self.vectors))


class Attention(nn.Module):
    """α = softmax(w₂ tanh(W₁ h) + prior), for the entries `vectors[columns]`, within each of their `groups`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(width, width, bias=False), nn.Tanh(), nn.Linear(width, 1, bias=False)
        )

    def forward(
        self, vectors: Tensor, columns: np.ndarray, groups: np.ndarray, prior: Tensor | float
    ) -> Tensor:
        scores = self.score(vectors).float().squeeze(1).index_select(0, indices(columns, vectors)) + prior
        group, zeros = indices(groups, vectors), scores.new_zeros(groups.max(initial=0) + 1)
        top = zeros.scatter_reduce(0, group, scores.detach(), "amax", include_self=False)
        weights = (scores - top[group]).exp()
        return weights / zeros.index_add(0, group, weights).index_select(0, group)


class Mentioned(NamedTuple):
    """Which mentions of some contexts count, their distinct `rows` of entity vectors, and each one's place in those."""

    known: np.ndarray
    rows: np.ndarray
    places: Ragged


class UserModel(nn.Module):
    """The paper's user: attention over the set of entities named so far.

    `entity_rows` has each entity's row among the entity vectors, or -1 if it has none.
    `learnt` has the catalogue's columns of the items that the network scores.
    """

    mention_dropout = 0.0

    def __init__(self, entity_rows: np.ndarray, learnt: np.ndarray, settings: RecommenderSettings) -> None:
        super().__init__()
        self.entity_rows, self.learnt, self.settings = entity_rows, learnt, settings
        self.attention = Attention(settings.vector_width)
        self.item_bias = nn.Parameter(torch.zeros(len(learnt)))

    def mentioned(self, contexts: Contexts) -> Mentioned:
        entity_rows = self.entity_rows[contexts.mentions.values["entity"]]
        known = entity_rows >= 0
        if self.training and self.mention_dropout:
            known &= torch.rand(len(known)).numpy() >= self.mention_dropout
        rows, places = np.unique(entity_rows[known], return_inverse=True)
        return Mentioned(known, rows, Ragged.grouped(places, contexts.mentions.rows[known], len(contexts)))

    def forward(self, vectors: Tensor, mentioned: Mentioned, contexts: Contexts) -> Tensor:
        """`vectors` are those of `mentioned.rows`."""
        return weighted_sums(mentioned.places, self.attend(vectors, mentioned, contexts), vectors)

    def attend(self, vectors: Tensor, mentioned: Mentioned, contexts: Contexts) -> Tensor:
        """The weight of each mention that counts."""
        prior, signs = self._standing(contexts.mentions.values[mentioned.known])
        return self.attention(vectors, mentioned.places.values, mentioned.places.rows, prior) * signs

    def _standing(self, mentions: np.ndarray) -> tuple[Tensor | float, Tensor | float]:
        """Each mention's attention prior and sign. The paper has neither."""
        return 0.0, 1.0


class RichUserModel(UserModel):
    """Also knows who named an entity, when, and whether they liked it, and reads the words of each turn."""

    mention_dropout = MENTION_DROPOUT

    def __init__(
        self,
        entity_rows: np.ndarray,
        learnt: np.ndarray,
        settings: RecommenderSettings,
        words: int,
        sentence_width: int,
    ) -> None:
        super().__init__(entity_rows, learnt, settings)
        fading = -0.25 * torch.arange(AGES)
        self.mention_prior = nn.Parameter(fading.repeat(2, 2, 1))  # [seeker, item, age]
        self.rank_prior = nn.Parameter(fading.clone())
        self.turn_prior = nn.Parameter(fading.repeat(2, 1))  # [seeker, age]
        self.words = nn.Parameter(0.05 * torch.randn(words, settings.vector_width))
        self.from_sentence = nn.Parameter(torch.zeros(sentence_width, settings.vector_width))
        self.turn_attention = Attention(settings.vector_width)

    def forward(self, vectors: Tensor, mentioned: Mentioned, contexts: Contexts) -> Tensor:
        (history, offsets), turns = contexts.history, self._turn_vectors(contexts)
        seeker = history["seeker"]
        prior = _pick(self.turn_prior, seeker, history["age"])
        # Each speaker's turns have an attention of their own, and the seeker's count double.
        weights = self.turn_attention(turns, history["turn"], 2 * contexts.history.rows + seeker, prior)
        said = weighted_sums(
            Ragged(history["turn"], offsets), weights * indices(1 + seeker, turns) / 2, turns
        )
        pooled = super().forward(vectors, mentioned, contexts)
        return dropout(pooled + said, self.settings.dropout, self.training)

    def _turn_vectors(self, contexts: Contexts) -> Tensor:
        """The sum of a turn's word vectors over the root of their number, plus the text encoder's vector."""
        words, rows = contexts.words, contexts.words.rows
        shares = np.diff(words.offsets)[rows] ** -0.5
        if self.training:  # a dropped word is left out, where a weight of zero would cost as much as any
            kept = torch.rand(len(rows)).numpy() >= WORD_DROPOUT
            words = Ragged.grouped(words.values[kept], rows[kept], len(contexts.sentences))
            shares = shares[kept] / (1 - WORD_DROPOUT)
        summed = weighted_sums(words, torch.from_numpy(shares.astype(np.float32)), self.words)
        return summed + torch.from_numpy(contexts.sentences).to(summed.device) @ self.from_sentence

    def _standing(self, mentions: np.ndarray) -> tuple[Tensor, Tensor]:
        prior = _pick(self.mention_prior, mentions["seeker"], mentions["item"], mentions["age"])
        signs = torch.where(indices(mentions["disliked"], prior) > 0, DISLIKE_WEIGHT, 1.0)
        return prior + _pick(self.rank_prior, mentions["rank"]), signs


def _pick(table: Tensor, *places: np.ndarray) -> Tensor:
    """table[places], where a place beyond the table means its last."""
    flat = np.ravel_multi_index([place.astype(np.int64) for place in places], table.shape, mode="clip")
    return table.flatten().index_select(0, indices(flat, table))


def user_model(
    entity_rows: np.ndarray,
    learnt: np.ndarray,
    settings: RecommenderSettings,
    words: int,
    sentence_width: int,
) -> UserModel:
    if settings.variant == "paper":
        return UserModel(entity_rows, learnt, settings)
    return RichUserModel(entity_rows, learnt, settings, words, sentence_width)


class Network(nn.Module):
    """`encoder(rows)` gives those of the entity vectors H, and `user` pools them into t."""

    def __init__(self, encoder: nn.Module, user: UserModel, catalogue: Catalogue) -> None:
        super().__init__()
        self.encoder, self.user = encoder, user
        self.item_rows = user.entity_rows[catalogue.item_entities[user.learnt]]

    def forward(self, contexts: Contexts, items: np.ndarray, offsets: np.ndarray) -> Tensor:
        """t Hᵀ + b + offsets for `user.learnt[items]`, [contexts, items]. No other item's vector is computed."""
        mentioned = self.user.mentioned(contexts)
        rows, places = np.unique(np.concatenate([self.item_rows[items], mentioned.rows]), return_inverse=True)
        vectors = self.encoder(rows)
        of_items, named = vectors.index_select(0, indices(places, vectors)).split(
            [len(items), len(mentioned.rows)]
        )
        bias = self.user.item_bias.index_select(0, indices(items, vectors)) + torch.from_numpy(offsets).to(
            vectors.device
        )
        return torch.addmm(bias, self.user(named, mentioned, contexts), of_items.T)

    def user_vectors(self, contexts: Contexts) -> Tensor:
        mentioned = self.user.mentioned(contexts)
        return self.user(self.encoder(mentioned.rows), mentioned, contexts)

    def attention(self, contexts: Contexts) -> np.ndarray:
        """The weight of each mention; 0 if it has no vector."""
        mentioned = self.user.mentioned(contexts)
        weights = np.zeros(len(mentioned.known))
        weights[mentioned.known] = self.user.attend(
            self.encoder(mentioned.rows), mentioned, contexts
        ).tolist()
        return weights


def learnt_items(train: Examples, catalogue: Catalogue, settings: RecommenderSettings) -> np.ndarray:
    """All of a small catalogue. Of a large one, the items that are a target, or the most frequent of them."""
    if len(catalogue) <= SMALL_CATALOGUE or settings.variant == "paper":
        return np.arange(len(catalogue))
    items, counts = np.unique(train.targets.values, return_counts=True)
    return np.sort(items[np.argsort(-counts, kind="stable")[:MOST_LEARNT]])


def build_network(data: TrainingData, train: Examples, settings: RecommenderSettings) -> Network:
    """A new network with vectors for the items that it scores and for the entities that `train` names."""
    catalogue, paper = data.catalogue, settings.variant == "paper"
    learnt = learnt_items(train, catalogue, settings)
    targets = np.union1d(catalogue.item_entities[learnt], train.contexts.mentions.values["entity"])
    entity_rows = np.full(len(catalogue.iris), -1, np.int32)
    entity_rows[targets] = np.arange(len(targets))
    user = user_model(
        entity_rows, learnt, settings, len(data.reader.vocabulary), data.item_sentences.shape[1]
    )
    heads, relations, tails = catalogue.edges
    edges = Edges(tails, relations, heads)
    if not paper and settings.layers == 1:
        edges = _from_shared_neighbours(edges.into(targets))
    bases = settings.bases or (PAPER_BASES if paper else 1)
    rgcn = RGCN(
        edges, targets, max(len(catalogue.relations), 1), settings.vector_width, bases, settings.layers
    )
    if paper:
        return Network(rgcn, user, catalogue)
    # Started near zero, as in the paper, the neighbours' share is learnt only after the items' own vectors overfit.
    torch.nn.init.constant_(rgcn.get_parameter("layers.0.coefficients"), 1 / bases)
    items = np.flatnonzero(entity_rows[catalogue.item_entities] >= 0)
    to_rows = one_hot(entity_rows[catalogue.item_entities[items]], len(targets)).T.tocsr()
    features, sentences = to_rows @ _item_features(catalogue, items), to_rows @ data.item_sentences[items]
    return Network(DescribedEntities(rgcn, features, sentences, settings.vector_width), user, catalogue)


def _from_shared_neighbours(edges: Edges) -> Edges:
    """A neighbour of a single entity says nothing that the entity's own vector cannot."""
    some_target = np.zeros(edges.source.max(initial=0) + 1, np.int64)
    some_target[edges.source] = edges.target
    return edges.where(np.isin(edges.source, edges.source[edges.target != some_target[edges.source]]))


def _item_features(catalogue: Catalogue, items: np.ndarray) -> sparse.csr_array:
    """Each item's title words and period, where another item has the same."""
    described = (
        [
            *words_of(catalogue.names[item]),
            *([f"decade {year // 10}", f"year {year}"] if year else ["no year"]),
        ]
        for item, year in zip(items.tolist(), catalogue.known_years[items].tolist(), strict=True)
    )
    return unit_rows(shared_columns(feature_matrix(described)[0]), 2)
