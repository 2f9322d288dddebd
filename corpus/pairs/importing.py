"""Imports pairs: read, screen, select and write. All but the selection are Dask tasks over files."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpus.formats.conversation import Conversation
from corpus.languages.chinese import LANGUAGE
from corpus.pairs.reading import DETAIL_COLUMNS, PLACES_PER_SOURCE, read_part, read_parts, write_part
from corpus.pairs.schema import PAIRS, PAIRS_FILE, PairSettings
from corpus.pairs.screening import Screened, screen_part
from corpus.pairs.selecting import select_pairs
from corpus.tasks import run_tasks
from corpus.text.cleaning import KINDS
from corpus.text.preparer import TextPreparer, segment_texts
from dialoom.core.errors import InputError
from dialoom.core.formats import Source
from dialoom.core.tables import SPLITS

EXAMPLES_PER_REASON = 3
GROUP_ROWS = 50_000
TASK_BYTES = 2**20  # small files are read together, since a task and a part cost more than they do


@dataclass
class ImportSummary:
    """`examples` are places in the input and never its text, which may be what was to be removed."""

    sources: Sequence[Source[Conversation]] = field(repr=False)
    rows_in: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)
    splits: dict[str, int] = field(default_factory=dict)
    near_copies: int = 0

    @property
    def rows_out(self) -> int:
        return self.rows_in - self.dropped.total()

    def drop(self, reason: str, count: int, places: Iterable[int], cause: str = "") -> None:
        if count:
            self.dropped[reason] += count
            found = [self._name(place) + cause for place in islice(places, EXAMPLES_PER_REASON)]
            self.examples[reason] = [*self.examples.get(reason, []), *found][:EXAMPLES_PER_REASON]

    def _name(self, place: int) -> str:
        records = self.sources[place // PLACES_PER_SOURCE].records
        return f"{records.name}, {records.unit} {place % PLACES_PER_SOURCE}"


def import_pairs(
    sources: Sequence[Source[Conversation]], folder: Path, settings: PairSettings
) -> ImportSummary:
    """Write pairs.parquet and text.json to `folder`, which a cluster's workers must be able to reach."""
    summary = ImportSummary(sources)
    LANGUAGE.segmenter(settings.segmenter)  # loaded once here, and not by each forked worker
    with TemporaryDirectory(prefix=".parts-", dir=folder.absolute(), ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        parts = _read_and_screen(scratch, settings, summary)
        if not summary.rows_out:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary.dropped.most_common())
            raise InputError(
                f"{sources[0].records}: no pair is left of {summary.rows_in:,} rows ({reasons or 'none dropped'}). "
                "Check that the files hold Chinese posts with their responses."
            )
        paths = [part.path for part in parts]
        starts = np.cumsum([0, *(part.rows for part in parts)])[:-1]
        _select(parts, scratch / "selection", settings, summary)
        size = _group_rows(summary.rows_out)
        tasks = [
            partial(_build_group, scratch / "selection", first, size, paths, starts, settings.segmenter)
            for first in range(0, summary.rows_out, size)
        ]
        _write_groups(tasks, folder / PAIRS_FILE)
    TextPreparer(settings).save(folder)
    return summary


def _group_rows(rows: int) -> int:
    """Equal groups, in a number that two or four workers finish together."""
    return math.ceil(rows / (4 * math.ceil(rows / GROUP_ROWS / 4))) if rows > GROUP_ROWS else rows


def _batches(sources: Sequence[Source[Conversation]]) -> Iterator[dict[int, Source[Conversation]]]:
    batch, size = {}, 0
    for number, source in enumerate(sources):
        file = source.records.file
        batch[number] = source
        size += file.path.stat().st_size if file.held is None else len(file.held)
        if size >= TASK_BYTES or number == len(sources) - 1:
            yield batch
            batch, size = {}, 0


def _read_and_screen(scratch: Path, settings: PairSettings, summary: ImportSummary) -> list[Screened]:
    batches = enumerate(_batches(summary.sources))
    raw_paths = []
    for parts in run_tasks(
        partial(read_parts, batch, scratch / f"part-{number}") for number, batch in batches
    ):
        raw_paths += parts.paths
        summary.rows_in += parts.rows + len(parts.damage)
        for place, cause in parts.damage:
            summary.drop("malformed", 1, [place], f": {cause}")

    screened = run_tasks(partial(screen_part, path, settings) for path in raw_paths)
    for raw_path, part in zip(raw_paths, screened, strict=True):
        raw_path.unlink()
        for reason, (count, places) in part.dropped.items():
            summary.drop(reason, count, places)
    summary.removed = {kind: sum(int(part.removed[at]) for part in screened) for at, kind in enumerate(KINDS)}
    return [part for part in screened if part.rows]


def _select(parts: Sequence[Screened], out: Path, settings: PairSettings, summary: ImportSummary) -> None:
    def column(name: str) -> np.ndarray:
        return np.concatenate([read_part(part.path)[name].to_numpy().copy() for part in parts])

    selection = select_pairs(column, settings)
    write_part(pa.table({"row": selection.rows, "split": selection.splits}), out)
    summary.splits = dict(zip(SPLITS, np.bincount(selection.splits, minlength=3).tolist(), strict=True))
    summary.near_copies = selection.near_copies
    places = column("place")
    for reason, rows in selection.dropped.items():
        summary.drop(reason, len(rows), map(int, np.sort(places[rows])))


def _build_group(
    selection: Path, first: int, size: int, parts: Sequence[Path], starts: np.ndarray, segmenter: str
) -> Path:
    """`size` output rows from `first` on. Part i holds the corpus's rows from `starts[i]` on."""
    chosen = read_part(selection).slice(first, size)
    rows = chosen["row"].to_numpy()
    by_part = np.argsort(rows)
    wanted = np.split(rows[by_part], np.searchsorted(rows[by_part], starts[1:]))
    pieces = [
        _take(part, part_rows - start)
        for part, start, part_rows in zip(parts, starts, wanted, strict=True)
        if len(part_rows)
    ]
    table = pa.concat_tables(pieces).take(np.argsort(by_part))

    columns = {name: table[name].combine_chunks() for name in table.column_names}
    columns["pair_id"] = pa.array(np.arange(first, first + len(rows)))
    columns["split"] = pa.array(SPLITS).take(chosen["split"].combine_chunks())
    for name in ("post", "response"):
        columns[name] = texts = columns[name].dictionary_encode()
        tokens = segment_texts(texts.dictionary.to_pylist(), segmenter)
        columns[f"{name}_tokens"] = pa.DictionaryArray.from_arrays(texts.indices, tokens)
    path = selection.with_name(f"group-{first}")
    write_part(pa.table(columns), path)
    return path


def _write_groups(tasks: Iterable[Callable[[], Path]], out: Path) -> None:
    few_values = ["split", *(name for name in DETAIL_COLUMNS if name != "dialog_id")]
    with pq.ParquetWriter(
        out, PAIRS, compression="zstd", use_dictionary=few_values, write_statistics=["pair_id"]
    ) as writer:

        def write(path: Path) -> None:
            group = read_part(path)
            writer.write_table(pa.table([_decoded(group[name]) for name in PAIRS.names], schema=PAIRS))

        run_tasks(tasks, write)


def _take(part: Path, rows: np.ndarray) -> pa.Table:
    table = read_part(part).select(["post", "response", *DETAIL_COLUMNS]).take(rows)
    return table.set_column(0, "post", _decoded(table["post"]))


def _decoded(column: pa.ChunkedArray) -> pa.Array:
    array = column.chunk(0)
    return array.dictionary_decode() if isinstance(array, pa.DictionaryArray) else array
