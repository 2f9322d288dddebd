"""Parameter overrides that `dialoom init --preset` applies."""

from typing import Any

_REDIAL = "https://github.com/ReDialData/website/raw/data/redial_dataset.zip"
# One release throughout, so that a resource has one name. Abstracts are left out: nothing reads them.
_DBPEDIA = "https://downloads.dbpedia.org/2016-10/core-i18n/en/{}_en.ttl.bz2"
_DBPEDIA_FILES = (
    "article_categories",
    "instance_types",
    "labels",
    "mappingbased_literals",
    "mappingbased_objects",
    "redirects",
)

# These URLs are untried, so no SHA-256 is pinned.
PRESETS: dict[str, dict[str, Any]] = {
    "published": {
        "import_dialogs": {"urls": {_REDIAL: None}},
        "import_graph": {"urls": {_DBPEDIA.format(name): None for name in _DBPEDIA_FILES}},
    }
}
