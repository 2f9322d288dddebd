"""Dialogs as cases to learn from, and their contexts as flat arrays. A turn that several share is stored once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from train.loop import OnProgress, silently
from train.recommender.catalogue import Catalogue
from train.recommender.content import TextEncoder, encoder_texts
from train.recommender.matrices import Ragged
from train.recommender.reading import read_turn
from train.recommender.settings import RecommenderSettings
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


class Case(NamedTuple):
    dialog_id: str
    dialog: int
    """The dialog's place in the list that was given."""
    context: list[Turn]
    items: dict[str, str]
    """Each target's id, and where it is from."""
    new_items: list[str]
    """The items that were no target of an earlier turn."""
    by_recommender: bool

    @property
    def id(self) -> str:
        return f"{self.dialog_id}:{len(self.context)}"


def find_cases(dialogs: Sequence[Dialog]) -> list[Case]:
    """Every turn, by either speaker, that has context and names an item."""
    cases = []
    for number, dialog in enumerate(dialogs):
        seen: set[str] = set()
        for position, turn in enumerate(dialog.turns):
            items = dialog.targets(turn)
            if items and position:
                new = [item for item in items if item not in seen]
                cases.append(
                    Case(
                        dialog.dialog_id,
                        number,
                        dialog.turns[:position],
                        items,
                        new,
                        turn.role == "recommender",
                    )
                )
            seen.update(items)
    return cases


@dataclass(frozen=True)
class Contexts:
    history: Ragged
    mentions: Ragged
    words: Ragged
    """Vocabulary ids, a row for each distinct turn."""
    item_words: Ragged
    """Likewise, the words that some item's text has."""
    sentences: np.ndarray
    """The text encoder's vector of each distinct turn. Without an encoder it has no columns."""

    def __len__(self) -> int:
        return len(self.history.offsets) - 1

    def take(self, rows: np.ndarray) -> Contexts:
        history = self.history.take(rows)
        used, history.values["turn"] = np.unique(history.values["turn"], return_inverse=True)
        return Contexts(
            history,
            self.mentions.take(rows),
            self.words.take(used),
            self.item_words.take(used),
            self.sentences[used],
        )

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


@dataclass
class ContextReader:
    catalogue: Catalogue
    vocabulary: list[str]
    encoder: TextEncoder | None
    other_entities: bool
    item_words: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._word_ids, self._item_word_ids = (
            {word: number for number, word in enumerate(words)}
            for words in (self.vocabulary, self.item_words)
        )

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
        words, item_words = (
            Ragged.of([sorted({ids[word] for word in _reading(turn).words if word in ids}) for turn in turns])
            for ids in (self._word_ids, self._item_word_ids)
        )
        sentences = np.zeros((len(turns), 0), np.float32)
        if self.encoder and encode:
            names = dict(zip(self.catalogue.ids, self.catalogue.names, strict=True))
            sentences = self.encoder.encode([turn.text_with(names) for turn in turns], on_progress)
        return Contexts(
            Ragged.of(history, HISTORY), Ragged.of(mentions, MENTION), words, item_words, sentences
        )

    def _entities(self, context: Context) -> list[tuple[int, ...]]:
        latest: dict[int, tuple[int, bool]] = {}
        by_seeker: set[int] = set()
        disliked: set[int] = set()
        last_item = -1
        for position, turn in enumerate(context):
            reading, seeker = _reading(turn), turn.role == "seeker"
            just_named = last_item in latest and latest[last_item][0] == position - 1
            if seeker and reading.rejects_last_item and just_named:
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
    item_words: Sequence[str] = (),
    on_progress: OnProgress = silently,
) -> TrainingData:
    """The paper learns every item of the recommender's turns. The default learns new items from both speakers."""
    paper = settings.variant == "paper"
    vocabulary = (
        [] if paper else choose_vocabulary((d for d in dialogs if d.split == "train"), settings.vocabulary)
    )
    encoder = TextEncoder(settings.text_encoder, settings) if settings.text_encoder else None
    reader = ContextReader(catalogue, vocabulary, encoder, settings.other_entities, list(item_words))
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
        item_sentences = encoder.encode(encoder_texts(catalogue), on_progress)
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
