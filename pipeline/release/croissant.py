"""Croissant 1.1 metadata for a release."""

from typing import Any

from pipeline.release.manifest import SUBJECTS, Column, Manifest
from pipeline.release.settings import ReleaseSettings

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
