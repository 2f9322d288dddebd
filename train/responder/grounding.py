"""Tells which generated words may be said: a language model invents casts, plots and a life of its own."""

from collections.abc import Sequence

from kg.linking.lexicon import ITEM
from train.conversation.wording import Phrases, Wording
from train.recommender.recommender import Recommender
from train.responder.tokenizer import NEW_ITEM, SENTENCE_MARKS
from train.turns import Turn


class HarmlessSentences:
    """The sentences that make a move, such as offering an item, in phrases known to claim nothing."""

    def __init__(self, wording: Wording) -> None:
        self.language = wording.language
        anywhere = dict.fromkeys(wording.folded(wording.harmless["any"]), False)
        self.moves = {
            move: Phrases(anywhere | dict.fromkeys(wording.folded(phrases), True))
            for move, phrases in wording.harmless.items()
            if move != "any"
        }

    def of(self, words: Sequence[str], move: str) -> list[str]:
        """The first of a reply's sentences that makes the move, if any does."""
        sentence: list[str] = []
        for word in words:
            sentence.append(word)
            if word in SENTENCE_MARKS:
                if self._makes(sentence, self.moves[move]) and (move != "ask" or word == "?"):
                    return sentence
                sentence = []
        return []

    def _makes(self, sentence: list[str], phrases: Phrases[bool]) -> bool:
        words = self.language.read(" ".join(sentence).replace(NEW_ITEM, "xitem")).words
        at, is_made = 0, False
        while found := phrases.at(words, at, len(words)):
            at, is_move = found[-1]
            is_made |= is_move
        return is_made and at == len(words)


class Grounds:
    """For the published model, which says what it likes as long as the graph bears out the names."""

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
