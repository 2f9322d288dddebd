"""Links the mentions in a dialog. Loading it needs neither the graph nor a heavy library."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from kg.linking.lexicon import CONFIG, TABLES, Entry, Lexicon
from kg.linking.spotter import Spot, Spotter, year_after
from kg.linking.words import ITEM, MARK, POSSESSIVES, Text, first_and_last, key_of, marked_id

REMEMBERED_MESSAGES = 2**14


class Mention(NamedTuple):
    """`start` and `end` index the text as given. `iri` is None for an item that the graph lacks."""

    start: int
    end: int
    iri: str | None
    item_id: str | None
    kind: str
    marked: bool


class _Reading(NamedTuple):
    """A message on its own."""

    text: Text
    spots: list[Spot]
    mentions: list[Mention]


class Linker:
    FILES = (CONFIG, *TABLES.values())

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._spotter = Spotter(lexicon)
        # A chat sends its earlier messages again with every turn.
        self._read = lru_cache(REMEMBERED_MESSAGES)(self._read_afresh)

    @classmethod
    def load(cls, folder: Path | str) -> "Linker":
        """From the output of `link-entities`, a release, or any folder that holds FILES."""
        return cls(Lexicon.load(Path(folder)))

    def link(self, text: str) -> list[Mention]:
        return self.link_dialog([text])[0]

    def link_dialog(self, texts: Iterable[str]) -> list[list[Mention]]:
        """Each message's mentions, in order. They depend on earlier messages, never on later ones."""
        people: dict[str, Entry] = {}  # by first name and by surname
        items: set[str | None] = set()
        linked = []
        for message in texts:
            text, spots, mentions = self._read(message)
            for spot in spots:
                if spot.entry.form == "person":
                    people.update(dict.fromkeys(first_and_last(spot.entry.words), spot.entry))
            if (spots and items) or (people and not people.keys().isdisjoint(text.words)):
                resolved = self._with_namesakes(text, self._with_people(text, spots, people), items)
                if resolved != spots:
                    mentions = self._mentions(text, resolved)
            for mention in mentions:
                items.add(mention.item_id)
            linked.append(list(mentions))
        return linked

    def __reduce__(self) -> tuple[type["Linker"], tuple[Lexicon]]:
        return Linker, (self.lexicon,)

    def _read_afresh(self, message: str) -> _Reading:
        text = Text(message, self._spotter.read_word)
        spots = self._spotter.spot(text)
        if spots:
            spots = self._with_namesakes(text, spots, set())
        return _Reading(text, spots, self._mentions(text, spots) if spots or MARK in message else [])

    def _with_people(self, text: Text, spots: list[Spot], people: dict[str, Entry]) -> list[Spot]:
        """Add the first names and surnames of people whom the dialog has named."""
        sure = {
            at
            for s in spots
            if s.end - s.start > 1 or s.entry.form == "alias"
            for at in range(s.start, s.end)
        }
        found = {
            at: Spot(at, at + 1, people[word])
            for at, word in enumerate(text.words)
            if word in people and at not in sure and self._spotter.stands_alone(text, at)
        }
        return [*(spot for spot in spots if spot.start not in found), *found.values()]

    def _with_namesakes(self, text: Text, spots: list[Spot], named: set[str | None]) -> list[Spot]:
        """Of items that share a title: the one of the year typed after it, else one the dialog has named."""
        chosen = []
        for spot in spots:
            if spot.entry.item_id and (namesakes := self.lexicon.namesakes.get(key_of(spot.entry.words))):
                year = year_after(text, spot.end)
                best = max(namesakes, key=lambda e: (bool(year) and e.year == year, e.item_id in named))
                spot = spot._replace(entry=best)
            chosen.append(spot)
        return chosen

    def _mentions(self, text: Text, spots: list[Spot]) -> list[Mention]:
        offsets, iris = text.offsets(), self.lexicon.item_iris
        mentions = []
        for start, end, entry in spots:
            possessive = not entry.item_id and text.typed[end - 1].endswith(POSSESSIVES)
            stop = offsets[2 * end - 1] - 2 * possessive
            mentions.append(Mention(offsets[2 * start], stop, entry.iri, entry.item_id, entry.kind, False))
        for at, word in enumerate(text.words):
            if word == MARK and (item_id := marked_id(text.typed[at], iris)):
                start = offsets[2 * at]
                mentions.append(Mention(start, start + 1 + len(item_id), iris[item_id], item_id, ITEM, True))
        return sorted(mentions)
