"""Says what differs between two releases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.util import hash_pandas_object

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
                line += (
                    f" ({(~np.isin(second, first)).sum():,} new, {(~np.isin(first, second)).sum():,} gone)"
                )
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
        facts |= {f"parameter {stage}.{name}": value for name, value in record.parameters.items()}
    facts |= {f"package {name}": version for name, version in manifest.packages.items()}
    facts |= {
        f"table {name}": [column.name for column in table.columns] for name, table in manifest.tables.items()
    }
    return facts | {
        f"file {name}": file.sha256[:12]
        for name, file in manifest.files.items()
        if not file.table and name != layout.CHECKSUMS
    }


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


def _row_hashes(release: Path, table: str) -> np.ndarray:
    """One number per row, from the columns that are neither lists nor running numbers."""
    with pq.ParquetFile(release / f"{table}.parquet") as file:
        scalar = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        columns = [name for name in scalar if name not in RUNNING_NUMBERS.get(table, "").split()]
        frames = (batch.to_pandas() for batch in _as_text(file, columns))
        return np.concatenate(
            [np.empty(0, np.uint64), *(hash_pandas_object(frame, index=False) for frame in frames)]
        )


def _as_text(file: pq.ParquetFile, columns: list[str]) -> Iterator[pa.RecordBatch]:
    # pandas would give a column another type, and so other hashes, in a batch that has a null.
    for batch in file.iter_batches(columns=columns):
        yield batch.cast(pa.schema([(name, pa.string()) for name in batch.schema.names]))
