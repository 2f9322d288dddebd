"""Links the mentions in a dialog. Loading it needs neither the graph nor a heavy library."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import exp
from pathlib import Path
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from dialoom.core.requests import BaseRequest
from kg.languages.language import MARK, Language, Text, key_of, places
from kg.linking.lexicon import CONFIG, ITEM, TABLES, Correction, Entry, Lexicon
from kg.linking.marks import MarkFinder
from kg.linking.spotter import Spot, Spotter, settled_words, year_after, years_apart

REMEMBERED_MESSAGES = 256
ALTERNATIVES = 3
# If annotations cover this share of the sure titles, words without one are no title.
COMPLETE = 0.9


class LinkRequest(BaseRequest):
    text: str
    context: tuple[str, ...] = ()  # the dialog's earlier messages


class Mention(NamedTuple):
    """`start` and `end` index the text as given. `iri` is None for an item that the graph lacks."""

    start: int
    end: int
    iri: str | None
    item_id: str | None
    kind: str
    marked: bool
    source: str = "linker"  # or mark, annotation or correction
    confidence: float = 1.0
    alternatives: tuple[str, ...] = ()  # other items that a title may mean


class CorrectionFinder:
    """Compares folded words, so case, spaces and punctuation need not be copied exactly."""

    def __init__(self, corrections: Sequence[Correction], language: Language) -> None:
        self.language = language
        by_passage = defaultdict(list)
        for correction in corrections:
            by_passage[_spaced(language.read(correction.text or correction.words))].append(correction)
        self._groups = list(by_passage.values())
        self._passages = AhoCorasick(list(by_passage))

    def find(self, message: str) -> list[tuple[int, int, Correction]]:
        """The character spans that corrections decide. Those that quote a text come last, and so win."""
        text = self.language.read(message)
        spaced, offsets = _spaced(text), text.offsets()
        found = []
        for group, first, stop in self._passages.find_matches_as_indexes(spaced, overlapping=True):
            passage = range(spaced.count(" ", 0, first), spaced.count(" ", 0, stop) - 1)
            for correction in self._groups[group]:
                if len(passage) < len(text.words) and is_whole_message(correction, self.language):
                    continue
                for start, end in places(text, correction.words, self.language, passage):
                    found.append((offsets[2 * start], offsets[2 * end - 1], correction))
        return sorted(found, key=lambda place: len(place[2].text))


class Linker:
    FILES = (CONFIG, *TABLES.values())

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.language = lexicon.language
        self.marks = MarkFinder(lexicon.item_iris)
        self._corrections = (
            CorrectionFinder(lexicon.corrections, self.language) if lexicon.corrections else None
        )
        self._spotter = Spotter(lexicon)
        # A chat sends its earlier messages again with every turn.
        self._read = lru_cache(REMEMBERED_MESSAGES)(self._spotter.read)

    @classmethod
    def load(cls, folder: Path | str) -> Linker:
        """From the output of `link-entities`, a release, or any folder that holds FILES."""
        return cls(Lexicon.load(Path(folder)))

    def link(self, text: str) -> list[Mention]:
        return self.link_dialog([text])[0]

    def link_dialog(
        self, texts: Iterable[str], annotations: Sequence[Iterable[tuple[int, int, str]]] | None = None
    ) -> list[list[Mention]]:
        """Each message's mentions, in order. They depend on earlier messages, never on later ones.

        `annotations` has the start, end and id of each message's items, which win over guesses.
        """
        people: dict[str, Entry] = {}  # those named so far, by first name and by surname
        items: set[str | None] = set()
        linked = []
        for position, message in enumerate(texts):
            text, spots = self._read(message)
            mentions = self._marks(message) if MARK in message else []
            for spot in spots:
                if spot.entry.form == "person":
                    people.update(dict.fromkeys(self.language.first_and_last(spot.entry.words), spot.entry))
            if people and not people.keys().isdisjoint(text.words):
                spots = self._with_people(text, spots, people)
            if spots:
                typed = self._typed(text, spots, items)
                # The tail of a mark such as `@big-fish` is no title.
                mentions += [new for new in typed if not any(_overlap(new, mark) for mark in mentions)]
                mentions.sort(key=_place)
            if annotations:
                mentions = self._annotated(mentions, annotations[position])
            if self._corrections:
                mentions = self._corrected(mentions, self._corrections.find(message))
            for mention in mentions:
                items.add(mention.item_id)
            linked.append(mentions)
        return linked

    def __reduce__(self) -> tuple[type[Linker], tuple[Lexicon]]:
        return Linker, (self.lexicon,)

    def _marks(self, message: str) -> list[Mention]:
        iris = self.lexicon.item_iris
        return [
            Mention(start, end, iris[item_id], item_id, ITEM, True, "mark")
            for start, end, item_id in self.marks.find(message)
        ]

    def _with_people(self, text: Text, spots: list[Spot], people: dict[str, Entry]) -> list[Spot]:
        """Add the first names and surnames of people whom the dialog has named."""
        sure = settled_words(spots)
        found = {
            at: Spot(at, at + 1, people[word])
            for at, word in enumerate(text.words)
            if word in people and at not in sure and self._spotter.stands_alone(text, at)
        }
        return [*(spot for spot in spots if spot.start not in found), *found.values()]

    def _typed(self, text: Text, spots: list[Spot], named: set[str | None]) -> list[Mention]:
        offsets = text.offsets()
        mentions = []
        for start, end, entry, logit in spots:
            first, stop = offsets[2 * start], offsets[2 * end - 1]
            others: list[Entry] = []
            if entry.item_id:
                entry, *others = self._namesakes(entry, year_after(text, end), named)
            else:
                stop -= self.language.ending_length(text.typed[end - 1])
            confidence = round(1 / (1 + exp(-logit)), 3)
            alternatives = tuple(str(other.item_id) for other in others[:ALTERNATIVES])
            meaning = entry.iri, entry.item_id, entry.kind
            mentions.append(Mention(first, stop, *meaning, False, "linker", confidence, alternatives))
        return mentions

    def _namesakes(self, entry: Entry, year: int | None, named: set[str | None]) -> list[Entry]:
        """The items with this title: that of the year typed, then those already named, then the best known."""
        namesakes = self.lexicon.titles[key_of(entry.words)]
        return sorted(namesakes, key=lambda item: (years_apart(item, year), item.item_id not in named))

    def _annotated(self, mentions: list[Mention], spans: Iterable[tuple[int, int, str]]) -> list[Mention]:
        iris = self.lexicon.item_iris
        is_complete = self.lexicon.config.get("annotation_coverage", 1.0) >= COMPLETE
        marks = [mention for mention in mentions if mention.marked]
        marked = {mark.item_id for mark in marks}
        items = marks + [
            Mention(start, end, iris[item_id], item_id, ITEM, False, "annotation")
            for start, end, item_id in spans
            if item_id not in marked
        ]
        guesses = [
            new
            for new in mentions
            if not (new.item_id and is_complete) and not any(_overlap(new, item) for item in items)
        ]
        return sorted(items + guesses, key=_place)

    def _corrected(
        self, mentions: list[Mention], found: Iterable[tuple[int, int, Correction]]
    ) -> list[Mention]:
        for start, end, correction in found:
            decided = Mention(
                start, end, correction.iri, correction.item_id, correction.kind, False, "correction"
            )
            # A row for every message leaves alone the longer names that hold its words.
            if not correction.text and any(
                _overlap(old, decided) and old.end - old.start > end - start for old in mentions
            ):
                continue
            mentions = [old for old in mentions if not _overlap(old, decided)]
            if correction.is_name:
                mentions.append(decided)
        return sorted(mentions, key=_place)


def _place(mention: Mention) -> tuple[int, int]:
    return mention.start, mention.end


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def is_whole_message(correction: Correction, language: Language) -> bool:
    """A text that is only its words, such as "Up", stands for that message and not for all that hold it."""
    return language.fold_name(correction.text) == language.fold_name(correction.words)


def _spaced(text: Text) -> str:
    return f" {' '.join(text.words)} "
