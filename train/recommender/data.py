"""Prepares a release's dialogs and graph for training, and builds networks that fit them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from train.progress import OnProgress, silently
from train.recommender.cases import find_cases
from train.recommender.catalogue import Catalogue
from train.recommender.contexts import AGES, ContextReader, Examples, choose_vocabulary
from train.recommender.matrices import Ragged, shared_features, unit_rows
from train.recommender.network import DescribedEntities, Network, user_model
from train.recommender.reading import words_of
from train.recommender.rgcn import RGCN, Edges
from train.recommender.settings import RecommenderSettings
from train.recommender.text_encoder import TextEncoder, item_texts
from train.turns import Dialog

PAPER_BASES = 8


@dataclass(frozen=True)
class TrainingData:
    catalogue: Catalogue
    reader: ContextReader
    examples: Examples
    item_sentences: np.ndarray
    repeat_log_odds: list[float]
    only_repeats: int
    """Cases left out because they name no new item."""


def prepare(
    dialogs: Sequence[Dialog],
    catalogue: Catalogue,
    settings: RecommenderSettings,
    on_progress: OnProgress = silently,
) -> TrainingData:
    """The paper learns every item of the recommender's turns. The default learns new items from both speakers."""
    paper = settings.variant == "paper"
    vocabulary = (
        [] if paper else choose_vocabulary((d for d in dialogs if d.split == "train"), settings.vocabulary)
    )
    encoder = TextEncoder(settings.text_encoder, settings) if settings.text_encoder else None
    reader = ContextReader(catalogue, vocabulary, encoder, settings.other_entities)
    cases = [case for case in find_cases(dialogs) if case.by_recommender or not paper]
    examples = Examples(
        reader.read((case.context for case in cases), on_progress=on_progress),
        Ragged.of([[catalogue.index[item] for item in case.items] for case in cases]),
        np.array([case.dialog for case in cases], np.int64),
        np.array([case.by_recommender for case in cases], bool),
    )
    item_sentences = np.zeros((len(catalogue), 0), np.float32)
    if paper:
        return TrainingData(catalogue, reader, examples, item_sentences, [], 0)
    if encoder:
        item_sentences = encoder.encode(item_texts(catalogue), on_progress)
        item_sentences -= item_sentences.mean(0)
    new = _without_repeats(examples, catalogue)
    log_odds = _repeat_log_odds(examples.where(examples.by_recommender), catalogue)
    return TrainingData(catalogue, reader, new, item_sentences, log_odds, len(examples) - len(new))


def _repeats(examples: Examples, catalogue: Catalogue) -> sparse.csr_array:
    """The targets that their context names, each with its mention's kind, [examples, items]."""
    return examples.targets.counts(len(catalogue)).multiply(examples.contexts.named(catalogue)).tocsr()


def _without_repeats(examples: Examples, catalogue: Catalogue) -> Examples:
    new = examples.targets.counts(len(catalogue)) > _repeats(examples, catalogue)
    targets = Ragged(new.indices.astype(np.int64), new.indptr.astype(np.int64))
    return replace(examples, targets=targets).where(np.diff(new.indptr) > 0)


def _repeat_log_odds(examples: Examples, catalogue: Catalogue) -> list[float]:
    """For each kind of mention: how often its item came next, over how often a new item came instead."""
    named, repeats = examples.contexts.named(catalogue), _repeats(examples, catalogue)
    new_targets = np.diff(examples.targets.offsets) - np.diff(repeats.indptr)
    repeated = np.bincount(repeats.data.astype(int) - 1, minlength=2 * AGES)
    passed_over = np.bincount(named.data.astype(int) - 1, new_targets[named.row], minlength=2 * AGES)
    return np.log((repeated + 0.1) / (passed_over + 10)).round(3).tolist()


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


def _item_features(catalogue: Catalogue) -> sparse.coo_array:
    """Each item's title words and period, where another item has the same."""
    described = [
        {*words_of(name), *([f"decade {year // 10}", f"year {year}"] if year else ["no year"])}
        for name, year in zip(catalogue.names, catalogue.years, strict=True)
    ]
    return unit_rows(shared_features(described, at_least=2), 2).tocoo()
