"""Cases to learn from or be scored on: the turns so far, and the items that the next turn names."""

from collections.abc import Sequence
from typing import NamedTuple

from train.turns import Dialog, Turn


class Case(NamedTuple):
    dialog: int
    """The dialog's place in the list that was given."""
    context: list[Turn]
    items: list[str]
    new_items: list[str]
    """The items that were no target of an earlier turn."""
    by_recommender: bool


def find_cases(dialogs: Sequence[Dialog]) -> list[Case]:
    """Every turn, by either speaker, that has context and names an item."""
    cases = []
    for number, dialog in enumerate(dialogs):
        seen: set[str] = set()
        for position, turn in enumerate(dialog.turns):
            items = dialog.targets(turn)
            if items and position:
                new = [item for item in items if item not in seen]
                cases.append(Case(number, dialog.turns[:position], items, new, turn.role == "recommender"))
            seen.update(items)
    return cases
