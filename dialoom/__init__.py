"""Reproducible data releases from raw dialogs, and grounded chatbots trained on them.

    >>> import dialoom
    >>> dialoom.init("demo").build()
    >>> dialoom.load("demo/models/recommender").recommend("I loved Alien", k=3)

Importing this loads neither torch nor Dask.
"""

from dialoom.core.errors import DialoomError, InputError
from dialoom.loading import Release, load
from dialoom.running import Workspace, init, run

__all__ = ["DialoomError", "InputError", "Release", "Workspace", "init", "load", "run"]
