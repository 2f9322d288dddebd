"""Links the mentions in a dialog. Loading it needs neither the graph nor a heavy library."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick

from dialoom.core.requests import BaseRequest
from kg.languages.language import Language, Text, places
from kg.linking.lexicon import CONFIG, ITEM, TABLES, Correction, Entry, Lexicon
from kg.linking.marks import MarkFinder, NumberedMark
from kg.linking.spotter import GUESSED, Spot, Spotted, Spotter, Word, confidences, years_apart

REMEMBERED_MESSAGES = 4096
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


class Reading(NamedTuple):
    """What a message says whatever its dialog."""

    marks: Sequence[Mention] = ()
    spots: Sequence[Spot] = ()
    loose: Sequence[Word] = ()  # words that may stand for somebody who is named in full elsewhere


NOTHING = Reading()
_GUESSED = float(confidences(np.array(GUESSED)))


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
        self.marks = MarkFinder(lexicon.item_rows)
        self._corrections = (
            CorrectionFinder(lexicon.corrections, self.language) if lexicon.corrections else None
        )
        self.spotter = Spotter(lexicon)
        # A chat sends its earlier messages again with every turn.
        self._remembered: dict[str, Reading] = {}

    @classmethod
    def load(cls, folder: Path | str) -> Linker:
        """From the output of `link-entities`, a release, or any folder that holds FILES."""
        return cls(Lexicon.load(Path(folder)))

    def link(self, text: str) -> list[Mention]:
        return self.link_dialog([text])[0]

    def link_dialog(self, texts: Iterable[str]) -> list[list[Mention]]:
        """Each message's mentions, in order. They depend on earlier messages, never on later ones."""
        return self.link_dialogs([list(texts)])[0]

    def link_dialogs(self, dialogs: Sequence[Sequence[str]]) -> list[list[list[Mention]]]:
        """The same for each dialog. One call for many messages is far quicker than many calls."""
        found = {text: self._remembered.get(text) for text in chain.from_iterable(dialogs)}
        known = {text: reading for text, reading in found.items() if reading}
        if new := [text for text in found if text not in known]:
            readings = self.read(self.spotter.read(self.language.read_all(new)), self.marks.find_all(new))
            known.update((text, readings.get(number, NOTHING)) for number, text in enumerate(new))
            if len(self._remembered) > REMEMBERED_MESSAGES:
                self._remembered = {}
            self._remembered.update((text, known[text]) for text in new[-REMEMBERED_MESSAGES:])
        return [self.follow(texts, [known[text] for text in texts]) for texts in dialogs]

    def read(self, spotted: Spotted, marks: Iterable[NumberedMark]) -> dict[int, Reading]:
        """By number, the readings of the messages that hold anything."""
        marked, (spots, loose) = defaultdict(list), spotted
        for number, start, end, item_id in marks:
            marked[number].append(marking(start, end, self.lexicon.iri_of(item_id), item_id))
        return {
            number: Reading(marked.get(number, ()), spots.get(number, ()), loose.get(number, ()))
            for number in {*marked, *spots, *loose}
        }

    def narrowed(self, spotted: Spotted) -> tuple[Spotted, set[str | None]]:
        """If these are all the messages: without the loose words that are nobody's, and the items that are namesakes.

        Naming any other item changes nothing later in a dialog.
        """
        entries = {spot.entry for spots in spotted.spots.values() for spot in spots}
        people = {word for entry in entries for word in self._name_parts(entry)}
        loose = {
            number: words
            for number, words in spotted.loose.items()
            if any(word in people for *_, word in words)
        }
        titles = (self.lexicon.titled(entry.words) for entry in entries if entry.item_id)
        return spotted._replace(loose=loose), {item.item_id for own in titles if len(own) > 1 for item in own}

    def follow(
        self,
        texts: Sequence[str],
        readings: Iterable[Reading],
        annotations: Sequence[Iterable[tuple[int, int, str]]] | None = None,
    ) -> list[list[Mention]]:
        """`annotations` has the start, end and id of each message's items, which win over guesses."""
        people: dict[str, Entry] = {}  # those named so far, by first name and by surname
        items: set[str | None] = set()
        linked = []
        for position, (marks, spots, loose) in enumerate(readings):
            mentions = list(marks)
            for spot in spots:
                for word in self._name_parts(spot.entry):
                    people[word] = spot.entry
            if people and loose:
                spots = _with_people(spots, loose, people)
            if spots:
                for spot in spots:
                    typed = self._typed(spot, items)
                    # The tail of a mark such as `@big-fish` is no title.
                    if not (marks and any(_overlap(typed, mark) for mark in marks)):
                        mentions.append(typed)
                mentions.sort(key=_place)
            if annotations:
                mentions = self._annotated(mentions, annotations[position])
            if self._corrections:
                mentions = self._corrected(mentions, self._corrections.find(texts[position]))
            for mention in mentions:
                items.add(mention.item_id)
            linked.append(mentions)
        return linked

    def __reduce__(self) -> tuple[type[Linker], tuple[Lexicon]]:
        return Linker, (self.lexicon,)

    def _name_parts(self, entry: Entry) -> Sequence[str]:
        return self.language.first_and_last(entry.words) if entry.form == "person" else ()

    def _typed(self, spot: Spot, named: set[str | None]) -> Mention:
        """Of the items with a title: that of the year typed, then those already named, then the best known."""
        start, end, entry, confidence, year = spot
        alternatives: tuple[str, ...] = ()
        if entry.item_id:
            entry, *others = sorted(
                self.lexicon.titled(entry.words),
                key=lambda item: (years_apart(item, year), item.item_id not in named),
            )
            alternatives = tuple(str(other.item_id) for other in others[:ALTERNATIVES])
        return Mention(
            start, end, entry.iri, entry.item_id, entry.kind, False, "linker", confidence, alternatives
        )

    def _annotated(self, mentions: list[Mention], spans: Iterable[tuple[int, int, str]]) -> list[Mention]:
        is_complete = self.lexicon.config.get("annotation_coverage", 1.0) >= COMPLETE
        marks = [mention for mention in mentions if mention.marked]
        marked = {mark.item_id for mark in marks}
        items = marks + [
            Mention(start, end, self.lexicon.iri_of(item_id), item_id, ITEM, False, "annotation")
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


def marking(start: int, end: int, iri: str | None, item_id: str | None) -> Mention:
    return Mention(start, end, iri, item_id, ITEM, True, "mark")


def _with_people(spots: Sequence[Spot], loose: Iterable[Word], people: Mapping[str, Entry]) -> Sequence[Spot]:
    """With the first names and surnames of people whom the dialog has named."""
    found = {
        start: Spot(start, end, people[word], _GUESSED, None) for start, end, word in loose if word in people
    }
    return [*(spot for spot in spots if spot.start not in found), *found.values()] if found else spots


def _place(mention: Mention) -> tuple[int, int]:
    return mention.start, mention.end


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def is_whole_message(correction: Correction, language: Language) -> bool:
    """A text that is only its words, such as "Up", stands for that message and not for all that hold it."""
    return language.fold_name(correction.text) == language.fold_name(correction.words)


def _spaced(text: Text) -> str:
    return f" {' '.join(text.words)} "
