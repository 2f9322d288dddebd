"""Imports RDF files into Parquet parts, as Dask tasks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, islice
from pathlib import Path

import dask
import pyarrow as pa

from dialoom.core.errors import InputError
from kg.sources.blocks import HEAD_BYTES, Document, Unpack, documents
from kg.sources.documents import converted_blocks
from kg.sources.lines import BAD_SYNTAX, NOT_UTF8, Tally, parse_block, parse_converted
from kg.sources.settings import GraphSettings
from kg.sources.store import PARTS_FOLDER, parts_writer
from kg.sources.syntax import LINES, syntax_of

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
    paths: Iterable[Path], folder: Path, settings: GraphSettings, unpack: Unpack, on_triples: OnTriples = None
) -> list[Imported]:
    """Write the files' triples under `folder`. Tasks call `on_triples` with each count of new triples."""
    tasks = []
    for number, path in enumerate(sorted({path.absolute() for path in paths}, key=lambda p: (p.name, p))):
        stem = folder.absolute() / PARTS_FOLDER / f"{number:04}"
        if ranges := _ranges(path, unpack):
            task = dask.delayed(_import_range, pure=False)
            tasks += [
                task(path, *span, f"{stem}-{index:04}", settings, on_triples)
                for index, span in enumerate(ranges)
            ]
        else:
            tasks.append(
                dask.delayed(_import_file, pure=False)(path, str(stem), settings, unpack, on_triples)
            )

    merged: dict[str, Imported] = {}
    for piece in chain.from_iterable(dask.compute(*tasks)):
        merged.setdefault(piece.name, Imported(piece.name, piece.syntax, Tally())).tally.extend(piece.tally)
    for imported in merged.values():
        _check_bad_share(imported.name, imported.tally, settings.max_bad_share)
    return list(merged.values())


def preview(path: Path, settings: GraphSettings, unpack: Unpack) -> Iterator[Imported]:
    """Like an import, but from the first lines alone and with nothing written."""
    with closing(documents(path, unpack)) as members:
        for document in members:
            syntax, tally = syntax_of(document), Tally()
            if syntax == LINES:
                _, tally = parse_block(document.head + document.rest_of_line())
                _check_bad_share(document.name, tally, settings.max_bad_share)
            elif syntax and len(document.head) < HEAD_BYTES:
                _, tally = parse_converted(b"".join(converted_blocks(document, syntax)))
            yield Imported(document.name, syntax, tally)


def _ranges(path: Path, unpack: Unpack) -> list[tuple[int, int]]:
    """Byte ranges that can be read side by side. Only an unpacked file of lines has any."""
    with closing(unpack(path)) as members:
        _, stream = next(members, (None, None))
        if not (stream and stream.seekable()):
            return []
        if syntax_of(Document(str(path), stream.read(HEAD_BYTES), stream)) != LINES:
            return []
    size = path.stat().st_size
    step = max(MIN_RANGE_BYTES, -(-size // MAX_RANGES))
    return [(start, start + step) for start in range(0, size, step)]


def _import_range(
    path: Path, start: int, end: int, stem: str, settings: GraphSettings, on_triples: OnTriples
) -> list[Imported]:
    with path.open("rb") as stream:
        document = Document(f"{path}, counting from byte {start}" if start else str(path), b"", stream)
        if start:
            stream.seek(start - 1)
            document.rest_of_line()
        return [Imported(str(path), LINES, _import_lines(document, end, stem, settings, on_triples))]


def _import_file(
    path: Path, stem: str, settings: GraphSettings, unpack: Unpack, on_triples: OnTriples
) -> list[Imported]:
    results = []
    with closing(documents(path, unpack)) as members:
        for number, document in enumerate(members):
            syntax, tally = syntax_of(document), Tally()
            if syntax:
                tally = _import_lines(document, None, f"{stem}-{number:04}", settings, on_triples, syntax)
            results.append(Imported(document.name, syntax, tally))
    return results


def _import_lines(
    document: Document,
    end: int | None,
    stem: str,
    settings: GraphSettings,
    on_triples: OnTriples,
    syntax: str = LINES,
) -> Tally:
    total, blocks = Tally(), document.blocks(end)
    parse = _parse_ahead if end is None else partial(map, parse_block)
    if syntax != LINES:
        blocks, parse = converted_blocks(document, syntax), partial(map, parse_converted)
    for part, first in zip(count(), blocks):
        with parts_writer(Path(f"{stem}-{part:04}.parquet")) as writer:
            for table, tally in parse(chain([first], islice(blocks, BLOCKS_PER_PART - 1))):
                writer.write_table(table)
                total.extend(tally)
                if total.bad > _HOPELESS_LINES:
                    _check_bad_share(document.name, total, max(0.5, settings.max_bad_share))
                if on_triples:
                    on_triples(len(table))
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
