"""What other tools read about a release: a Hugging Face data set card, and Croissant 1.1 metadata."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from dialoom.core.yaml_files import yaml_text
from pipeline.release.manifest import SUBJECTS, Column, Manifest, ReleaseSettings, Table


def data_set_card(manifest: Manifest, settings: ReleaseSettings) -> str:
    language, description = SUBJECTS[manifest.name]
    title = f"dialoom {manifest.name} release {manifest.version}"
    front_matter = {
        "pretty_name": title,
        "license": manifest.licences,
        "language": [language],
        "configs": [{"config_name": name, "data_files": f"{name}.parquet"} for name in manifest.tables],
    }
    sources = [(source.name, source.licence, source.sha256 or "") for source in manifest.sources]
    parts = [
        f"---\n{yaml_text(front_matter)}---",
        f"# {title}",
        f"{description} Creator: {_literal(settings.creator)}.",
        "`manifest.json` has every hash, parameter and package version; `dialoom verify` checks the files against it. "
        "Each table is one config. `datasets` calls all its rows `train`, so filter on the `split` column.",
        "## Sources and terms",
        markdown_table(("Source", "Licence", "SHA-256"), sources),
        "The terms of every source apply. A licence of `unknown` was not stated, and grants nothing.",
        *map(_literal, manifest.notices),
        "## Tables",
    ]
    for name, table in manifest.tables.items():
        parts += [f"### {name}", f"{table.rows:,} rows.", column_table(table)]
    return "\n\n".join(parts) + "\n"


def column_table(table: Table) -> str:
    return markdown_table(
        ("Column", "Type", "Meaning"), [(c.name, c.type, c.description) for c in table.columns]
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_literal(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _literal(text: str) -> str:
    """Text that Markdown shows as it is. An underscore inside a word is never markup."""
    return re.sub(r"[\\`*\[\]<>|&#~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


CROISSANT = "croissant.json"
TERMS = (
    "arrayShape citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes "
    "isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
} | {term: f"cr:{term}" for term in TERMS.split()}
DATA_TYPES = {
    "string": "sc:Text",
    "bool": "sc:Boolean",
    "float": "sc:Float",
    "double": "sc:Float",
    "int": "sc:Integer",
}


def croissant(manifest: Manifest, settings: ReleaseSettings) -> dict[str, Any]:
    language, description = SUBJECTS[manifest.name]
    metadata = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": f"dialoom-{manifest.name}",
        "description": " ".join([description, *manifest.notices]),
        "version": manifest.version,
        "inLanguage": language,
        "license": manifest.licences,
        "url": settings.url or f"urn:dialoom:{manifest.name}:{manifest.version}",
        "creator": {"@type": "sc:Organization", "name": settings.creator},
        "datePublished": settings.date_published and settings.date_published.isoformat(),
        "distribution": [_file_object(manifest, f"{name}.parquet") for name in manifest.tables],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": name,
                "name": name,
                "field": [_field(name, c) for c in table.columns],
            }
            for name, table in manifest.tables.items()
        ],
    }
    return {key: value for key, value in metadata.items() if value is not None}


def _file_object(manifest: Manifest, name: str) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": name,
        "name": name,
        "contentUrl": name,
        "contentSize": f"{manifest.files[name].bytes} B",
        "encodingFormat": "application/x-parquet",
        "sha256": manifest.files[name].sha256,
    }


def _field(table: str, column: Column) -> dict[str, Any]:
    field = {
        "@type": "cr:Field",
        "@id": f"{table}/{column.name}",
        "name": column.name,
        "description": column.description,
        "dataType": next(name for kind, name in DATA_TYPES.items() if kind in column.type),
        "source": {"fileObject": {"@id": f"{table}.parquet"}, "extract": {"column": column.name}},
    }
    return field | ({"isArray": True, "arrayShape": "-1"} if column.type.startswith("list") else {})
