"""A trained KBRD chatbot: the responder with the recommender it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import torch
from pydantic import BaseModel
from torch import Tensor

from train.conversation.choosing import Choice, Criteria, Wishes, choose
from train.conversation.composing import Composer, next_move
from train.guard.guard import Guard
from train.loop import OnProgress, silently
from train.recommender.answers import as_data
from train.recommender.recommender import Item, Recommender
from train.responder.data import RECENT_TURNS, Window, count_tokens, encode_turn, latest_turns
from train.responder.generation import ranked, write_candidates
from train.responder.grounding import Grounds, HarmlessSentences
from train.responder.network import ResponderNetwork
from train.responder.settings import Decoding, ResponderSettings
from train.responder.tokenizer import NAMED_ITEM, NEW_ITEM, holds_cut_up_detail, join_words, tokenize
from train.saving import ModelFiles, copy_files
from train.turns import Conversation, Message, Turn
from train.vocabulary import Vocabulary

RECOMMENDER = "recommender"
CONTEXTS_PER_BATCH = 64
HARMLESS_TOKENS = 16  # a sentence that claims nothing is short, and comes early


class Config(BaseModel, frozen=True):
    format: Literal[1, 2] = 2
    settings: ResponderSettings
    words: list[str]


FILES = ModelFiles("responder", Config, config="responder.json", weights="responder.safetensors")


def _from_format_1(config: Config, weights: dict[str, Tensor]) -> tuple[ResponderSettings, dict[str, Tensor]]:
    """The same model in today's terms. Its encoder is as deep as its decoder, and later parts have no effect."""
    settings = config.settings
    return settings.model_copy(update={"encoder_layers": settings.layers}), weights | {
        "input_scale": torch.tensor(1.0),
        "own_slopes": torch.zeros(settings.heads, 1, 1),
        "from_previous.weight": torch.zeros(settings.width, settings.width),
    }


class Reply(NamedTuple):
    text: str
    items: list[Item]
    """Those that the reply recommends."""
    message: Message
    """The reply as the conversation's next message, with its items as `@id`."""
    composed: bool
    """It was put together from fixed wordings and the release's facts, not generated."""
    guard: str | None
    """Why the guard gave the reply, if it did: crisis or bot."""
    data: dict[str, Any]
    """What `chat kbrd --jsonl` prints: all this, the state, and why each item fits."""

    def __repr__(self) -> str:
        return (
            f"Reply(text={self.text!r}, items={self.items}, composed={self.composed}, guard={self.guard!r})"
        )


