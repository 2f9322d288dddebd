"""KBRD's steps 2 to 4: entity vectors, a user vector pooled from them, and a score for each item."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import dropout

from train.recommender.catalogue import Catalogue
from train.recommender.data import AGES, DISLIKE_WEIGHT, Contexts, Examples, TrainingData
from train.recommender.matrices import shared_features, unit_rows
from train.recommender.reading import words_of
from train.recommender.rgcn import RGCN, Edges, row_offsets, weighted_sums
from train.recommender.settings import RecommenderSettings

PAPER_BASES = 8
WORD_DROPOUT = 0.4
MENTION_DROPOUT = 0.2


class DescribedEntities(nn.Module):
    """The R-GCN's vectors plus, for an item, what its title, its year and the text encoder say."""

    item_rows: Tensor
    columns: Tensor
    offsets: Tensor
    shares: Tensor
    sentences: Tensor

    def __init__(
        self, rgcn: RGCN, item_rows: Tensor, features: sparse.csr_array, sentences: np.ndarray, width: int
    ) -> None:
        super().__init__()
        self.rgcn = rgcn
        arrays = {"columns": features.indices, "offsets": features.indptr, "shares": features.data}
        for name, array in {**arrays, "item_rows": item_rows, "sentences": sentences}.items():
            self.register_buffer(name, torch.as_tensor(array), persistent=False)
        self.table = nn.Parameter(torch.zeros(features.shape[1], width))
        self.from_sentence = nn.Parameter(torch.zeros(sentences.shape[1], width))

    def forward(self) -> Tensor:
        described = weighted_sums(self.columns, self.offsets, self.shares, self.table)
        return self.rgcn().index_add(0, self.item_rows, described + self.sentences @ self.from_sentence)


class FixedVectors(nn.Module):
    """Stands in for the graph layers once they are trained."""

    vectors: Tensor

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors)

    def forward(self) -> Tensor:
        return self.vectors


class Attention(nn.Module):
    """α = softmax(w₂ tanh(W₁ h) + prior), for the entries `vectors[columns]`, within each of their `groups`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(width, width, bias=False), nn.Tanh(), nn.Linear(width, 1, bias=False)
        )

    def forward(
        self, vectors: Tensor, columns: Tensor, groups: Tensor, count: int, prior: Tensor | float
    ) -> Tensor:
        scores = self.score(vectors).float().squeeze(1).index_select(0, columns) + prior
        top = scores.new_zeros(count).scatter_reduce(0, groups, scores.detach(), "amax", include_self=False)
        weights = (scores - top[groups]).exp()
        return weights / weights.new_zeros(count).index_add(0, groups, weights).index_select(0, groups)


class UserModel(nn.Module):
    """The paper's user: attention over the set of entities named so far.

    `entity_rows` has each entity's row among the entity vectors, or -1 if it has none.
    """

    entity_rows: Tensor
    item_rows: Tensor
    mention_dropout = 0.0

    def __init__(self, entity_rows: Tensor, catalogue: Catalogue, settings: RecommenderSettings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("entity_rows", entity_rows)
        self.register_buffer("item_rows", entity_rows[catalogue.item_entities], persistent=False)
        self.attention = Attention(settings.width)
        self.item_bias = nn.Parameter(torch.zeros(len(catalogue)))

    def forward(self, entities: Tensor, contexts: Contexts) -> Tensor:
        return self.attend(entities, contexts)[0]

    def attend(self, entities: Tensor, contexts: Contexts) -> tuple[Tensor, Tensor]:
        """The pooled vector of each context, and the weight of each mention; 0 if it has no vector."""
        mentions = contexts.mentions.values
        entity_rows = self.entity_rows[self._tensor(mentions["entity"])]
        known = entity_rows >= 0
        if self.training and self.mention_dropout:
            known &= torch.rand(len(known), device=known.device) >= self.mention_dropout
        rows = self._tensor(contexts.mentions.rows)[known]
        used, columns = entity_rows[known].unique(return_inverse=True)
        vectors = entities.index_select(0, used)
        prior, signs = self._standing(mentions[known.cpu().numpy()])
        weights = self.attention(vectors, columns, rows, len(contexts), prior) * signs
        pooled = weighted_sums(columns, row_offsets(rows, len(contexts)), weights, vectors)
        return pooled, weights.new_zeros(len(known)).masked_scatter(known, weights)

    def _standing(self, mentions: np.ndarray) -> tuple[Tensor | float, Tensor | float]:
        """Each mention's attention prior and sign. The paper has neither."""
        return 0.0, 1.0

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.int64)).to(self.item_bias.device)


