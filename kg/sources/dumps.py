"""Imports RDF files into Parquet parts, as Dask tasks."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import dask
import pyarrow as pa

from dialoom.core.archives import unpack
from dialoom.core.errors import InputError
from kg.sources.documents import LINES, Document, converted_blocks, documents, syntax_of
from kg.sources.lines import BAD_SYNTAX, EXAMPLES, NOT_UTF8, Tally, parse_block, parse_converted
from kg.sources.settings import GraphSettings
from kg.sources.store import PARTS_FOLDER, parts_writer

# A plain file is cut into ranges by its size alone, so the output does not depend on the workers.
MIN_RANGE_BYTES = 2**22
MAX_RANGES = 128
BLOCKS_PER_PART = 32
BLOCKS_AHEAD = 2
# With this many bad lines, and more bad than good, a task stops without reading on.
_HOPELESS_LINES = 10_000

OnTriples = Callable[[int], None] | None


@dataclass
class Imported:
    """What came of one file or archive member. `syntax` is None if it was passed over as not RDF."""

    name: str
    syntax: str | None
    tally: Tally


def import_dumps(
    paths: Iterable[Path], folder: Path, settings: GraphSettings, on_triples: OnTriples = None
) -> list[Imported]:
    """Write the files' triples under `folder`. Tasks call `on_triples` with each count of new triples."""
    tasks = []
    for number, path in enumerate(sorted({path.absolute() for path in paths}, key=lambda p: (p.name, p))):
        file = _File(path, str(folder.absolute() / PARTS_FOLDER / f"{number:04}"), settings, on_triples)
        ranges: list[Callable[[], object]] = [
            partial(file.import_range, index, *span) for index, span in enumerate(_ranges(path))
        ]
        tasks += [dask.delayed(task, pure=False)() for task in ranges or [file.import_whole]]

    merged: dict[str, Imported] = {}
    for piece in chain.from_iterable(dask.compute(*tasks)):
        merged.setdefault(piece.name, Imported(piece.name, piece.syntax, Tally())).tally.extend(piece.tally)
    for imported in merged.values():
        _check_bad_share(imported.name, imported.tally, settings.max_bad_share)
    return list(merged.values())


def preview(path: Path, settings: GraphSettings) -> Iterator[Imported]:
    """Like an import, but from the first lines alone and with nothing written."""
    for document in documents(path):
        syntax, tally = syntax_of(document), Tally()
        if syntax == LINES:
            _, tally = parse_block(document.head + document.rest_of_line())
            _check_bad_share(document.name, tally, settings.max_bad_share)
        elif syntax:
            _, tally = parse_converted(next(converted_blocks(document, syntax), b""))
        yield Imported(document.name, syntax, tally)


def drop_examples(imported: Iterable[Imported]) -> dict[str, list[str]]:
    """The first few examples of each reason, with their files and lines."""
    examples: dict[str, list[str]] = defaultdict(list)
    for source in imported:
        for reason, found in source.tally.examples.items():
            name = Path(source.name).name
            examples[reason] += [f"{name}, line {line}: {text}" if line else text for line, text in found]
    return {reason: found[:EXAMPLES] for reason, found in examples.items()}


def _ranges(path: Path) -> list[tuple[int, int]]:
    """Byte ranges that can be read side by side. Only an unpacked file of lines has any."""
    with closing(unpack(path)) as members:
        _, stream = next(members, (None, None))
        if not (stream and stream.seekable()) or syntax_of(next(documents(path))) != LINES:
            return []
    size = path.stat().st_size
    step = max(MIN_RANGE_BYTES, -(-size // MAX_RANGES))
    return [(start, start + step) for start in range(0, size, step)]


@dataclass(frozen=True)
class _File:
    path: Path
    stem: str  # how the paths of its parts begin
    settings: GraphSettings
    on_triples: OnTriples

    def import_range(self, number: int, start: int, end: int) -> list[Imported]:
        with self.path.open("rb") as stream:
            name = f"{self.path}, counting from byte {start}" if start else str(self.path)
            document = Document(name, b"", stream)
            if start:
                stream.seek(start - 1)
                document.rest_of_line()
            tally = self._write(name, number, map(parse_block, document.blocks(end)))
        return [Imported(str(self.path), LINES, tally)]

    def import_whole(self) -> list[Imported]:
        results = []
        for number, document in enumerate(documents(self.path)):
            syntax, tally = syntax_of(document), Tally()
            if syntax == LINES:
                tally = self._write(document.name, number, _parse_ahead(document.blocks()))
            elif syntax:
                blocks = converted_blocks(document, syntax)
                tally = self._write(document.name, number, map(parse_converted, blocks))
            results.append(Imported(document.name, syntax, tally))
        return results

    def _write(self, name: str, number: int, blocks: Iterator[tuple[pa.Table, Tally]]) -> Tally:
        total = Tally()
        for part, first in enumerate(blocks):
            with parts_writer(Path(f"{self.stem}-{number:04}-{part:04}.parquet")) as writer:
                for table, tally in chain([first], islice(blocks, BLOCKS_PER_PART - 1)):
                    writer.write_table(table)
                    total.extend(tally)
                    if total.bad > _HOPELESS_LINES:
                        _check_bad_share(name, total, max(0.5, self.settings.max_bad_share))
                    if self.on_triples:
                        self.on_triples(len(table))
        return total


def _parse_ahead(blocks: Iterable[bytes]) -> Iterator[tuple[pa.Table, Tally]]:
    """A packed file has no ranges, so its one task parses the next blocks while it writes the last."""
    with ThreadPoolExecutor(BLOCKS_AHEAD) as threads:
        waiting: deque[Future[tuple[pa.Table, Tally]]] = deque()
        for block in blocks:
            waiting.append(threads.submit(parse_block, block))
            if len(waiting) > BLOCKS_AHEAD:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _check_bad_share(name: str, tally: Tally, allowed: float) -> None:
    if tally.bad > allowed * tally.statements:
        line, problem = min(tally.examples.get(BAD_SYNTAX, []) + tally.examples.get(NOT_UTF8, []))
        raise InputError(
            f"{name}, line {line}: {problem}. {tally.bad:,} of {tally.statements:,} lines read are bad, more "
            f"than {allowed * 100:g}%. Fix the file, or raise import_graph.max_bad_share to skip them."
        )
