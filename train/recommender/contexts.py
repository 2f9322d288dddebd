"""Dialog prefixes as flat arrays. A turn that several prefixes share is read and stored once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from train.progress import OnProgress, silently
from train.recommender.catalogue import Catalogue
from train.recommender.matrices import Ragged
from train.recommender.reading import read_turn
from train.recommender.text_encoder import TextEncoder
from train.turns import Dialog, Turn

Context = Sequence[Turn]

BATCH = 512
"""Contexts scored at a time outside training."""
AGES = 8
"""Turns or mentions further back than this are equally old."""
DISLIKE_WEIGHT = -0.5
"""What a disliked entity counts for, beside 1 for any other."""

HISTORY = np.dtype([("turn", "i8"), ("age", "i8"), ("seeker", "?")])
"""A turn of a context. The latest has age 0."""
MENTION = np.dtype(
    [("entity", "i8"), ("age", "i8"), ("rank", "i8"), ("seeker", "?"), ("item", "?"), ("disliked", "?")]
)
"""An entity that a context names, as of its latest mention. The last one named has rank 0."""

# Training reads a turn for the vocabulary and again for its contexts; a chat reads it at every later turn.
_reading = lru_cache(maxsize=2**17)(read_turn)


@dataclass(frozen=True)
class Contexts:
    history: Ragged
    mentions: Ragged
    words: Ragged
    """Vocabulary ids, a row for each distinct turn."""
    sentences: np.ndarray
    """The text encoder's vector of each distinct turn. Without an encoder it has no columns."""

    def __len__(self) -> int:
        return len(self.history.offsets) - 1

    def take(self, rows: np.ndarray) -> Contexts:
        history = self.history.take(rows)
        used, history.values["turn"] = np.unique(history.values["turn"], return_inverse=True)
        return Contexts(history, self.mentions.take(rows), self.words.take(used), self.sentences[used])

    def named(self, catalogue: Catalogue) -> sparse.coo_array:
        """The items that each context names, under any of their ids, [contexts, items].

        An entry is the mention's kind, from 1 to 2 * AGES: by whom, and how long ago.
        """
        mentions = self.mentions.values
        kinds = 1 + mentions["seeker"] * AGES + mentions["age"].clip(max=AGES - 1)
        return (
            self.mentions.matrix(mentions["entity"], kinds, len(catalogue.iris)) @ catalogue.entity_items
        ).tocoo()


@dataclass(frozen=True)
class Examples:
    """Contexts with the columns of the items that came next, and the dialog that each is from."""

    contexts: Contexts
    targets: Ragged
    dialogs: np.ndarray
    by_recommender: np.ndarray

    def __len__(self) -> int:
        return len(self.dialogs)

    def take(self, rows: np.ndarray) -> Examples:
        return Examples(
            self.contexts.take(rows), self.targets.take(rows), self.dialogs[rows], self.by_recommender[rows]
        )

    def where(self, keep: np.ndarray) -> Examples:
        return self.take(np.flatnonzero(keep))

    def batches(self) -> Iterator[Examples]:
        return map(self.take, np.split(np.arange(len(self)), range(BATCH, len(self), BATCH)))


def choose_vocabulary(dialogs: Iterable[Dialog], size: int) -> list[str]:
    """The words and word pairs that the most dialogs have, if at least two do."""
    counts: Counter[str] = Counter()
    for dialog in dialogs:
        counts.update({word for turn in dialog.turns for word in _reading(turn).words})
    # A single word is worth more than a pair that is as frequent.
    ranked = sorted((-count * (1 if " " in word else 5), word) for word, count in counts.items() if count > 1)
    return sorted(word for _, word in ranked[:size])


class ContextReader:
    def __init__(
        self, catalogue: Catalogue, vocabulary: list[str], encoder: TextEncoder | None, other_entities: bool
    ) -> None:
        self.catalogue, self.vocabulary, self.encoder = catalogue, vocabulary, encoder
        self.other_entities = other_entities
        self._word_ids = {word: number for number, word in enumerate(vocabulary)}

    def read(
        self,
        contexts: Iterable[Context],
        encode: bool = True,
        on_progress: OnProgress = silently,
    ) -> Contexts:
        turns: dict[Turn, int] = {}
        history, mentions = [], []
        for context in contexts:
            aged = zip(context, reversed(range(len(context))), strict=True)
            history.append(
                [(turns.setdefault(turn, len(turns)), age, turn.role == "seeker") for turn, age in aged]
            )
            mentions.append(self._entities(context))
        ids = self._word_ids
        words = [sorted({ids[word] for word in _reading(turn).words if word in ids}) for turn in turns]
        sentences = np.zeros((len(turns), 0), np.float32)
        if self.encoder and encode:
            names = dict(zip(self.catalogue.ids, self.catalogue.names, strict=True))
            sentences = self.encoder.encode([turn.text_with(names) for turn in turns], on_progress)
        return Contexts(
            Ragged.of(history, HISTORY), Ragged.of(mentions, MENTION), Ragged.of(words), sentences
        )

    def _entities(self, context: Context) -> list[tuple[int, ...]]:
        latest: dict[int, tuple[int, bool]] = {}
        by_seeker: set[int] = set()
        disliked: set[int] = set()
        last_item = None
        for position, turn in enumerate(context):
            reading, seeker = _reading(turn), turn.role == "seeker"
            if (
                seeker
                and reading.rejects_last_item
                and last_item is not None
                and latest[last_item][0] == position - 1
            ):
                disliked.add(last_item)
            for mention, turned_down in zip(turn.mentions, reading.disliked, strict=True):
                entity = self.catalogue.entity_of(mention)
                if entity is None or not (mention.item_id or self.other_entities):
                    continue
                latest.pop(entity, None)
                latest[entity] = position, mention.item_id is not None
                last_item = entity if mention.item_id else last_item
                if seeker:
                    by_seeker.add(entity)
                    (disliked.add if turned_down else disliked.discard)(entity)
        return [
            (entity, len(context) - 1 - position, rank, entity in by_seeker, item, entity in disliked)
            for rank, (entity, (position, item)) in enumerate(reversed(latest.items()))
        ]
