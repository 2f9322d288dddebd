"""A trained KBRD chatbot: the responder with the recommender it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

import torch
from pydantic import BaseModel

from train.decoding import Candidate
from train.guard.guard import Guard, Screened
from train.loop import OnProgress, silently
from train.recommender.recommender import Item, Recommender
from train.responder.data import Window, count_tokens, encode_turn, latest_turns
from train.responder.generation import ranked, write_candidates
from train.responder.grounding import Grounds
from train.responder.network import ResponderNetwork
from train.responder.settings import Decoding, ResponderSettings
from train.responder.tokenizer import NAMED_ITEM, NEW_ITEM, holds_cut_up_detail, join_words, tokenize
from train.saving import ModelFiles, copy_files
from train.turns import Conversation, Message, Turn, as_messages
from train.vocabulary import Vocabulary

RECOMMENDER = "recommender"
CONTEXTS_PER_BATCH = 32
# Composed, for when no written candidate may be said.
PLAIN_OFFER = ["how", "about", NEW_ITEM, "?"]
PLAIN_QUESTION = ["what", "would", "you", "like", "?"]


class Config(BaseModel, frozen=True):
    format: Literal[1] = 1
    settings: ResponderSettings
    words: list[str]


FILES = ModelFiles("responder", Config, config="responder.json", weights="responder.safetensors")


class Reply(NamedTuple):
    words: list[str]
    items: list[Item]
    screened: Screened | None = None

    @property
    def guard(self) -> str | None:
        """Why the guard gave the reply, if it did: crisis or bot."""
        return self.screened.kind if self.screened else None

    @property
    def text(self) -> str:
        return self._with([item.title for item in self.items])

    @property
    def message(self) -> Message:
        """The reply as the conversation's next message, with its items as `@id`."""
        return Message(role="recommender", text=self._with([f"@{item.id}" for item in self.items]))

    def __repr__(self) -> str:
        return f"Reply(text={self.text!r}, items={self.items}, guard={self.guard!r})"

    def _with(self, names: list[str]) -> str:
        return self.screened.reply if self.screened else join_words(self.words, names)


