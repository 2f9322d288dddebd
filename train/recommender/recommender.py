"""A trained recommender: ranks items for dialog prefixes, and lives in a self-contained folder."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import BaseModel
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
from train.recommender.matrices import load_arrays, save_arrays, top_columns
from train.recommender.network import FixedVectors, Network, user_model
from train.recommender.settings import RecommenderSettings
from train.recommender.signals import Memory, Signals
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

    @torch.no_grad()
    def evidence(self, contexts: Contexts) -> Iterator[tuple[str, np.ndarray]]:
        """The networks' mean logits and each signal. With signals, named items are masked."""
        logits = sum((network(contexts) for network in self.networks[1:]), self.networks[0](contexts))
        logits /= len(self.networks)
        if self.signals and self.signals.content:
            of_peers = self.signals.content.among_peers(logits.softmax(1).numpy())
            yield "peers", np.log(of_peers + 0.1 / of_peers.shape[1])
            if self.added_items:
                # Its peers' mean probability: one peer that fits is enough, unlike in a mean of their vectors.
                added = slice(-self.added_items, None)
                shares = torch.from_numpy(of_peers[:, added]).clamp(min=1e-30)
                logits[:, added] = shares.log() + logits.logsumexp(1, keepdim=True) + ADDED_ITEM_BOOST
        if self.signals:
            logits[contexts.named(self.signals.catalogue).coords] = -torch.inf
        yield "network", logits.numpy()
        if self.signals:
            yield from self.signals(contexts)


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
            return cls._assemble(Path(folder), config, tensors)

    @classmethod
    def _assemble(cls, folder: Path, config: Config, tensors: dict[str, Tensor]) -> Recommender:
        settings = config.settings
        catalogue = Catalogue.load(folder, settings.graph)
        item_sentences = tensors.pop("item_sentences").numpy()
        networks = [
            Network(
                FixedVectors(tensors[f"{member}.encoder.vectors"]),
                user_model(
                    tensors[f"{member}.user.entity_rows"],
                    catalogue,
                    settings,
                    len(config.vocabulary),
                    item_sentences.shape[1],
                ),
            )
            for member in range(config.members)
        ]
        nn.ModuleList(networks).eval().load_state_dict(tensors)
        signals = None
        if settings.variant == "default":
            content = Content(**load_arrays(folder / CONTENT)) if config.format > 1 else None
            signals = Signals(catalogue, Memory(**load_arrays(folder / MEMORY)), item_sentences, content)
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
        tensors = {**nn.ModuleList(self.scorer.networks).state_dict(), "item_sentences": item_sentences}
        FILES.save(self.folder, self.config, tensors)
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

    def best_items(self, log_probs: np.ndarray, k: int) -> list[Item]:
        """The top of one row of `item_log_probs`, without the items at -inf."""
        ids, titles = self.catalogue.ids, self.catalogue.titles
        return [
            Item(ids[column], titles[column], round(math.exp(log_probs[column]), 6))
            for column in top_columns(log_probs, k)
        ]

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        """Makes the recommender a `Ranker`."""
        return self.item_log_probs(contexts).numpy()

    @property
    def catalogue(self) -> Catalogue:
        return self.reader.catalogue

    @property
    def width(self) -> int:
        return self.config.settings.width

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
        return link_turns(self.linker, as_messages(conversation))

    @torch.no_grad()
    def user_vectors(self, contexts: Sequence[Context]) -> Tensor:
        """KBRD's t, from the first network, [contexts, width]."""
        network = self.scorer.networks[0]
        return torch.cat([network.user(network.encoder(), batch) for batch in self._batches(contexts)])

    def item_log_probs(self, contexts: Sequence[Context], mask_named: bool = False) -> Tensor:
        """log P_rec, [contexts, items]. With `mask_named`, the items that a context names get -inf."""
        return torch.cat([self._log_probs(batch, mask_named) for batch in self._batches(contexts)])

    @torch.no_grad()
    def attention(self, context: Context) -> list[Attended]:
        """The entities that the context names, by their mean weight in the networks."""
        contexts = self.reader.read([context], encode=False)
        weights = torch.stack(
            [net.user.attend(net.encoder(), contexts)[1] for net in self.scorer.networks]
        ).mean(0)
        mentions = contexts.mentions.values
        disliked = mentions["disliked"] & bool(self.scorer.signals)
        found = map(Attended, mentions["entity"].tolist(), weights.tolist(), disliked.tolist(), strict=False)
        return sorted(found, key=lambda attended: -attended.weight)

    def _batches(self, contexts: Sequence[Context]) -> Iterator[Contexts]:
        return (self.reader.read(contexts[at : at + BATCH]) for at in range(0, len(contexts) or 1, BATCH))

    def _log_probs(self, contexts: Contexts, mask_named: bool) -> Tensor:
        logits = np.zeros((len(contexts), len(self.catalogue)), np.float32)
        for name, values in self.scorer.evidence(contexts):
            # A model of format 1 that has been given new items has no weights for the later signals.
            logits += self.config.blend.get(name, 0) * values
        named, scores = contexts.named(self.catalogue), torch.from_numpy(logits)
        if mask_named or self.scorer.signals:
            scores[named.coords] = -torch.inf
        if self.scorer.signals and not mask_named:
            scores = scores.log_softmax(1)
            scores[named.coords] = torch.tensor(self.config.repeat_log_odds)[named.data.astype(int) - 1]
        log_probs = scores.log_softmax(1)
        return log_probs.masked_fill_(log_probs.isnan(), -torch.inf)  # where every item is masked
