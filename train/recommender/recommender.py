"""A trained recommender: ranks items for dialog prefixes, and lives in a self-contained folder."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, chain
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import BaseModel
from scipy import sparse
from torch import Tensor, nn

from dialoom.core.errors import InputError
from kg.linking.linker import Linker
from train.conversation.choosing import Criteria, Wishes, choose
from train.conversation.facts import Facts
from train.conversation.listener import Listener
from train.conversation.wording import wording_for
from train.recommender.catalogue import Catalogue, read_facets
from train.recommender.content import Content, TextEncoder
from train.recommender.data import BATCH, Context, ContextReader, Contexts
from train.recommender.matrices import as_bytes, from_bytes, load_arrays, rows_of, save_arrays, top_columns
from train.recommender.network import FixedVectors, Network, user_model
from train.recommender.settings import RecommenderSettings
from train.recommender.signals import Memory, Signals, Values
from train.saving import ModelFiles
from train.turns import Conversation, Turn, as_messages, link_turns

MEMORY = "memory.safetensors"
CONTENT = "content.safetensors"
TEXT_ENCODER = "text_encoder"
ADDED_ITEM_BOOST = 0.5
"""Added to the logit of an item that no dialog could name. Chosen on ReDial's validation split."""


class Config(BaseModel, frozen=True):
    format: Literal[1, 2] = 2
    settings: RecommenderSettings
    members: int
    blend: dict[str, float]
    repeat_log_odds: list[float]
    """Of naming an item again against naming a new one, by `Contexts.named`'s kind."""
    vocabulary: list[str]
    item_words: list[str] = []
    added_items: int = 0
    """How many of the last items were added after training."""


FILES = ModelFiles("recommender", Config)


class Item(NamedTuple):
    """`score` is the probability that the item is named next, among those not yet named."""

    id: str
    title: str
    score: float


class Attended(NamedTuple):
    """An entity that the dialog named. A dislike has a negative weight, an entity without a vector has 0."""

    entity: int
    weight: float
    disliked: bool


@dataclass(frozen=True)
class Scorer:
    """Frozen networks and, in the default variant, the counted signals."""

    networks: list[Network]
    signals: Signals | None
    added_items: int = 0

    def evidence(self, contexts: Contexts) -> Iterator[tuple[str, Values]]:
        """The networks' mean logits and each signal. Nothing is masked."""
        with torch.no_grad():
            users = torch.cat([network.user_vectors(contexts) for network in self.networks], 1)
            logits = torch.addmm(self._bias, users, self._items.T)
        if self.signals and self.signals.content:
            yield from self._with_peers(logits, self.signals)
        else:
            yield "network", logits.numpy()
        if self.signals:
            yield from self.signals(contexts)

    def _with_peers(self, logits: Tensor, signals: Signals) -> Iterator[tuple[str, Values]]:
        """An item that no dialog taught the networks gets its peers' mean probability.

        So one peer that fits is enough, unlike in a mean of their vectors.
        """
        logits = logits.log_softmax(1)
        of_peers = torch.from_numpy(self._peers @ logits.exp().numpy().T).T.contiguous()
        if self.added_items:
            added = slice(-self.added_items, None)
            logits[:, added] = of_peers[:, added].clamp(min=1e-30).log() + ADDED_ITEM_BOOST
        of_peers += 0.1 / len(signals.learnt)
        total, log_of_peers = of_peers.sum(1, keepdim=True), of_peers.log_()
        yield "peers", log_of_peers.numpy()
        if len(signals.learnt) < len(signals.catalogue):
            # However many the unlearnt items are, together they start as likely as the learnt ones.
            logits = (log_of_peers - total.log()).index_copy_(
                1, torch.from_numpy(signals.learnt).long(), logits
            )
            yield "unlearnt", signals.is_unlearnt[None]
        yield "network", logits.numpy()

    @cached_property
    def _items(self) -> Tensor:
        """Side by side, the networks' item vectors give the mean of their logits in one product."""
        return torch.cat([net.encoder(net.item_rows) for net in self.networks], 1) / len(self.networks)

    @cached_property
    def _bias(self) -> Tensor:
        return torch.stack([network.user.item_bias for network in self.networks]).mean(0)

    @cached_property
    def _peers(self) -> sparse.csr_array:
        assert self.signals and self.signals.content
        return self.signals.content.peers[:, self.signals.learnt]