class _Written(NamedTuple):
    text: str
    marked: str
    items: list[Item]
    composed: bool = True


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
            settings, weights = (
                _from_format_1(config, weights) if config.format == 1 else (config.settings, weights)
            )
            network = ResponderNetwork(settings, len(config.words), recommender.width)
            network.load_state_dict(weights)
        recommender.listener.follow([])  # loads the linker and the facts now, not in the first turn
        vocabulary = Vocabulary(config.words, ignore_case=True)
        return cls(network.eval(), vocabulary, settings, recommender, guard or Guard())

    def reply(
        self,
        messages: Conversation,
        decoding: Decoding | None = None,
        *,
        require: Criteria | None = None,
        exclude: Criteria | None = None,
        drop: Sequence[str] = (),
    ) -> Reply:
        """The recommender's next turn, after what the seeker says or after a list of messages."""
        return self.replies([Wishes.of(messages, require, exclude, drop)], decoding)[0]

    def replies(self, requests: Sequence[Wishes], decoding: Decoding | None = None) -> list[Reply]:
        decoding = decoding or Decoding()
        choices = choose(self.recommender, requests, [decoding.max_items] * len(requests))
        return [self._reply(*each, decoding) for each in zip(requests, choices, strict=True)]

    def generate(
        self,
        contexts: Sequence[Sequence[Turn]],
        limits: Sequence[int],
        decoding: Decoding,
        on_progress: OnProgress = silently,
    ) -> list[list[list[str]]]:
        """The Transformer's candidates for each context, as words, best first. `limits` has the most items for each."""
        windows = [self._window(context) for context in contexts]
        order = sorted(range(len(contexts)), key=lambda index: count_tokens(windows[index]))
        users, most = self.recommender.user_vectors(contexts), torch.tensor(limits)
        written = {}
        for batch in map(list, batched(order, CONTEXTS_PER_BATCH, strict=False)):
            found = write_candidates(
                self.network, [windows[index] for index in batch], users[batch], most[batch], decoding
            )
            for index, candidates in zip(batch, found, strict=True):
                written[index] = [
                    self.vocabulary.decode(c.ids) for c in ranked(candidates, windows[index], decoding)
                ]
            on_progress(len(written), len(contexts))
        return [written[index] for index in range(len(contexts))]

    def is_safe(self, words: Sequence[str], post: str = "") -> bool:
        """Titles are the catalogue's own and may hold any word or number, so the guard does not see them."""
        untitled = ["this one" if word in (NEW_ITEM, NAMED_ITEM) else word for word in words]
        return not holds_cut_up_detail(words) and self.guard.allows(join_words(untitled, []), post)

    def _window(self, context: Sequence[Turn]) -> Window:
        recent = tokenize(context[-RECENT_TURNS:], context[:-RECENT_TURNS])
        turns = [encode_turn(turn, self.vocabulary, self.settings.turn_tokens) for turn in recent]
        return latest_turns(turns, self.settings.context_tokens)

    @cached_property
    def _harmless(self) -> HarmlessSentences:
        return HarmlessSentences(self.recommender.listener.wording)

    def _reply(self, request: Wishes, choice: Choice, decoding: Decoding) -> Reply:
        context = choice.context
        post = context[-1].text if context and context[-1].role == "seeker" else ""
        screened = self.guard.screen(post)
        text, marked, items, composed = (
            _Written(screened.reply, screened.reply, []) if screened else self._write(choice, post, decoding)
        )
        guard = screened.kind if screened else None
        details = as_data(self.recommender, choice, items, request.explain)
        data = {"reply": text, "guard": guard, "composed": composed} | details
        return Reply(text, items, Message(role="recommender", text=marked), composed, guard, data)

    def _write(self, choice: Choice, post: str, decoding: Decoding) -> _Written:
        composer = Composer(self.recommender.listener, choice)
        if self.recommender.config.settings.variant == "paper":
            move, words = "offer", self._as_published(choice, post, decoding)
        else:
            move = next_move(choice)
            words = self._generated(composer, move, post, decoding)
        if not words:
            return self._composed(choice, move, post)
        items = choice.items[: words.count(NEW_ITEM)]
        titles = [composer.title(self.recommender.catalogue.index[item.id]) for item in items]
        marks = [f"@{item.id}" for item in items]
        return _Written(join_words(words, titles), join_words(words, marks), items, composed=False)

    def _as_published(self, choice: Choice, post: str, decoding: Decoding) -> list[str]:
        """The best candidate that is safe and whose names are grounded."""
        grounds, marks = Grounds(self.recommender, choice.context), [f"@{item.id}" for item in choice.items]
        candidates = self.generate([choice.context], [len(marks)], decoding)[0]
        sound = (
            words
            for words in candidates
            if self.is_safe(words, post) and grounds.support(join_words(words, marks))
        )
        return next(sound, [])

    def _generated(self, composer: Composer, move: str, post: str, decoding: Decoding) -> list[str]:
        """The Transformer asks, offers and says goodbye, if it does so without a claim and no fact is called for."""
        needs_facts = composer.state.stranger or (move == "offer" and not composer.is_plain_offer())
        if move not in self._harmless.moves or needs_facts:
            return []
        short = decoding.model_copy(update={"max_tokens": min(decoding.max_tokens, HARMLESS_TOKENS)})
        candidates = self.generate([composer.choice.context], [int(move == "offer")], short)[0]
        kept = (self._harmless.of(words, move) for words in candidates)
        return next((words for words in kept if words and self.is_safe(words, post)), [])

    def _composed(self, choice: Choice, move: str, post: str) -> _Written:
        """If the guard refuses a reply, it is tried without quotations, and then gives way to a neutral one."""
        listener = self.recommender.listener
        for quotes in (True, False):
            composer = Composer(listener, choice, quotes=quotes)
            text, items = composer.reply(move)
            if self.guard.allows(composer.without_names(text), post):
                marked, _ = Composer(listener, choice, marks=True, quotes=quotes).reply(move)
                return _Written(text, marked, items)
        return _Written(composer.say("ask_again"), composer.say("ask_again"), [])
