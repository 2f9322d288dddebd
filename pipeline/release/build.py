"""Freezes stage folders into a release."""

import hashlib
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.provenance import METRICS, PROVENANCE, RECORDS
from dialoom.core.writing import replacing_folder
from pipeline.execution.outputs import (
    read_json,
    require_one_run,
    require_steady_inputs,
    sha256,
    write_json,
)
from pipeline.release.manifest import (
    CARD,
    CROISSANT,
    DESCRIPTIONS,
    MANIFEST,
    Column,
    Credits,
    File,
    Manifest,
    ReleaseSettings,
    Source,
    StageRecord,
    Table,
    read_manifest,
)
from pipeline.release.metadata import croissant, data_set_card, licence_id
from pipeline.release.precision import measure
from pipeline.workspace import layout

WHOLE_GRAPH_STAGE = "import-graph"  # a release has only the part that build-adjacency chose
DBPEDIA_LICENCE = "cc-by-sa-3.0"
DBPEDIA_NOTICE = (
    "This release names DBpedia resources. Data from DBpedia (https://www.dbpedia.org) is derived from Wikipedia "
    "and licensed CC BY-SA 3.0: credit DBpedia, and share this release and works adapted from it under the same "
    "or a compatible licence."
)


def freeze(
    name: str,
    folders: Sequence[Path],
    out: Path,
    settings: ReleaseSettings,
    credits: Credits,
    stages: Sequence[str] = (),
    judged: Path | None = None,
) -> Manifest:
    """Copy the top-level files of the stage `folders` to `out`, and describe them.

    If `stages` are given, the folders must be their outputs. `judged` holds verdicts on samples of their rows.
    """
    for folder in folders:
        if not (folder / PROVENANCE).is_file():
            raise InputError(f"{folder}: no finished stage output here. Run its stage first, or `dvc repro`.")
    require_one_run(folders)
    records = [
        read_json(folder / PROVENANCE) | {"metrics": read_json(folder / METRICS)} for folder in folders
    ]
    if stages and sorted(record["stage"] for record in records) != sorted(stages):
        raise InputError(
            f"A {name} release needs one folder each of {', '.join(stages)}. Give each as --from."
        )
    sources = [source for record in records for source in _sources(record, credits)]
    packages = {package: found for record in records for package, found in record.get("packages", {}).items()}

    members = {
        file: folder / file
        for folder, record in zip(folders, records, strict=True)
        for file in record["files"]
        if "/" not in file and file not in RECORDS and record["stage"] != WHOLE_GRAPH_STAGE
    }

    with replacing_folder(out, partial(_frozen_before, out, members)) as release:
        for member, path in members.items():
            shutil.copyfile(path, release / member)
        dbpedia = _names_dbpedia(release / "entities.parquet")
        licences = {source.licence for source in sources} | ({DBPEDIA_LICENCE} if dbpedia else set())
        manifest = Manifest(
            name=name,
            version=settings.version,
            licences=sorted(licences) or ["unknown"],
            notices=[*credits.attribution, *([DBPEDIA_NOTICE] if dbpedia else [])],
            files={path.name: _file(path) for path in sorted(release.iterdir(), key=str)},
            sources=sources,
            stages={record["stage"]: StageRecord.model_validate(record) for record in records},
            precision=measure(release, judged),
            packages=dict(sorted((packages | {"dialoom": version("dialoom")}).items())),
        )
        language = _language(name, release)
        write_json(release / CROISSANT, croissant(manifest, settings, language))
        (release / CARD).write_bytes(data_set_card(manifest, settings, language).encode())
        (release / layout.CHECKSUMS).write_bytes(manifest.checksums.encode())
        manifest.files |= {file: _file(release / file) for file in DESCRIPTIONS}
        write_json(release / MANIFEST, manifest.to_json())
        require_steady_inputs()
    return manifest