@dataclass(frozen=True, repr=False)
class Responder:
    network: ResponderNetwork
    vocabulary: Vocabulary
    settings: ResponderSettings
    recommender: Recommender
    guard: Guard = field(default_factory=Guard)

    def __repr__(self) -> str:
        sizes = f"{len(self.vocabulary):,} words and {len(self.recommender.catalogue):,} items"
        return f"<Responder with {sizes}: .reply(text or turns).text>"

    def save(self, folder: Path | str) -> None:
        """Write a folder that chats alone, with a copy of the recommender's."""
        copy_files(self.recommender.folder, Path(folder, RECOMMENDER))
        config = Config(settings=self.settings, words=self.vocabulary.tokens)
        FILES.save(Path(folder), config, self.network.state_dict())

    @classmethod
    def load(cls, folder: Path | str, guard: Guard | None = None) -> Self:
        with FILES.loading(folder) as (config, weights):
            recommender = Recommender.load(Path(folder, RECOMMENDER))
            network = ResponderNetwork(config.settings, len(config.words), recommender.width)
            network.load_state_dict(weights)
        recommender.link([])  # loads the linker now, not in the first turn
        vocabulary = Vocabulary(config.words, ignore_case=True)
        return cls(network.eval(), vocabulary, config.settings, recommender, guard or Guard())

    def reply(self, messages: Conversation, decoding: Decoding | None = None) -> Reply:
        """The recommender's next turn, after what the seeker says or after a list of messages."""
        return self.replies([self.recommender.link(as_messages(messages))], decoding)[0]

    def replies(
        self,
        contexts: Sequence[Sequence[Turn]],
        decoding: Decoding | None = None,
        on_progress: OnProgress = silently,
    ) -> list[Reply]:
        """The next turn of each linked conversation, written in batches of like length."""
        windows = [self._window(context) for context in contexts]
        screenings = enumerate(self.guard.screen(_awaiting_reply(context)) for context in contexts)
        written = {index: Reply([], [], screened) for index, screened in screenings if screened}
        unscreened = (index for index in range(len(contexts)) if index not in written)
        order = sorted(unscreened, key=lambda index: count_tokens(windows[index]))
        for start in range(0, len(order), CONTEXTS_PER_BATCH):
            batch = order[start : start + CONTEXTS_PER_BATCH]
            replies = self._write(
                [contexts[i] for i in batch], [windows[i] for i in batch], decoding or Decoding()
            )
            written.update(zip(batch, replies, strict=True))
            on_progress(len(written), len(contexts))
        return [written[index] for index in range(len(contexts))]

    def _window(self, context: Sequence[Turn]) -> Window:
        turns = [encode_turn(turn, self.vocabulary, self.settings.turn_tokens) for turn in tokenize(context)]
        return latest_turns(turns, self.settings.context_tokens)

    def _write(
        self, contexts: list[Sequence[Turn]], windows: list[Window], decoding: Decoding
    ) -> list[Reply]:
        offers = self._best_items(contexts, decoding.max_items)
        users, limits = self.recommender.user_vectors(contexts), torch.tensor(list(map(len, offers)))
        written = write_candidates(self.network, windows, users, limits, decoding)
        return [
            self._choose(*each, decoding) for each in zip(written, contexts, windows, offers, strict=True)
        ]

    def _choose(
        self,
        candidates: list[Candidate],
        context: Sequence[Turn],
        window: Window,
        items: list[Item],
        decoding: Decoding,
    ) -> Reply:
        """The best candidate that is safe and whose names are grounded, and failing that a plain one."""
        wordings = (
            self.vocabulary.decode(candidate.ids) for candidate in ranked(candidates, window, decoding)
        )
        replies = [Reply(words, items[: words.count(NEW_ITEM)]) for words in wordings]
        grounds = Grounds(self.recommender, context)
        post = _awaiting_reply(context)
        for reply in replies:
            if self.is_safe(reply.words, post) and grounds.support(reply.message.text):
                return reply
        return Reply(PLAIN_OFFER, items[:1]) if replies[0].items else Reply(PLAIN_QUESTION, [])

    def is_safe(self, words: Sequence[str], post: str = "") -> bool:
        """Titles are the catalogue's own and may hold any word or number, so the guard does not see them."""
        untitled = ["this one" if word in (NEW_ITEM, NAMED_ITEM) else word for word in words]
        return not holds_cut_up_detail(words) and self.guard.allows(join_words(untitled, []), post)

    def _best_items(self, contexts: list[Sequence[Turn]], count: int) -> list[list[Item]]:
        """Up to `count` items that are new to each dialog.

        Titles are compared as well as ids: a catalogue may list one twice, and the linker may miss one.
        """
        catalogue = self.recommender.catalogue
        offers = []
        for context, log_probs in zip(
            contexts, self.recommender.item_log_probs(contexts, mask_named=True), strict=True
        ):
            named = [catalogue.index[m.item_id] for turn in context for m in turn.mentions if m.item_id]
            titles = {catalogue.titles[column] for column in named}
            said = "\n".join(turn.text for turn in context)
            items: list[Item] = []
            for column in log_probs.argsort(descending=True, stable=True).numpy():
                if len(items) == count or not log_probs[column].isfinite():
                    break
                if (title := catalogue.titles[column]) not in titles and title not in said:
                    titles.add(title)
                    items.append(Item(catalogue.ids[column], title, log_probs[column].exp().item()))
            offers.append(items)
        return offers


def _awaiting_reply(context: Sequence[Turn]) -> str:
    """What the seeker has said since the recommender last spoke."""
    return context[-1].text if context and context[-1].role == "seeker" else ""
