import re
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, Field, field_validator

from dialoom.core.records import FileSettings
from kg.iri import WIKIDATA_DETAIL, Predicate, PredicatePattern

# Bulky on DBpedia, and read by neither the linker nor the default adjacency.
BULKY_PREDICATES = (
    "dbo:abstract",
    "dbo:thumbnail",
    "dbo:wikiPageExternalLink",
    "dbo:wikiPageID",
    "dbo:wikiPageLength",
    "dbo:wikiPageRevisionID",
    "dbo:wikiPageWikiLink",
    "dbp:*",
    "foaf:depiction",
    "foaf:isPrimaryTopicOf",
    "owl:sameAs",
    "prov:*",
    "rdfs:comment",
    *WIKIDATA_DETAIL,
)
_SECRET_NAME = re.compile("key|token|secret|pass|pwd|auth|sig|credential", re.IGNORECASE)


class GraphSettings(BaseModel, extra="forbid", frozen=True):
    urls: dict[str, str | None] = Field({}, description="Dumps to download, as URL: SHA-256 or null.")
    max_bad_share: float = Field(0.05, ge=0, le=1, description="Refuse a file with more bad lines than this.")
    files: dict[str, FileSettings] = Field(
        {}, description="How to read tables that don't show it, by name or pattern."
    )
    fact_columns: dict[str, Literal["list", "name", "value", "text", "description", "year", "skip"]] = Field(
        {}, description="What columns of facts hold: list, name, value, text, description, year or skip."
    )
    endpoint: str | None = Field(None, pattern=r"^https?://\S+$", description="A SPARQL endpoint to read.")
    endpoint_hops: int = Field(3, ge=2, le=6, description="Hops to fetch; one more than the adjacency's.")
    endpoint_language: str = Field(
        "en", pattern=r"^[a-z]+(-[a-z0-9]+)*$", description="Literals in other languages are not fetched."
    )
    endpoint_skip: tuple[PredicatePattern, ...] = Field(
        BULKY_PREDICATES, description="Predicates that are not fetched. A final * matches any ending."
    )
    endpoint_backward: tuple[Predicate, ...] = Field(
        (), description="Predicates that are also followed from object to subject."
    )
    endpoint_list_all: int = Field(
        200_000, ge=0, description="With at most this many subjects, every name is matched with the titles."
    )
    endpoint_batch: int = Field(200, ge=1, le=2000, description="IRIs or labels in one query.")
    endpoint_row_limit: int = Field(10_000, ge=2, description="Rows to ask for in one query.")
    endpoint_timeout: int = Field(130, ge=1, description="Seconds to wait for the server.")
    endpoint_pause: float = Field(0.05, ge=0, description="Least seconds from one query to the next.")
    endpoint_retries: int = Field(6, ge=0, le=20, description="Further tries after a query fails.")

    @field_validator("endpoint")
    @classmethod
    def _without_secrets(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if "@" in parts.netloc:
            raise ValueError(
                "take the user name and password out of the URL; put them in .netrc, "
                "or in DIALOOM_ENDPOINT_USER and DIALOOM_ENDPOINT_PASSWORD"
            )
        if any(_SECRET_NAME.search(name) for name, _ in parse_qsl(parts.query)):
            raise ValueError("take the key out of the URL; put it, as name=value, in DIALOOM_ENDPOINT_QUERY")
        return url