def _frozen_before(out: Path, members: Iterable[str]) -> set[str]:
    """The files of the release in `out`, even of a damaged one. Other data sets have files of the same names."""
    present = [out / name for name in (MANIFEST, CROISSANT) if (out / name).is_file()]
    if not present:
        return set()
    if not any(b'"dialoom' in path.read_bytes() for path in present):
        raise InputError(f"{out}: holds a data set that dialoom did not write. Choose another --out.")
    names = {*members, MANIFEST, *DESCRIPTIONS}
    with suppress(InputError):
        names |= read_manifest(out)[0].files.keys()
    return names


def _file(path: Path) -> File:
    table = describe_table(path) if path.suffix == ".parquet" else None
    return File(sha256=sha256(path), bytes=path.stat().st_size, table=table)


def _sources(record: dict[str, Any], credits: Credits) -> list[Source]:
    found = record.get("sources", [])
    if endpoint := record["parameters"].get("endpoint"):
        found = [*found, {"name": endpoint, "sha256": None, "bytes": None}]
    return [
        Source(stage=record["stage"], licence=_licence(source["name"], credits), **source) for source in found
    ]


def _licence(name: str, credits: Credits) -> str:
    stated = (
        licence for pattern, licence in credits.licences.items() if fnmatchcase(name.lower(), pattern.lower())
    )
    return licence_id(next(stated, "unknown"))


def _language(name: str, release: Path) -> str:
    if name == "profiles":
        return "zh"
    linker = release / "linker.json"
    return read_json(linker).get("language", "en") if linker.exists() else "en"


def _names_dbpedia(entities: Path) -> bool:
    if not entities.exists():
        return False
    iris = pq.read_table(entities, columns=["iri"])["iri"]
    return bool(pc.any(pc.match_substring_regex(iris, r"^https?://([\w-]+\.)?dbpedia\.org/")).as_py())


def describe_table(path: Path) -> Table:
    """A Parquet table by its content, whichever writer or row groups stored it."""
    streams: defaultdict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(batch_size=2**15):
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                for stream, data in _byte_streams(name, column):
                    streams[stream].update(data)
        columns = [_column(field) for field in file.schema_arrow]
        rows = file.metadata.num_rows
    parts = [f"{column.name} {column.type}" for column in columns]
    parts += [f"{name} {stream.hexdigest()}" for name, stream in sorted(streams.items())]
    return Table(
        rows=rows, content_sha256=hashlib.sha256("\n".join(parts).encode()).hexdigest(), columns=columns
    )


def _column(field: pa.Field) -> Column:
    description = (field.metadata or {}).get(b"description", b"").decode()
    return Column(name=field.name, type=_type_name(field.type), description=description)


def _type_name(kind: pa.DataType) -> str:
    return (
        f"list<{_type_name(kind.value_type)}>"
        if pa.types.is_nested(kind)
        else str(kind).removeprefix("large_")
    )


def _byte_streams(name: str, values: pa.Array) -> Iterator[tuple[str, bytes]]:
    """Nulls, lengths and values as separate streams, so that batch boundaries leave no trace."""
    yield f"{name} nulls", _number_bytes(values.is_null())
    values = values.drop_null()
    if pa.types.is_nested(values.type):
        yield f"{name} lengths", _number_bytes(pc.list_value_length(values).cast(pa.int64()))
        yield from _byte_streams(f"{name}[]", values.flatten())
    elif _type_name(values.type) == "string":
        yield f"{name} lengths", _number_bytes(pc.binary_length(values).cast(pa.int64()))
        as_one_list = pa.ListArray.from_arrays([0, len(values)], values.cast(pa.binary()))
        yield f"{name} values", pc.binary_join(as_one_list, b"")[0].as_py()
    else:
        yield f"{name} values", _number_bytes(values)


def _number_bytes(values: pa.Array) -> bytes:
    return values.to_numpy(zero_copy_only=False).tobytes()
