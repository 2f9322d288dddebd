"""Says what differs between two releases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from pipeline.release.manifest import Manifest, read_manifest, require_intact
from pipeline.workspace import layout

# Numbered by position, so one new row would make every later row look changed.
RUNNING_NUMBERS = {
    "pairs": "pair_id",
    "post_labels": "pair_id",
    "triples": "pair_id triple_id",
    "entities": "entity_id",
}
LINKS = "item_links"


def diff(old: Sequence[Path], new: Sequence[Path]) -> list[str]:
    """One line per difference. Releases are paired by name."""
    before, after = _by_name(old), _by_name(new)
    lines = []
    for name in sorted(before.keys() | after.keys()):
        if name in before and name in after:
            lines += [f"{name}: {line}" for line in _release_changes(before[name], after[name])]
        else:
            lines.append(f"{name}: only in the {'first' if name in before else 'second'}")
    return lines


def _by_name(releases: Sequence[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for release in releases:
        require_intact(release)
        if (other := named.setdefault(read_manifest(release)[0].name, release)) != release:
            raise InputError(f"{release}: a second release beside {other}. Name one version's folder.")
    return named


def _release_changes(old: Path, new: Path) -> Iterator[str]:
    before, after = read_manifest(old)[0], read_manifest(new)[0]
    yield from _changes(_facts(before), _facts(after))
    for name, table in after.tables.items():
        if (was := before.tables.get(name)) and was.content_sha256 != table.content_sha256:
            line = f"rows of {name}: {was.rows:,} -> {table.rows:,}"
            if was.columns == table.columns:
                first, second = _row_hashes(old, name), _row_hashes(new, name)
                line += f" ({_count_missing(second, first):,} new, {_count_missing(first, second):,} gone)"
            yield line
    if LINKS in before.tables and LINKS in after.tables:
        yield from _changes(_links(old), _links(new))


def _facts(manifest: Manifest) -> dict[str, Any]:
    facts: dict[str, Any] = {"version": manifest.version, "licences": manifest.licences}
    hashes = defaultdict(list)  # files in different folders may share a name
    for source in manifest.sources:
        hashes[source.name].append((source.sha256 or "endpoint")[:12])
    facts |= {f"source {name}": ", ".join(found) for name, found in hashes.items()}
    for stage, record in manifest.stages.items():
        facts |= _flattened(f"parameter {stage}", record.parameters)
    facts |= {f"package {name}": version for name, version in manifest.packages.items()}
    facts |= {
        f"table {name}": [column.name for column in table.columns] for name, table in manifest.tables.items()
    }
    return facts | {
        f"file {name}": file.sha256[:12]
        for name, file in manifest.files.items()
        if not file.table and name != layout.CHECKSUMS
    }


def _flattened(name: str, value: Any) -> dict[str, Any]:
    """Nested settings under dotted names, so that only the one that changed is shown. Unset ones are left out."""
    if not isinstance(value, dict):
        return {} if value is None else {name: value}
    nested = (_flattened(f"{name}.{key}", member) for key, member in value.items())
    return {inner: member for members in nested for inner, member in members.items()}


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for name in {**before, **after}:
        if name not in before:
            yield f"{name}: added ({after[name]})"
        elif name not in after:
            yield f"{name}: removed (was {before[name]})"
        elif before[name] != after[name]:
            yield f"{name}: {before[name]} -> {after[name]}"


def _links(release: Path) -> dict[str, str]:
    rows = pq.read_table(release / f"{LINKS}.parquet", columns=["item_id", "iri", "status"]).to_pylist()
    return {f"link of item {row['item_id']}": row["iri"] or row["status"] for row in rows}


def _row_hashes(release: Path, table: str) -> pl.DataFrame:
    """One number per row, from the columns that are neither lists nor running numbers."""
    rows = pl.scan_parquet(release / f"{table}.parquet", glob=False)
    numbered = RUNNING_NUMBERS.get(table, "").split()
    columns = [
        name for name, kind in rows.collect_schema().items() if not kind.is_nested() and name not in numbered
    ]
    return rows.select(hash=pl.struct(columns).hash()).collect(engine="streaming")


def _count_missing(hashes: pl.DataFrame, others: pl.DataFrame) -> int:
    return len(hashes.join(others, "hash", how="anti"))
