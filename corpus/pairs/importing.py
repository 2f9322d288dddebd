"""Imports pairs: read, screen, select and write. All but the selection are Dask tasks over files."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import numpy as np
import pyarrow as pa

from corpus.pairs.parts import read_part, write_part
from corpus.pairs.reading import read_source
from corpus.pairs.schema import PAIRS_FILE, SPLITS
from corpus.pairs.screening import Screened, screen_part
from corpus.pairs.selecting import select_pairs
from corpus.pairs.settings import PairSettings
from corpus.pairs.sources import Source
from corpus.pairs.writing import GROUP_ROWS, build_group, join_groups
from corpus.text.preparer import TextPreparer
from corpus.text.removals import KINDS
from dialoom.core.errors import InputError

EXAMPLES_PER_REASON = 3
LARGEST_WAVE = 48

Task = Callable[[], Any]


@dataclass
class ImportSummary:
    """`examples` are places in the input and never its text, which may be what was to be removed."""

    rows_in: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)
    splits: dict[str, int] = field(default_factory=dict)
    near_copies: int = 0

    @property
    def rows_out(self) -> int:
        return self.rows_in - self.dropped.total()

    def drop(self, reason: str, count: int, source: Source, places: Iterable[int]) -> None:
        if count:
            self.dropped[reason] += count
            found = [f"{source.file.name}, {source.unit} {place}" for place in places]
            self.examples[reason] = [*self.examples.get(reason, []), *found][:EXAMPLES_PER_REASON]


def import_pairs(sources: Sequence[Source], folder: Path, settings: PairSettings) -> ImportSummary:
    """Write pairs.parquet and text.json to `folder`, which a cluster's workers must be able to reach."""
    summary = ImportSummary()
    with TemporaryDirectory(prefix=".parts-", dir=folder.absolute(), ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        parts = _read_and_screen(sources, scratch, settings, summary)
        if not summary.rows_out:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary.dropped.most_common())
            raise InputError(
                f"{sources[0].file}: no pair is left of {summary.rows_in:,} rows ({reasons or 'none dropped'}). "
                "Check that the files hold Chinese posts with their responses."
            )
        paths = [part.path for _, part in parts]
        starts = np.cumsum([0, *(part.rows for _, part in parts)])[:-1]
        _select(parts, starts, scratch / "selection", settings, summary)
        tasks = [
            partial(build_group, scratch / "selection", first, paths, starts, settings.segmenter)
            for first in range(0, summary.rows_out, GROUP_ROWS)
        ]
        join_groups(map(_run, _waves(tasks)), folder / PAIRS_FILE)
    TextPreparer(settings).save(folder)
    return summary


def _waves(tasks: Sequence[Task]) -> Iterator[Sequence[Task]]:
    """Ever fewer at a time, since nothing else is left to do while the last wave is written."""
    while tasks:
        size = min(LARGEST_WAVE, 2 * (len(tasks) // 5 + 1))  # even, or one of two cores would wait
        yield tasks[:size]
        tasks = tasks[size:]


def _run(tasks: Iterable[Task]) -> tuple[Any, ...]:
    return dask.compute(*(dask.delayed(task, pure=False)() for task in tasks))


def _read_and_screen(
    sources: Sequence[Source], scratch: Path, settings: PairSettings, summary: ImportSummary
) -> list[tuple[Source, Screened]]:
    read = _run(
        partial(read_source, source, scratch / f"part-{number}", settings.max_malformed_share)
        for number, source in enumerate(sources)
    )
    raw_parts = []
    for source, result in zip(sources, read, strict=True):
        summary.rows_in += result.rows
        summary.drop("malformed", result.malformed, source, result.malformed_places)
        raw_parts += [(source, path) for path in result.paths]

    screened = _run(partial(screen_part, path, settings) for _, path in raw_parts)
    parts = []
    for (source, raw_path), part in zip(raw_parts, screened, strict=True):
        raw_path.unlink()
        for reason, (count, places) in part.dropped.items():
            summary.drop(reason, count, source, places)
        if part.rows:
            parts.append((source, part))
    summary.removed = {kind: sum(int(part.removed[at]) for part in screened) for at, kind in enumerate(KINDS)}
    return parts


def _select(
    parts: Sequence[tuple[Source, Screened]],
    starts: np.ndarray,
    out: Path,
    settings: PairSettings,
    summary: ImportSummary,
) -> None:
    def column(name: str) -> np.ndarray:
        return np.concatenate([read_part(part.path)[name].to_numpy().copy() for _, part in parts])

    selection = select_pairs(column, settings)
    write_part(pa.table({"row": selection.rows, "split": selection.splits}), out)
    summary.splits = dict(zip(SPLITS, np.bincount(selection.splits, minlength=3).tolist(), strict=True))
    summary.near_copies = selection.near_copies
    places = column("place")
    for reason, rows in selection.dropped.items():
        for (source, _), in_part in zip(
            parts, np.split(rows, np.searchsorted(rows, starts[1:])), strict=True
        ):
            summary.drop(reason, len(in_part), source, np.sort(places[in_part])[:EXAMPLES_PER_REASON])
