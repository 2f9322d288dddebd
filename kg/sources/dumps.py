"""Imports a graph's files into Parquet parts, as Dask tasks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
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
MIN_RANGE_BYTES = 2**22
MAX_RANGES = 128
BLOCKS_PER_PART = 32
BLOCKS_AHEAD = 2
# With this many bad lines, and more bad than good, a task stops without reading on.
_HOPELESS_LINES = 10_000

OnTriples = Callable[[int], None] | None


def import_dumps(
    paths: Iterable[Path], folder: Path, settings: GraphSettings, on_triples: OnTriples = None
) -> list[Imported]:
    """Write the files' triples under `folder`. Tasks call `on_triples` with each count of new triples."""
    parts = folder.absolute() / PARTS_FOLDER
    tasks = []
    for number, path in enumerate(sorted({path.absolute() for path in paths}, key=lambda p: (p.name, p))):
        writer = _Writer(parts / f"{number:04}", settings, on_triples)
        ranges: list[Callable[[], object]] = [
            partial(_import_range, path, writer, index, *span) for index, span in enumerate(_ranges(path))
        ]
        tasks += [
            dask.delayed(task, pure=False)() for task in ranges or [partial(_import_file, path, writer)]
        ]

    merged: dict[str, Imported] = {}
    others = []
    for piece in chain.from_iterable(dask.compute(*tasks)):
        if isinstance(piece, InputFile):
            others.append(piece)
        else:
            merged.setdefault(piece.name, Imported(piece.name, piece.syntax)).tally.extend(piece.tally)
    for imported in merged.values():
        _check_bad_share(imported.name, imported.tally, settings.max_bad_share)

    writer = _Writer(parts / "table", settings, on_triples)
    for number, (graph, blocks) in enumerate(find_graphs(others, settings)):
        graph.tally = writer.write(graph.name, number, blocks)
        merged[graph.name] = graph
    return list(merged.values())


def preview(paths: Iterable[Path], settings: GraphSettings) -> Iterator[Imported]:
    """Like an import, but from the start of each file alone and with nothing written."""
    others = []
    for path in paths:
        for document in documents(path):
            if syntax := syntax_of(document):
                _, tally = next(_parsed(document, syntax), (None, Tally()))
                _check_bad_share(document.name, tally, settings.max_bad_share)
                yield Imported(document.name, syntax, tally)
            else:
                others.append(InputFile(path, document.member))
    for graph, blocks in find_graphs(others, settings):
        _, graph.tally = next(blocks, (None, Tally()))
        yield graph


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


def _import_range(path: Path, writer: _Writer, number: int, start: int, end: int) -> list[Imported]:
    with path.open("rb") as stream:
        document = Document(f"{path}, counting from byte {start}" if start else str(path), b"", stream)
        if start:
            stream.seek(start - 1)
            document.rest_of_line()
        tally = writer.write(document.name, number, map(parse_block, document.blocks(end)))
    return [Imported(str(path), LINES, tally)]


def _import_file(path: Path, writer: _Writer) -> list[Imported | InputFile]:
    """What is not RDF comes back unread, since a JSON graph needs the files beside it."""
    results: list[Imported | InputFile] = []
    for number, document in enumerate(documents(path)):
        if syntax := syntax_of(document):
            tally = writer.write(document.name, number, _parsed(document, syntax))
            results.append(Imported(document.name, syntax, tally))
        else:
            results.append(InputFile(path, document.member))
    return results


def _parsed(document: Document, syntax: str) -> Blocks:
    if syntax == LINES:
        return _parse_ahead(parse_block, document.blocks())
    if syntax == WIKIDATA_JSON:
        return map(parse_entities, document.blocks())
    return _parse_ahead(parse_converted, converted_blocks(document, syntax))


@dataclass(frozen=True)
class _Writer:
    stem: Path  # how the paths of its parts begin
    settings: GraphSettings
    on_triples: OnTriples

    def write(self, name: str, number: int, blocks: Blocks) -> Tally:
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