class RichUserModel(UserModel):
    """Also knows who named an entity, when, and whether they liked it, and reads the words of each turn."""

    mention_dropout = MENTION_DROPOUT

    def __init__(
        self,
        entity_rows: Tensor,
        catalogue: Catalogue,
        settings: RecommenderSettings,
        words: int,
        sentence_width: int,
    ) -> None:
        super().__init__(entity_rows, catalogue, settings)
        fading = -0.25 * torch.arange(AGES)
        self.mention_prior = nn.Parameter(fading.repeat(2, 2, 1))  # [seeker, item, age]
        self.rank_prior = nn.Parameter(fading.clone())
        self.turn_prior = nn.Parameter(fading.repeat(2, 1))  # [seeker, age]
        self.words = nn.Parameter(0.05 * torch.randn(words, settings.width))
        self.from_sentence = nn.Parameter(torch.zeros(sentence_width, settings.width))
        self.turn_attention = Attention(settings.width)

    def forward(self, entities: Tensor, contexts: Contexts) -> Tensor:
        history, turns = contexts.history.values, self._turn_vectors(contexts)
        columns, seeker = self._tensor(history["turn"]), self._tensor(history["seeker"])
        prior = self.turn_prior[seeker, self._tensor(history["age"].clip(max=AGES - 1))]
        # Each speaker's turns have an attention of their own, and the seeker's count double.
        speakers = 2 * self._tensor(contexts.history.rows) + seeker
        weights = self.turn_attention(turns, columns, speakers, 2 * len(contexts), prior) * (1 + seeker) / 2
        said = weighted_sums(columns, self._tensor(contexts.history.offsets), weights, turns)
        return dropout(super().forward(entities, contexts) + said, self.settings.dropout, self.training)

    def _turn_vectors(self, contexts: Contexts) -> Tensor:
        """The sum of a turn's word vectors over the root of their number, plus the text encoder's vector."""
        ids, offsets = map(self._tensor, contexts.words)
        shares = offsets.diff().float().rsqrt()[self._tensor(contexts.words.rows)]
        words = weighted_sums(ids, offsets, dropout(shares, WORD_DROPOUT, self.training), self.words)
        return words + torch.from_numpy(contexts.sentences).to(words.device) @ self.from_sentence

    def _standing(self, mentions: np.ndarray) -> tuple[Tensor, Tensor]:
        seeker, item, disliked = (self._tensor(mentions[name]) for name in ("seeker", "item", "disliked"))
        age, rank = (self._tensor(mentions[name].clip(max=AGES - 1)) for name in ("age", "rank"))
        prior = self.mention_prior[seeker, item, age] + self.rank_prior[rank]
        return prior, torch.where(disliked > 0, DISLIKE_WEIGHT, 1.0)


def user_model(
    entity_rows: Tensor, catalogue: Catalogue, settings: RecommenderSettings, words: int, sentence_width: int
) -> UserModel:
    if settings.variant == "paper":
        return UserModel(entity_rows, catalogue, settings)
    return RichUserModel(entity_rows, catalogue, settings, words, sentence_width)


class Network(nn.Module):
    """`encoder()` gives the entity vectors H, and `forward` the logits t Hᵀ + b, [contexts, items]."""

    def __init__(self, encoder: nn.Module, user: UserModel) -> None:
        super().__init__()
        self.encoder, self.user = encoder, user

    def forward(self, contexts: Contexts) -> Tensor:
        entities = self.encoder()
        items = entities.index_select(0, self.user.item_rows)
        return torch.addmm(self.user.item_bias, self.user(entities, contexts), items.T)


def build_network(data: TrainingData, train: Examples, settings: RecommenderSettings) -> Network:
    """A new network with vectors for the items and for the entities that `train` names."""
    catalogue, paper = data.catalogue, settings.variant == "paper"
    targets = torch.from_numpy(np.union1d(catalogue.item_entities, train.contexts.mentions.values["entity"]))
    entity_rows = torch.full((len(catalogue.iris),), -1).index_copy(0, targets, torch.arange(len(targets)))
    user = user_model(
        entity_rows, catalogue, settings, len(data.reader.vocabulary), data.item_sentences.shape[1]
    )
    heads, relations, tails = torch.from_numpy(catalogue.edges)
    edges = Edges(tails, relations, heads)
    if not paper and settings.layers == 1:
        edges = _from_shared_neighbours(edges.into(targets))
    bases = settings.bases or (PAPER_BASES if paper else 1)
    rgcn = RGCN(edges, targets, max(len(catalogue.relations), 1), settings.width, bases, settings.layers)
    if paper:
        return Network(rgcn, user)
    # Started near zero, as in the paper, the neighbours' share is learnt only after the items' own vectors overfit.
    torch.nn.init.constant_(rgcn.get_parameter("layers.0.coefficients"), 1 / bases)
    encoder = DescribedEntities(
        rgcn, user.item_rows, _item_features(catalogue), data.item_sentences, settings.width
    )
    return Network(encoder, user)


def _from_shared_neighbours(edges: Edges) -> Edges:
    """A neighbour of a single entity says nothing that the entity's own vector cannot."""
    sources = torch.stack([edges.source, edges.target], 1).numpy()
    sources, counts = np.unique(np.unique(sources, axis=0)[:, 0], return_counts=True)
    return edges.where(torch.isin(edges.source, torch.from_numpy(sources[counts > 1])))


def _item_features(catalogue: Catalogue) -> sparse.csr_array:
    """Each item's title words and period, where another item has the same."""
    described = [
        {*words_of(name), *([f"decade {year // 10}", f"year {year}"] if year else ["no year"])}
        for name, year in zip(catalogue.names, catalogue.known_years.tolist(), strict=True)
    ]
    return unit_rows(shared_features(described, at_least=2), 2)
