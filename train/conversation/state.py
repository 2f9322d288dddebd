"""What the seeker wants, likes and has asked, at one point of a conversation."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from train.conversation.facts import YEAR, Condition, Facet, Facts
from train.conversation.wording import Aspect

GIVEN = -1  # the turn of a want that the caller gave as data
QUESTIONS = ("question", "about", "why", "personal")  # the acts that ask something


class Want(NamedTuple):
    """A demand or a taste is met by any of its conditions. A refusal rules out items that have them all."""

    stance: Literal["demand", "taste", "refusal"]
    conditions: tuple[Condition, ...]
    turn: int

    @property
    def id(self) -> str:
        """Stays the same as the conversation goes on. Said again later, it is a new want."""
        return f"{self.turn}:" + "+".join(map(condition_key, self.conditions))

    @property
    def role(self) -> str:
        return condition_role(self.conditions[0])

    def met_by(self, facts: Facts) -> np.ndarray:
        """True for the items that the release shows to meet it."""
        return (facts.lacking if self.stance == "refusal" else facts.having_any)(self.conditions)


class Question(NamedTuple):
    act: str
    item: int | None
    roles: list[tuple[str, ...]]  # for each thing asked, the roles that it may mean
    conditions: list[Condition]  # to confirm or deny
    is_stranger: bool  # it names an item that the catalogue lacks
    aspect: Aspect | None


@dataclass
class State:
    """Items are the catalogue's columns."""

    wants: list[Want] = field(default_factory=list)
    opinions: dict[int, bool] = field(default_factory=dict)
    seen: dict[int, None] = field(default_factory=dict)
    named: dict[int, None] = field(default_factory=dict)
    offered: list[int] = field(default_factory=list)  # by the latest turn that offered any
    last_offer: int = -1  # that turn
    all_offered: list[int] = field(default_factory=list)
    focus: int | None = None  # what "it" means
    people: tuple[Condition, ...] = ()  # who "he" or "she" is
    prompts: int = 0  # the recommender's turns so far
    short_answers: dict[str, str] = field(default_factory=dict)  # the acts that yes and no stand for now
    # Of the seeker's latest turn:
    act: str = "greet"
    questions: list[Question] = field(default_factory=list)
    is_news: bool = False  # it changed a want or an opinion
    has_unread_wish: bool = False  # it asked for something that is no facet
    stranger: str = ""  # a title that it liked, and that the catalogue lacks
    example: int | None = None  # "more like that"
    wants_several: bool = False
    is_grateful: bool = False

    @property
    def liked(self) -> list[int]:
        return [item for item, is_liked in self.opinions.items() if is_liked]

    @property
    def disliked(self) -> list[int]:
        return [item for item, is_liked in self.opinions.items() if not is_liked]


def condition_key(condition: Condition) -> str:
    return (
        condition.key if isinstance(condition, Facet) else f"{condition.first or ''}-{condition.last or ''}"
    )


def condition_role(condition: Condition) -> str:
    return condition.roles[0] if isinstance(condition, Facet) else YEAR
