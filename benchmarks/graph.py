"""Dump to Parquet, beside DuckDB and Polars, and beside the parsers that people use today.

DuckDB and Polars only split each line in three. They don't validate it, normalise its IRIs or undo escapes.
"""

import bz2
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import duckdb
import polars as pl
import pyoxigraph
import rdflib

from benchmarks.generated_graph import write_dump
from benchmarks.harness import Result, main, seconds
from kg.sources.dumps import import_dumps
from kg.sources.settings import GraphSettings

PLAIN_TRIPLES = 2_000_000
PACKED_TRIPLES = 500_000
RDFLIB_TRIPLES = 50_000
UNIT = "million triples/s"


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    plain, packed, piece = scratch / "dump.nt", scratch / "dump.nt.bz2", scratch / "piece.nt"
    if data:
        packed = min((data / "dbpedia").glob("*.bz2"))
        plain.write_bytes(bz2.decompress(packed.read_bytes()))
    else:
        write_dump(plain, PLAIN_TRIPLES)
        packed.write_bytes(bz2.compress(_first_lines(plain, PACKED_TRIPLES)))
    piece.write_bytes(_first_lines(plain, RDFLIB_TRIPLES))

    millions, ours = _import_rate(plain, scratch / "plain")
    for name, convert in ("DuckDB", _convert_with_duckdb), ("Polars", _convert_with_polars):
        peer = millions / seconds(partial(convert, plain, scratch / "peer.parquet"), 3)
        yield Result("Plain dump to Parquet", UNIT, ours, name, peer, False)
    peer = millions / seconds(lambda: _stream_with_pyoxigraph(plain), 3)
    yield Result("Plain dump to Parquet", UNIT, ours, "pyoxigraph streaming to strings", peer, False)
    peer = RDFLIB_TRIPLES / 1e6 / seconds(lambda: rdflib.Graph().parse(piece, format="nt"), 2)
    name = f"rdflib Graph.parse, first {RDFLIB_TRIPLES:,} lines"
    yield Result("Plain dump to Parquet", UNIT, ours, name, peer, False)

    millions, ours = _import_rate(packed, scratch / "packed")
    peer = millions / seconds(lambda: _split_lines(packed), 3)
    yield Result(".bz2 dump to Parquet", UNIT, ours, "bz2.open and str.split", peer, False)


def _first_lines(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return b"".join(islice(file, count))


def _import_rate(path: Path, out: Path) -> tuple[float, float]:
    """The file's triples in millions, and millions a second."""
    (imported,) = import_dumps([path], out, GraphSettings())
    millions = imported.tally.kept / 1e6
    return millions, millions / seconds(lambda: import_dumps([path], out, GraphSettings()), 3)


def _convert_with_duckdb(path: Path, out: Path) -> None:
    lines = duckdb.read_csv(
        str(path), header=False, sep="\x01", quotechar="", escapechar="", columns={"line": "VARCHAR"}
    )
    parts = lines.select("line, string_split(line, ' ') AS parts")
    rest = "line[length(parts[1]) + length(parts[2]) + 3 : -3]"
    parts.select(f"parts[1][2:-2] AS subject, parts[2][2:-2] AS predicate, {rest} AS object").write_parquet(
        str(out)
    )


def _convert_with_polars(path: Path, out: Path) -> None:
    lines = pl.scan_csv(path, has_header=False, separator="\x01", quote_char=None, schema={"line": pl.String})
    terms = pl.col("line").str.strip_suffix(" .").str.splitn(" ", 3).struct.unnest()
    lines.select(terms).select(pl.all().str.strip_chars("<>")).sink_parquet(out, compression="snappy")


def _stream_with_pyoxigraph(path: Path) -> None:
    quads = pyoxigraph.parse(path=path, format=pyoxigraph.RdfFormat.N_TRIPLES)
    deque(((quad.subject.value, quad.predicate.value, quad.object.value) for quad in quads), maxlen=0)


def _split_lines(path: Path) -> None:
    with bz2.open(path, "rt", encoding="utf-8") as lines:
        deque((line.split() for line in lines), maxlen=0)


if __name__ == "__main__":
    main(run)