def blended(
    evidence: Iterable[tuple[str, Values]], weights: Mapping[str, float], shape: tuple[int, int]
) -> Tensor:
    total = torch.zeros(shape)
    for name, values in evidence:
        # A model of format 1 that has been given new items has no weights for the later signals.
        weight = weights.get(name, 0)
        if isinstance(values, np.ndarray):
            total.add_(torch.from_numpy(values), alpha=weight)
        else:
            np.add.at(
                total.numpy().ravel(), rows_of(values) * shape[1] + values.indices, weight * values.data
            )
    return total


@dataclass(frozen=True)
class Recommender:
    """A context is a sequence of turns, oldest first, and may be empty. Columns follow `catalogue.ids`."""

    folder: Path
    config: Config
    reader: ContextReader
    scorer: Scorer

    @classmethod
    def load(cls, folder: Path | str) -> Recommender:
        with FILES.loading(folder) as (config, tensors):
            return cls._assemble(Path(folder), config, from_bytes(tensors))

    @classmethod
    def _assemble(cls, folder: Path, config: Config, tensors: dict[str, Tensor]) -> Recommender:
        settings = config.settings
        catalogue = Catalogue.load(folder, settings.graph)
        item_sentences = tensors.pop("item_sentences").numpy()
        # The members share these two. Format 1 has learnt every item, and repeats the rows for each member.
        learnt = tensors.pop("learnt", torch.arange(len(catalogue))).numpy()
        entity_rows = tensors["0.user.entity_rows"].numpy()
        networks = [
            Network(
                FixedVectors(tensors[f"{member}.encoder.vectors"]),
                user_model(entity_rows, learnt, settings, len(config.vocabulary), item_sentences.shape[1]),
                catalogue,
            )
            for member in range(config.members)
        ]
        weights = {name: tensor for name, tensor in tensors.items() if not name.endswith("entity_rows")}
        nn.ModuleList(networks).eval().load_state_dict(weights)
        signals = None
        if settings.variant == "default":
            content = Content(**load_arrays(folder / CONTENT)) if config.format > 1 else None
            memory = Memory(**load_arrays(folder / MEMORY))
            signals = Signals(catalogue, memory, item_sentences, content, learnt)
        on_cpu = settings.model_copy(update={"device": "cpu"})
        encoder = TextEncoder(folder / TEXT_ENCODER, on_cpu) if item_sentences.size else None
        reader = ContextReader(
            catalogue, config.vocabulary, encoder, settings.other_entities, config.item_words
        )
        return cls(folder, config, reader, Scorer(networks, signals, config.added_items))

    def save(self) -> None:
        """Write all but the catalogue's and the linker's files, which come from the release."""
        signals = self.scorer.signals
        item_sentences = torch.from_numpy(signals.item_sentences) if signals else torch.zeros(0, 0)
        user = self.scorer.networks[0].user
        tensors = nn.ModuleList(self.scorer.networks).state_dict() | {
            "item_sentences": item_sentences,
            "0.user.entity_rows": torch.from_numpy(user.entity_rows),
            "learnt": torch.from_numpy(user.learnt.astype(np.int32)),
        }
        FILES.save(self.folder, self.config, as_bytes(tensors, ("user.words", "encoder.vectors")))
        if signals:
            save_arrays(self.folder / MEMORY, vars(signals.memory))
            save_arrays(self.folder / CONTENT, vars(signals.content))
        if self.reader.encoder:
            self.reader.encoder.save(self.folder / TEXT_ENCODER)

    def __repr__(self) -> str:
        return (
            f"<Recommender {self.folder}: {len(self.catalogue):,} items, {len(self.catalogue.iris):,} entities, "
            f'{self.config.settings.variant} variant. Try .recommend("I loved {self.catalogue.names[0]}", k=3)>'
        )

    def recommend(
        self,
        conversation: Conversation,
        k: int = 10,
        *,
        require: Criteria | None = None,
        exclude: Criteria | None = None,
        drop: Sequence[str] = (),
    ) -> list[Item]:
        """The best `k` items that meet the seeker's demands and that the conversation has not named."""
        if k < 1:
            raise InputError(f"k is {k}, but at least one item must be asked for.")
        return next(choose(self, [Wishes.of(conversation, require, exclude, drop)], [k])).items

    def best_items(self, log_probs: np.ndarray, k: int) -> Iterator[Item]:
        """The top of one row of `item_log_probs`, without the items at -inf."""
        ids, titles = self.catalogue.ids, self.catalogue.titles
        for column in top_columns(log_probs, k).tolist():
            yield Item(ids[column], titles[column], round(math.exp(log_probs[column]), 6))

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        """Makes the recommender a `Ranker`."""
        return self.item_log_probs(contexts).numpy()

    @property
    def catalogue(self) -> Catalogue:
        return self.reader.catalogue

    @property
    def width(self) -> int:
        return self.config.settings.vector_width

    @cached_property
    def linker(self) -> Linker:
        return Linker.load(self.folder)

    @cached_property
    def listener(self) -> Listener:
        wording = wording_for(self.linker.language.code)
        followers = self.scorer.signals.memory.followers if self.scorer.signals else None
        facts = Facts(self.catalogue, *read_facets(self.folder, self.catalogue), wording, followers)
        return Listener(facts, self.linker.lexicon)

    def link(self, conversation: Conversation) -> list[Turn]:
        return link_turns(self.linker, [as_messages(conversation)])[0]

    @torch.no_grad()
    def user_vectors(self, contexts: Iterable[Context]) -> Tensor:
        """KBRD's t, from the first network, [contexts, width]."""
        batches = map(self.reader.read, _batches(contexts, BATCH))
        return torch.cat([self.scorer.networks[0].user_vectors(batch) for batch in batches])

    def item_log_probs(self, contexts: Sequence[Context], mask_named: bool = False) -> Tensor:
        """log P_rec, [contexts, items]. With `mask_named`, the items that a context names get -inf."""
        batches = _batches(contexts, self.catalogue.batch)
        return torch.cat([self._log_probs(batch, mask_named) for batch in batches])

    @torch.no_grad()
    def attention(self, context: Context) -> list[Attended]:
        """The entities that the context names, by their mean weight in the networks."""
        contexts = self.reader.read([context], encode=False)
        weights = np.mean([network.attention(contexts) for network in self.scorer.networks], 0)
        mentions = contexts.mentions.values
        disliked = mentions["disliked"] & bool(self.scorer.signals)
        found = map(Attended, mentions["entity"].tolist(), weights.tolist(), disliked.tolist(), strict=False)
        return sorted(found, key=lambda attended: -attended.weight)

    def _log_probs(self, batch: Sequence[Context], mask_named: bool) -> Tensor:
        contexts, catalogue = self.reader.read(batch), self.catalogue
        scores = blended(self.scorer.evidence(contexts), self.config.blend, (len(batch), len(catalogue)))
        if mask_named:
            scores.numpy()[catalogue.named(batch)] = -np.inf
        elif self.scorer.signals:
            named = contexts.named(catalogue)
            scores.numpy()[named.coords] = -np.inf
            scores = scores.log_softmax(1)
            scores.numpy()[named.coords] = np.take(self.config.repeat_log_odds, named.data.astype(int) - 1)
        # A row is NaN where every item is masked.
        return scores.log_softmax(1).nan_to_num_(-torch.inf, neginf=-torch.inf)


def _batches(contexts: Iterable[Context], size: int) -> Iterator[Sequence[Context]]:
    """There is at least one."""
    batches = batched(contexts, size, strict=False)
    return chain([next(batches, ())], batches)
