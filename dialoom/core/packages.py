"""Our import packages. They have generic names, which a user's own train.py or corpus/ can hide."""

import sys
from importlib.util import find_spec
from pathlib import Path

from dialoom.core.errors import InputError

PACKAGES = ("dialoom", "pipeline", "train", "kg", "corpus")
ROOT = Path(__file__).resolve().parents[2]


def require_own_packages() -> None:
    """Looks without importing, which would run the user's script."""
    for name in PACKAGES:
        spec = sys.modules[name].__spec__ if name in sys.modules else find_spec(name)
        found = Path(spec.origin).resolve() if spec and spec.origin else None
        if found != ROOT / name / "__init__.py":
            hider = found.parent if found and found.name == "__init__.py" else found
            raise InputError(f"{hider or name}: hides dialoom's own package '{name}'. Rename it.")
