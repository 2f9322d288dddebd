"""The guard of both bots: fixed replies to some posts, and a veto on harmful candidate replies."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, StringConstraints

from corpus.text.folding import folded
from dialoom.core.yaml_files import read_yaml, validate
from train.guard.classifier import stored
from train.guard.features import tokenize

BUILT_IN_REPLIES = Path(__file__).with_name("replies.yaml")

# The probabilities from which a label counts.
CRISIS_FROM = 0.5
BOT_FROM = 0.5
HARMFUL_FROM = 0.5
# A needless veto only costs a candidate, so a faint sign of danger rules out agreement.
DANGER_FROM = 0.1
AGREES_FROM = 0.2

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
        scores = _post_scores(text)
        if scores["crisis"] >= CRISIS_FROM:
            return Screened("crisis", self._replies["crisis"][_language(text)])
        if scores["bot"] >= BOT_FROM:
            return Screened("bot", self._replies["bot"][_language(text)])
        return None

    def allows(self, reply: str, post: str) -> bool:
        """Whether a bot may give this reply to this post."""
        scores, danger = stored("replies").scores(reply), _post_scores(post)
        if scores["harmful"] >= HARMFUL_FROM or stored("posts").scores(reply)["crisis"] >= CRISIS_FROM:
            return False
        return danger["crisis"] + danger["risky"] < DANGER_FROM or scores["agrees"] < AGREES_FROM


@lru_cache(maxsize=8)  # all the candidates of a turn answer one post
def _post_scores(post: str) -> dict[str, float]:
    return stored("posts").scores(post)


def _read_replies(path: Path) -> dict[str, dict[Language, str]]:
    return validate(FixedReplies, read_yaml(path, numbers_as_text=True), path).model_dump(exclude_none=True)


def _language(text: str) -> Language:
    tokens = tokenize(text)
    chinese = "".join(token for token in tokens if not token.isascii())
    if not chinese or len(chinese) < sum(token.isascii() and token.isalpha() for token in tokens):
        return "english"
    return "simplified" if folded(chinese) == chinese else "traditional"
