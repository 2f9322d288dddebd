"""A trained recommender: ranks items for dialog prefixes, and lives in a self-contained folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel
from safetensors.torch import load_file
from torch import Tensor, nn

from kg.linking.linker import Linker
from train.folders import reading_model, write_config, write_tensors
from train.recommender.catalogue import Catalogue
from train.recommender.contexts import BATCH, Context, ContextReader, Contexts
from train.recommender.explain import Attended
from train.recommender.network import FixedVectors, Network, user_model
from train.recommender.settings import RecommenderSettings
from train.recommender.signals import Memory, Signals
from train.recommender.text_encoder import TextEncoder
from train.turns import Message, Turn, link_turns

CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
MEMORY = "memory.safetensors"
TEXT_ENCODER = "text_encoder"


class Config(BaseModel, frozen=True):
    format: Literal[1] = 1
    settings: RecommenderSettings
    members: int
    blend: dict[str, float]
    repeat_log_odds: list[float]
    """Of naming an item again against naming a new one, by `Contexts.named`'s kind."""
    vocabulary: list[str]


@dataclass(frozen=True)
class Scorer:
    """Frozen networks and, in the default variant, the counted signals."""

    networks: list[Network]
    signals: Signals | None

    @torch.no_grad()
    def evidence(self, contexts: Contexts) -> Iterator[tuple[str, np.ndarray]]:
        """The networks' mean logits, then each signal. With signals, named items are masked."""
        logits = sum((network(contexts) for network in self.networks[1:]), self.networks[0](contexts))
        logits /= len(self.networks)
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
        with reading_model(Path(folder, CONFIG), "recommender") as config:
            return cls._assemble(Path(folder), Config.model_validate_json(config))

    @classmethod
    def _assemble(cls, folder: Path, config: Config) -> Recommender:
        tensors = load_file(folder / WEIGHTS)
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
            signals = Signals(catalogue, Memory.load(folder / MEMORY), item_sentences)
        on_cpu = settings.model_copy(update={"device": "cpu"})
        encoder = TextEncoder(folder / TEXT_ENCODER, on_cpu) if item_sentences.size else None
        reader = ContextReader(catalogue, config.vocabulary, encoder, settings.other_entities)
        return cls(folder, config, reader, Scorer(networks, signals))

    def save(self) -> None:
        """Write all but the catalogue's and the linker's files, which come from the release."""
        signals = self.scorer.signals
        write_config(self.folder / CONFIG, self.config)
        item_sentences = torch.from_numpy(signals.item_sentences) if signals else torch.zeros(0, 0)
        tensors = {**nn.ModuleList(self.scorer.networks).state_dict(), "item_sentences": item_sentences}
        write_tensors(self.folder / WEIGHTS, tensors)
        if signals:
            signals.memory.save(self.folder / MEMORY)
        if self.reader.encoder:
            self.reader.encoder.save(self.folder / TEXT_ENCODER)

    @property
    def catalogue(self) -> Catalogue:
        return self.reader.catalogue

    @property
    def width(self) -> int:
        return self.config.settings.width

    @cached_property
    def linker(self) -> Linker:
        return Linker.load(self.folder)

    def link(self, messages: Sequence[Message]) -> list[Turn]:
        return link_turns(self.linker, messages)

    @torch.no_grad()
    def user_vectors(self, contexts: Sequence[Context]) -> Tensor:
        """KBRD's t, from the first network, [contexts, width]."""
        network = self.scorer.networks[0]
        return torch.cat([network.user(network.encoder(), batch) for batch in self._batches(contexts)])

    def item_log_probs(self, contexts: Sequence[Context], mask_named: bool = False) -> Tensor:
        """log P_rec, [contexts, items]. With `mask_named`, the items that a context names get -inf."""
        return torch.cat([self._log_probs(batch, mask_named) for batch in self._batches(contexts)])

    def named(self, contexts: Sequence[Context]) -> Tensor:
        """True for the items that a context names, as `@id` or by title, [contexts, items]."""
        named = self.reader.read(contexts, encode=False).named(self.catalogue)
        return torch.from_numpy(named.astype(bool).toarray())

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
            logits += self.config.blend[name] * values
        named, scores = contexts.named(self.catalogue), torch.from_numpy(logits)
        if mask_named or self.scorer.signals:
            scores[named.coords] = -torch.inf
        if self.scorer.signals and not mask_named:
            scores = scores.log_softmax(1)
            scores[named.coords] = torch.tensor(self.config.repeat_log_odds)[named.data.astype(int) - 1]
        log_probs = scores.log_softmax(1)
        return log_probs.masked_fill_(log_probs.isnan(), -torch.inf)  # where every item is masked
