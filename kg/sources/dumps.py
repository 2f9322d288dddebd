"""Imports a graph's files into Parquet parts, as Dask tasks."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path

import dask
import pyarrow as pa

from dialoom.core.archives import unpack
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from kg.sources.documents import (
    LINES,
    STATEMENT,
    WIKIDATA_JSON,
    Document,
    converted_blocks,
    documents,
    parse_entities,
    syntax_of,
)
from kg.sources.lines import BAD_SYNTAX, EXAMPLES, NOT_UTF8, Imported, Tally, parse_block, parse_converted
from kg.sources.settings import GraphSettings
from kg.sources.store import PARTS_FOLDER, parts_writer
from kg.sources.tables import Blocks, find_graphs

# A plain file is cut into ranges by its size alone, so the output does not depend on the workers.
MIN_RANGE_BYTES = 2**24
MAX_RANGES = 128
BLOCKS_PER_PART = 4
BLOCKS_AHEAD = 2
# With this many bad lines, and more bad than good, a task stops without reading on.
_HOPELESS_LINES = 10_000

OnTriples = Callable[[int], None] | None
Consume = Callable[
    [str, int, Blocks], Tally
]  # takes a source's name, its number in its file, and its triples
Piece = (
    Imported | InputFile
)  # what is not RDF comes back unread, since a JSON graph needs the files beside it


def import_dumps(
    paths: Iterable[Path], folder: Path, settings: GraphSettings, on_triples: OnTriples = None
) -> list[Imported]:
    """Write the files' triples under `folder`. Tasks call `on_triples` with each count of new triples."""

    def writer(stem: str) -> Consume:
        return partial(_write, folder.absolute() / PARTS_FOLDER / stem, settings, on_triples)

    tasks: list[Callable[[], list[Piece]]] = []
    for number, path in enumerate(
        sorted({path.absolute() for path in paths}, key=lambda p: (p.name, p.parts))
    ):
        write = writer(f"{number:04}")
        ranges = [partial(_read_range, path, write, index, *span) for index, span in enumerate(_ranges(path))]
        tasks += ranges or [partial(_read_file, path, write)]
    pieces = dask.compute(*(dask.delayed(task, pure=False)() for task in tasks))
    return _with_tables(list(chain.from_iterable(pieces)), writer("table"), settings)


def preview(paths: Iterable[Path], settings: GraphSettings) -> list[Imported]:
    """Like an import, but from the start of each file alone and with nothing written."""

    def look(name: str, number: int, blocks: Blocks) -> Tally:
        return next((tally for _, tally in blocks), Tally())

    return _with_tables([piece for path in paths for piece in _read_file(path, look)], look, settings)


def _with_tables(pieces: list[Piece], consume: Consume, settings: GraphSettings) -> list[Imported]:
    """Join the ranges of each file of RDF, and read the other files."""
    merged: dict[str, Imported] = {}
    for piece in pieces:
        if isinstance(piece, Imported):
            merged.setdefault(piece.name, Imported(piece.name, piece.syntax)).tally.extend(piece.tally)
    for imported in merged.values():
        _check_bad_share(imported.name, imported.tally, settings.max_bad_share)
    others = [piece for piece in pieces if isinstance(piece, InputFile)]
    for number, (graph, blocks) in enumerate(find_graphs(others, settings)):
        graph.tally, merged[graph.name] = consume(graph.name, number, blocks), graph
    return list(merged.values())


def drop_examples(imported: Iterable[Imported]) -> dict[str, list[str]]:
    """The first few examples of each reason, with their files and lines."""
    examples: dict[str, list[str]] = defaultdict(list)
    for source in imported:
        for reason, found in source.tally.examples.items():
            name = Path(source.name).name
            examples[reason] += [f"{name}, line {line}: {text}" if line else text for line, text in found]
    return {reason: found[:EXAMPLES] for reason, found in examples.items()}


def _ranges(path: Path) -> list[tuple[int, int]]:
    """Byte ranges that can be read side by side. Only an unpacked file that begins with triples has any."""
    with closing(unpack(path)) as members:
        _, stream = next(members, (None, None))
        if not (stream and stream.seekable()):
            return []
    document = next(documents(path))
    if syntax_of(document) != LINES or not STATEMENT.search(document.head):
        return []
    size = path.stat().st_size
    step = MIN_RANGE_BYTES * (size // (MIN_RANGE_BYTES * MAX_RANGES) + 1)
    return [(start, start + step) for start in range(0, size, step)]


def _read_range(path: Path, consume: Consume, number: int, start: int, end: int) -> list[Piece]:
    with path.open("rb") as stream:
        document = Document(f"{path}, counting from byte {start}" if start else str(path), b"", stream)
        tally = consume(document.name, number, map(parse_block, document.blocks_between(start, end)))
    return [Imported(str(path), LINES, tally)]


def _read_file(path: Path, consume: Consume) -> list[Piece]:
    pieces: list[Piece] = []
    for number, document in enumerate(documents(path)):
        if syntax := syntax_of(document):
            tally = consume(document.name, number, _parsed(document, syntax))
            pieces.append(Imported(document.name, syntax, tally))
        else:
            pieces.append(InputFile(path, document.member))
    return pieces


def _parsed(document: Document, syntax: str) -> Blocks:
    if syntax == LINES:
        return _parse_ahead(parse_block, document.blocks())
    if syntax == WIKIDATA_JSON:
        return map(parse_entities, document.blocks())
    return _parse_ahead(parse_converted, converted_blocks(document, syntax))


def _write(
    stem: Path, settings: GraphSettings, on_triples: OnTriples, name: str, number: int, blocks: Blocks
) -> Tally:
    total = Tally()
    for part, first in enumerate(blocks):
        with parts_writer(Path(f"{stem}-{number:04}-{part:04}.parquet")) as writer:
            for table, tally in chain([first], islice(blocks, BLOCKS_PER_PART - 1)):
                writer.write_table(table if table.schema == writer.schema else table.cast(writer.schema))
                total.extend(tally)
                if total.bad > _HOPELESS_LINES:
                    _check_bad_share(name, total, max(0.5, settings.max_bad_share))
                if on_triples:
                    on_triples(len(table))
    return total


def _parse_ahead(parse: Callable[[bytes], tuple[pa.Table, Tally]], blocks: Iterable[bytes]) -> Blocks:
    """A packed file has no ranges, so its one task parses the next blocks while it writes the last."""
    with ThreadPoolExecutor(BLOCKS_AHEAD) as threads:
        yield from threads.map(parse, blocks, buffersize=BLOCKS_AHEAD)


def _check_bad_share(name: str, tally: Tally, allowed: float) -> None:
    if tally.bad > allowed * tally.statements:
        line, problem = min(tally.examples.get(BAD_SYNTAX, []) + tally.examples.get(NOT_UTF8, []))
        raise InputError(
            f"{name}, line {line}: {problem}. {tally.bad:,} of {tally.statements:,} lines read are bad, more "
            f"than {allowed * 100:g}%. Fix the file, or raise import_graph.max_bad_share to skip them."
        )
