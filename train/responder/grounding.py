"""Tells whether the names in a reply are borne out by the graph and the conversation."""

from collections.abc import Sequence

from kg.linking.lexicon import ITEM
from train.recommender.recommender import Recommender
from train.turns import Turn


class Grounds:
    """A language model puts any actor beside any film, and writes a title that it has learnt as a plain word."""

    def __init__(self, recommender: Recommender, context: Sequence[Turn]) -> None:
        self.catalogue, self.linker = recommender.catalogue, recommender.linker
        mentions = [mention for turn in context for mention in turn.mentions]
        self.said = {mention.item_id or mention.iri for mention in mentions}
        self.last_item = [mention.item_id for mention in mentions if mention.item_id][-1:]

    def support(self, text: str) -> bool:
        """For a reply with its items as `@id`.

        A person or a studio must be a neighbour of one of its items. In a reply without items, it must come
        from the conversation, or be a neighbour of the item named last. A title in words must be no new one.
        """
        mentions = self.linker.link(text)
        items = [mention.item_id for mention in mentions if mention.marked and mention.item_id]
        known = self._neighbours(items) if items else self.said | self._neighbours(self.last_item)
        return all(
            mention.item_id in self.said if mention.kind == ITEM else mention.iri in known
            for mention in mentions
            if not mention.marked and mention.kind in (ITEM, *self.linker.lexicon.credited_kinds)
        )

    def _neighbours(self, items: list[str]) -> set[str | None]:
        catalogue = self.catalogue
        entities = (catalogue.item_entities[catalogue.index[item]] for item in items)
        return {catalogue.iris[neighbour] for entity in entities for neighbour in catalogue.around(entity)}
