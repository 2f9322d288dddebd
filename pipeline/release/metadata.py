"""What other tools read about a release: a Hugging Face data set card, and Croissant 1.1 metadata."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from dialoom.core.yaml_files import yaml_text
from pipeline.release.manifest import SUBJECTS, Column, Manifest, ReleaseSettings, Table

# The Hugging Face Hub takes only ids of its own list. These are those for data that SPDX also has.
_SPDX_IDS = """
    AFL-3.0 AGPL-3.0 Apache-2.0 Artistic-2.0 BSD-2-Clause BSD-3-Clause BSD-3-Clause-Clear BSL-1.0 CC0-1.0
    CC-BY-2.0 CC-BY-2.5 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-3.0 CC-BY-SA-4.0 CC-BY-ND-4.0 CC-BY-NC-2.0 CC-BY-NC-3.0
    CC-BY-NC-4.0 CC-BY-NC-ND-3.0 CC-BY-NC-ND-4.0 CC-BY-NC-SA-2.0 CC-BY-NC-SA-3.0 CC-BY-NC-SA-4.0
    CDLA-Permissive-1.0 CDLA-Permissive-2.0 CDLA-Sharing-1.0 ECL-2.0 EPL-1.0 EPL-2.0 etalab-2.0 EUPL-1.1 EUPL-1.2
    GPL-2.0 GPL-3.0 ISC LGPL-2.1 LGPL-3.0 MIT MPL-2.0 MS-PL OSL-3.0 Unlicense WTFPL Zlib
"""
SPDX_BY_HUB_ID = {name.lower(): name for name in _SPDX_IDS.split()} | {
    "c-uda": "C-UDA-1.0",
    "odbl": "ODbL-1.0",
    "odc-by": "ODC-By-1.0",
    "pddl": "PDDL-1.0",
}
HUB_LICENCES = {*SPDX_BY_HUB_ID, "unknown", "other"}


def licence_id(written: str) -> str:
    """The Hub's id for a licence, however it is spaced or capitalised. Any other stays as written."""
    ids = {_letters_and_digits(name): name for name in HUB_LICENCES}
    ids |= {_letters_and_digits(spdx): name for name, spdx in SPDX_BY_HUB_ID.items()} | {"cc0": "cc0-1.0"}
    return ids.get(_letters_and_digits(written), written)


def _letters_and_digits(name: str) -> str:
    return re.sub(r"[\W_]|licen[cs]e", "", name.lower())


def _croissant_licence(name: str) -> str | dict[str, str]:
    """Croissant takes a licence's URL, or else a description of it."""
    if name in SPDX_BY_HUB_ID:
        return f"https://spdx.org/licenses/{SPDX_BY_HUB_ID[name]}.html"
    return name if name.startswith(("https://", "http://")) else {"@type": "sc:CreativeWork", "name": name}


def data_set_card(manifest: Manifest, settings: ReleaseSettings, language: str) -> str:
    description = SUBJECTS[manifest.name]
    title = f"dialoom {manifest.name} release {manifest.version}"
    filled = [
        name for name, table in manifest.tables.items() if table.rows
    ]  # `datasets` can't load an empty one
    front_matter = {
        "pretty_name": title,
        "license": sorted({name if name in HUB_LICENCES else "other" for name in manifest.licences}),
        "language": [language],
        "configs": [{"config_name": name, "data_files": f"{name}.parquet"} for name in filled],
    }
    sources = [(source.name, source.licence, source.sha256 or "") for source in manifest.sources]
    parts = [
        f"---\n{yaml_text(front_matter)}---",
        f"# {title}",
        f"{description} Creator: {_literal(settings.creator)}.",
        "`manifest.json` has every hash, parameter and package version; `dialoom verify` checks the files against it. "
        "Each table with rows is one config. `datasets` calls all its rows `train`, so filter on the `split` column.",
        "## Sources and terms",
        markdown_table(("Source", "Licence", "SHA-256"), sources),
        "The terms of every source apply. A licence of `unknown` was not stated, and grants nothing.",
        *map(_literal, manifest.notices),
        *(["## Measured precision"] if manifest.precision else []),
        *(_literal(measured.sentence) for measured in manifest.precision),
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


def croissant(manifest: Manifest, settings: ReleaseSettings, language: str) -> dict[str, Any]:
    description = SUBJECTS[manifest.name]
    metadata = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": f"dialoom-{manifest.name}",
        "description": " ".join([description, *manifest.notices]),
        "version": manifest.version,
        "inLanguage": language,
        "license": list(map(_croissant_licence, manifest.licences)),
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
        "dataType": next((name for kind, name in DATA_TYPES.items() if kind in column.type), "sc:Text"),
        "source": {"fileObject": {"@id": f"{table}.parquet"}, "extract": {"column": column.name}},
    }
    return field | ({"isArray": True, "arrayShape": "-1"} if column.type.startswith("list") else {})
