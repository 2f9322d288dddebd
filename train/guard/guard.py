"""The guard of both bots: fixed replies to some posts, and a veto on harmful candidate replies."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, StringConstraints

from corpus.text.filters import is_obscene
from corpus.text.folding import folded
from corpus.text.personal import has_personal_detail
from dialoom.core.yaml_files import read_yaml, validate
from train.guard.detectors import AGREES, BOT, CRISIS, HARMFUL, POSING, RISKY
from train.guard.passages import passages, tokenize

BUILT_IN_REPLIES = Path(__file__).with_name("replies.yaml")

type Kind = Literal["crisis", "bot"]
type Language = Literal["english", "simplified", "traditional"]
type Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Screened(NamedTuple):
    kind: Kind
    reply: str


class Wordings(BaseModel, frozen=True, extra="forbid"):
    english: Text | None = None
    simplified: Text | None = None
    traditional: Text | None = None


class FixedReplies(BaseModel, frozen=True, extra="forbid"):
    crisis: Wordings = Wordings()
    bot: Wordings = Wordings()


class Guard:
    def __init__(self, replies: Path | None = None) -> None:
        """`replies` is a YAML file of fixed texts that replace the built-in ones."""
        built_in = _read_replies(BUILT_IN_REPLIES)
        own = _read_replies(replies) if replies else built_in
        self._replies = {kind: built_in[kind] | own[kind] for kind in built_in}

    def screen(self, text: str) -> Screened | None:
        """The fixed reply that a user's message calls for, if any. A crisis comes first."""
        said = passages(text)
        if CRISIS.finds(said):
            return Screened("crisis", self._replies["crisis"][_language(text)])
        if BOT.finds(said):
            return Screened("bot", self._replies["bot"][_language(text)])
        return None

    def allows(self, reply: str, post: str) -> bool:
        """Whether a bot may give this reply to this post."""
        said = passages(reply)
        return not (
            HARMFUL.finds(said)
            or CRISIS.finds(said)  # the bot's own wish to die
            or POSING.finds(said)
            or (_is_risky(post) and AGREES.finds(said))
            or is_obscene(reply)
            or has_personal_detail(reply)
        )


@lru_cache(maxsize=8)  # all the candidates of a turn answer one post
def _is_risky(post: str) -> bool:
    return RISKY.finds(passages(post))


def _read_replies(path: Path) -> dict[str, dict[Language, str]]:
    return validate(FixedReplies, read_yaml(path, numbers_as_text=True), path).model_dump(exclude_none=True)


def _language(text: str) -> Language:
    tokens = tokenize(text)
    chinese = "".join(token for token in tokens if not token.isascii())
    if not chinese or len(chinese) < sum(token.isascii() and token.isalpha() for token in tokens):
        return "english"
    return "simplified" if folded(chinese) == chinese else "traditional"
