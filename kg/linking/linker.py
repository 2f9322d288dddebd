"""Links the mentions in a dialog. Loading it needs neither the graph nor a heavy library."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from kg.languages.language import MARK, Text, key_of
from kg.linking.lexicon import CONFIG, ITEM, TABLES, Entry, Lexicon
from kg.linking.marks import MarkFinder
from kg.linking.spotter import Spot, Spotter, settled_words, year_after, years_apart

REMEMBERED_MESSAGES = 256


class Mention(NamedTuple):
    """`start` and `end` index the text as given. `iri` is None for an item that the graph lacks."""

    start: int
    end: int
    iri: str | None
    item_id: str | None
    kind: str
    marked: bool


class Linker:
    FILES = (CONFIG, *TABLES.values())

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.language = lexicon.language
        self.marks = MarkFinder(lexicon.item_iris)
        self._spotter = Spotter(lexicon)
        # A chat sends its earlier messages again with every turn.
        self._read = lru_cache(REMEMBERED_MESSAGES)(self._spotter.read)

    @classmethod
    def load(cls, folder: Path | str) -> Linker:
        """From the output of `link-entities`, a release, or any folder that holds FILES."""
        return cls(Lexicon.load(Path(folder)))

    def link(self, text: str) -> list[Mention]:
        return self.link_dialog([text])[0]

    def link_dialog(self, texts: Iterable[str]) -> list[list[Mention]]:
        """Each message's mentions, in order. They depend on earlier messages, never on later ones."""
        people: dict[str, Entry] = {}  # those named so far, by first name and by surname
        items: set[str | None] = set()
        linked = []
        for message in texts:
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
                mentions.sort()
            for mention in mentions:
                items.add(mention.item_id)
            linked.append(mentions)
        return linked

    def __reduce__(self) -> tuple[type[Linker], tuple[Lexicon]]:
        return Linker, (self.lexicon,)

    def _marks(self, message: str) -> list[Mention]:
        iris = self.lexicon.item_iris
        return [
            Mention(start, end, iris[item_id], item_id, ITEM, True)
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
        for start, end, entry in spots:
            first, stop = offsets[2 * start], offsets[2 * end - 1]
            if entry.item_id:
                entry = self._namesake(entry, year_after(text, end), named)
            else:
                stop -= self.language.ending_length(text.typed[end - 1])
            mentions.append(Mention(first, stop, entry.iri, entry.item_id, entry.kind, False))
        return mentions

    def _namesake(self, entry: Entry, year: int | None, named: set[str | None]) -> Entry:
        """Of the items with this title: that of the year typed, else one already named, else the best known."""
        namesakes = self.lexicon.titles[key_of(entry.words)]
        return min(namesakes, key=lambda item: (years_apart(item, year), item.item_id not in named))


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end
