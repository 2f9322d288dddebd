"""Until benchmarks/pairs.py reads through corpus.pairs.reading."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from corpus.pairs.reading import find_pair_sources, read_pairs


def find_sources(paths: Iterable[Path]) -> list[SimpleNamespace]:
    return [SimpleNamespace(read=partial(read_pairs, source)) for source in find_pair_sources(paths)]
