"""Dialogs as cases to learn from, and their contexts as flat arrays. A turn that several share is stored once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from train.loop import OnProgress, silently
from train.recommender.catalogue import Catalogue
from train.recommender.content import TextEncoder, encoder_texts
from train.recommender.matrices import Ragged, chunks
from train.recommender.reading import read_turn
from train.recommender.settings import RecommenderSettings
from train.turns import Dialog, Turn, further_turns

Context = Sequence[Turn]

BATCH = 512
"""Contexts read at a time outside training."""
MOST_TURNS = 24
MOST_MENTIONS = 24
"""A model sees the words of so many of the latest turns, and so many of the latest entities, however old."""
AGES = 8
"""Turns or mentions further back than this are equally old."""
DISLIKE_WEIGHT = -0.5
"""What a disliked entity counts for, beside 1 for any other."""

HISTORY = np.dtype([("turn", "i4"), ("age", "i4"), ("seeker", "?")])
"""A turn of a context. The latest has age 0."""
MENTION = np.dtype(
    [("entity", "i4"), ("age", "i4"), ("rank", "i4"), ("seeker", "?"), ("item", "?"), ("disliked", "?")]
)
"""An entity that a context names, as of its latest mention. The last one named has rank 0."""


class Case(NamedTuple):
    dialog_id: str
    dialog: int
    """The dialog's place in the list that was given."""
    turns: list[Turn]
    """The whole dialog."""
    position: int
    items: dict[str, str]
    """Each target's id, and where it is from."""
    new_items: list[str]
    """The items that were no target of an earlier turn."""

    @property
    def id(self) -> str:
        return f"{self.dialog_id}:{self.position}"

    @property
    def context(self) -> list[Turn]:
        return self.turns[: self.position]

    @property
    def by_recommender(self) -> bool:
        return self.turns[self.position].role == "recommender"


def find_cases(dialogs: Sequence[Dialog]) -> list[Case]:
    """Every turn, by either speaker, that has context and names an item."""
    cases = []
    for number, dialog in enumerate(dialogs):
        seen: set[str] = set()
        for position, turn in enumerate(dialog.turns):
            items = dialog.targets(turn)
            if items and position:
                new = [item for item in items if item not in seen]
                cases.append(Case(dialog.dialog_id, number, dialog.turns, position, items, new))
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

    def batches(self, size: int = BATCH) -> Iterator[Examples]:
        return map(self.take, chunks(len(self), size))


def choose_vocabulary(dialogs: Iterable[Context], size: int) -> list[str]:
    """The words and word pairs that the most dialogs have, if at least two do."""
    counts: Counter[str] = Counter()
    for turns in dialogs:
        counts.update(set().union(*(read_turn(turn).words for turn in turns)))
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
        self, contexts: Iterable[Context], encode: bool = True, on_progress: OnProgress = silently
    ) -> Contexts:
        """A context that continues the one before it costs only its further turns."""
        log, rows = _Log(self.catalogue, self.other_entities), []
        for shared, further in further_turns(contexts):
            log.follow(shared, further)
            rows.append(log.latest())
        history = Ragged.of(turns for _, turns, _ in rows)
        mentions = Ragged.of(entities for _, _, entities in rows)
        ends = np.array([end for end, _, _ in rows], np.int64)

        of_turns, of_mentions = (
            np.array(log.turns, HISTORY)[history.values],
            np.array(log.mentions, MENTION)[mentions.values],
        )
        of_turns["age"] = ends[history.rows] - of_turns["age"]
        of_mentions["age"] = ends[mentions.rows] - of_mentions["age"]
        of_mentions["rank"] = np.arange(len(of_mentions)) - mentions.offsets[mentions.rows]
        used, of_turns["turn"] = np.unique(of_turns["turn"], return_inverse=True)
        distinct = list(log.numbers)
        turns = [distinct[number] for number in used.tolist()]

        said = [read_turn(turn).words for turn in turns]
        words, item_words = (
            Ragged.of(sorted(map(ids.__getitem__, ids.keys() & words)) for words in said)
            for ids in (self._word_ids, self._item_word_ids)
        )
        sentences = np.zeros((len(turns), 0), np.float32)
        if self.encoder and encode:
            sentences = self.encoder.encode([self._with_titles(turn) for turn in turns], on_progress)
        return Contexts(
            Ragged(of_turns, history.offsets),
            Ragged(of_mentions, mentions.offsets),
            words,
            item_words,
            sentences,
        )

    def _with_titles(self, turn: Turn) -> str:
        index, items = self.catalogue.index, [mention.item_id or "" for mention in turn.mentions]
        return turn.text_with({item: self.catalogue.names[index[item]] for item in items if item in index})


class _Log:
    """Rows of HISTORY and MENTION, in which `age` is still the turn's position, and the dialog being followed."""

    def __init__(self, catalogue: Catalogue, other_entities: bool) -> None:
        self.catalogue, self.other_entities = catalogue, other_entities
        self.numbers: dict[Turn, int] = {}
        self.turns: list[tuple[int, int, bool]] = []
        self.mentions: list[tuple[int, int, int, bool, bool, bool]] = []
        self._begin()

    def follow(self, shared: int, further: Context) -> None:
        if not shared:
            self._begin()
        for position, turn in enumerate(further, shared):
            self._hear(turn, position)
        self._heard = shared + len(further)

    def latest(self) -> tuple[int, range, list[int]]:
        """The last position, the rows of the latest turns, and those of the latest entities, last first."""
        turns = range(len(self.turns) - min(self._heard, MOST_TURNS), len(self.turns))
        return self._heard - 1, turns, list(islice(reversed(self._rows.values()), MOST_MENTIONS))

    def _begin(self) -> None:
        self._heard = 0
        self._rows: dict[int, int] = {}
        self._last_item: int | None = None

    def _hear(self, turn: Turn, position: int) -> None:
        reading, seeker, rows, mentions = read_turn(turn), turn.role == "seeker", self._rows, self.mentions
        self.turns.append((self.numbers.setdefault(turn, len(self.numbers)), position, seeker))
        if seeker and reading.rejects_last_item and self._last_item is not None:
            offered = mentions[rows[self._last_item]]
            if offered[1] == position - 1:
                rows[self._last_item] = len(mentions)
                mentions.append((*offered[:-1], True))
        for mention, turned_down in zip(turn.mentions, reading.disliked, strict=True):
            entity, is_item = self.catalogue.entity_of(mention), mention.item_id is not None
            if entity is None or not (is_item or self.other_entities):
                continue
            by_seeker, _, disliked = mentions[rows.pop(entity)][3:] if entity in rows else (False,) * 3
            rows[entity] = len(mentions)
            mentions.append(
                (entity, position, 0, by_seeker or seeker, is_item, turned_down if seeker else disliked)
            )
            if is_item:
                self._last_item = entity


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
    cases = [case for case in find_cases(dialogs) if case.by_recommender or not paper]
    last_cases = {case.dialog: case for case in cases if dialogs[case.dialog].split == "train"}.values()
    vocabulary = (
        [] if paper else choose_vocabulary((case.context for case in last_cases), settings.vocabulary)
    )
    encoder = TextEncoder(settings.text_encoder, settings) if settings.text_encoder else None
    reader = ContextReader(catalogue, vocabulary, encoder, settings.other_entities, list(item_words))
    examples = Examples(
        reader.read((case.context for case in cases), on_progress=on_progress),
        Ragged.of(map(catalogue.index.__getitem__, case.items) for case in cases),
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
