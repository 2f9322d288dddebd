"""Spares a command's process the work that only a long-lived one gains from."""

import sys
from collections.abc import Sequence
from types import ModuleType


class _NoPandas:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def import_arrow_without_pandas() -> None:
    """Arrow imports pandas to ask whether its first list is a Series, which triples the time that it takes to load.

    It asks once. Told that there is none, it never asks again, and pandas stays there for whoever imports it.
    """
    import pyarrow

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)
