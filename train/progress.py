"""How long work tells its caller how far it is."""

from collections.abc import Callable

OnProgress = Callable[[int, int | None], None]
"""Takes the count done, and the total if that is known."""


def silently(done: int, total: int | None) -> None:
    pass
