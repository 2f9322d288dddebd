"""Dump to Parquet, beside DuckDB and Polars, and beside rdflib, which people use today.

DuckDB and Polars write our five columns with our compression: terms without brackets, a literal's text with its
escapes undone, its language, and no comments. Their rows are checked against ours. Unlike us they don't validate a
line, report a bad one or normalise an IRI; unlike them we keep no dictionary of objects, so our files of links are
larger. The row "split only" is the least that Polars can do: three fields a line.
"""

import bz2
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import duckdb
import polars as pl
import rdflib

from benchmarks.generated_graph import write_dump
from benchmarks.harness import Result, main, seconds
from kg.sources.dumps import import_dumps
from kg.sources.settings import GraphSettings

TRIPLES = 3_000_000
PACKED_TRIPLES = 500_000
RDFLIB_TRIPLES = 50_000
COMPRESSION = "snappy"
UNIT = "million triples/s"


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    plain, packed, piece = scratch / "dump.nt", scratch / "dump.nt.bz2", scratch / "piece.nt"
    if data:
        packed = min((data / "dbpedia").glob("*.bz2"))
        content = bz2.decompress(packed.read_bytes())
        # Copies make it long enough to time. Each is longer than our blocks, so we gain nothing from them.
        plain.write_bytes(content * -(-TRIPLES // content.count(b"\n")))
    else:
        write_dump(plain, TRIPLES)
        packed.write_bytes(bz2.compress(_first_lines(plain, PACKED_TRIPLES)))
    piece.write_bytes(_first_lines(plain, RDFLIB_TRIPLES))

    millions, ours = _import_rate(plain, scratch / "plain")
    peers = {"Polars": _with_polars, "DuckDB": _with_duckdb, "Polars, split only": _split_with_polars}
    for name, convert in peers.items():
        peer = millions / seconds(partial(convert, plain, scratch / "peer.parquet"), 3)
        if convert is not _split_with_polars:
            _require_same_rows(scratch / "plain", scratch / "peer.parquet")
        yield Result("Plain dump to Parquet", UNIT, ours, name, peer, False)
    peer = RDFLIB_TRIPLES / 1e6 / seconds(lambda: rdflib.Graph().parse(piece, format="nt"))
    name = f"rdflib Graph.parse, first {RDFLIB_TRIPLES:,} lines"
    yield Result("Plain dump to Parquet", UNIT, ours, name, peer, False)

    millions, ours = _import_rate(packed, scratch / "packed")
    peer = millions / seconds(
        lambda: _with_polars(bz2.decompress(packed.read_bytes()), scratch / "peer.parquet"), 2
    )
    yield Result(".bz2 dump to Parquet", UNIT, ours, "bz2, then Polars", peer, False)


def _first_lines(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return b"".join(islice(file, count))


def _import_rate(path: Path, out: Path) -> tuple[float, float]:
    """The file's triples in millions, and millions a second."""
    (imported,) = import_dumps([path], out, GraphSettings())
    millions = imported.tally.kept / 1e6
    return millions, millions / seconds(lambda: import_dumps([path], out, GraphSettings()), 3)


def _require_same_rows(ours: Path, peer: Path) -> None:
    digests = [
        pl.scan_parquet(files).select(pl.len(), (pl.struct(pl.all()).hash() // 2**32).sum()).collect()
        for files in (ours / "triples/*.parquet", peer)
    ]
    if not digests[0].equals(digests[1]):
        raise RuntimeError("The peer wrote other rows, so it didn't do the same job.")


def _with_polars(source: Path | bytes, out: Path) -> None:
    line, rest = pl.col("line"), pl.col("field_2")
    terms = (
        pl.scan_lines(source)
        .filter(line.str.starts_with("<"))
        .select(line.str.splitn("> ", 3).struct.unnest())
    )
    terms = terms.with_columns(literal=rest.str.starts_with('"'))
    # Null for a link, so that the costly steps see literals alone.
    terms = terms.with_columns(
        pl.when("literal").then(rest).str.extract_groups(r'^(?<quoted>".*")(?:@(?<tag>\S+))?').struct.unnest()
    )
    quoted = pl.col("quoted")
    unescaped = pl.when(quoted.str.contains("\\", literal=True)).then(quoted).str.json_decode(pl.String)
    link = rest.str.strip_prefix("<").str.strip_suffix("> .")
    terms.select(
        subject=pl.col("field_0").str.strip_prefix("<"),
        predicate=pl.col("field_1").str.strip_prefix("<"),
        object=pl.coalesce(unescaped, quoted.str.strip_prefix('"').str.strip_suffix('"'), link),
        literal="literal",
        language="tag",
    ).sink_parquet(out, compression=COMPRESSION, statistics=False, maintain_order=False)


def _split_with_polars(path: Path, out: Path) -> None:
    terms = pl.scan_lines(path).select(pl.col("line").str.splitn(" ", 3).struct.unnest())
    terms.sink_parquet(out, compression=COMPRESSION, statistics=False, maintain_order=False)


def _with_duckdb(path: Path, out: Path) -> None:
    query = rf"""
        COPY (
            SELECT parts[1][2:] AS subject, parts[2][2:] AS predicate,
                CASE
                    WHEN NOT literal THEN parts[3][2:]
                    WHEN contains(line, '\') THEN regexp_extract(line, '".*"')::JSON ->> '$'
                    ELSE split_part(line, '"', 2)
                END AS object,
                literal,
                CASE WHEN literal THEN nullif(split_part(split_part(split_part(line, '"', -1), '@', 2), ' ', 1), '')
                END AS language
            FROM (
                SELECT line, string_split(line, '> ') AS parts, starts_with(parts[3], '"') AS literal
                FROM read_csv($path, header = false, auto_detect = false, sep = chr(1), quote = '', escape = '',
                              columns = {{'line': 'VARCHAR'}})
                WHERE starts_with(line, '<')
            )
        ) TO $out (FORMAT parquet, COMPRESSION {COMPRESSION})
    """
    with duckdb.connect(config={"preserve_insertion_order": False}) as database:
        database.execute(query, {"path": str(path), "out": str(out)})


if __name__ == "__main__":
    main(run)
