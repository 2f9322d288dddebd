"""One spelling for each IRI, a readable name for it, and the short forms that settings use."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Annotated
from urllib.parse import quote, unquote

from pydantic import AfterValidator

DBO = "http://dbpedia.org/ontology/"
DBR = "http://dbpedia.org/resource/"
RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
RDFS_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
REDIRECT = DBO + "wikiPageRedirects"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
WD = "http://www.wikidata.org/entity/"
WDT = "http://www.wikidata.org/prop/direct/"

# What has no IRI of its own gets one from its item id or its plain name.
ITEM_NAMESPACE = "urn:dialoom:item:"
NAME_NAMESPACE = "urn:dialoom:name:"
RELATION_NAMESPACE = "urn:dialoom:relation:"
# An export says with these which entities its dialogs mention, as that decides how far the subgraph reaches.
DIALOGS, MENTIONS = "urn:dialoom:dialogs", "urn:dialoom:mentions"

PREFIXES = {
    "dbo": DBO,
    "dbr": DBR,
    "dbc": DBR + "Category:",
    "dbp": "http://dbpedia.org/property/",
    "dct": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "schema": "http://schema.org/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "wd": WD,
    "wdt": WDT,
    "name": NAME_NAMESPACE,
    "relation": RELATION_NAMESPACE,
}

# Wikidata says each fact a second time, through a node that holds its sources.
WIKIDATA_DETAIL = ("http://www.wikidata.org/prop/P*", "http://www.wikidata.org/prop/direct-normalized/*")

# DBpedia percent-encodes these characters in a resource's name, and no others.
DBPEDIA_ENCODED = '"#%<>?[\\]^`{|}'

# Python's surrogateescape stands for bytes that are not UTF-8. They stay encoded, as control characters do.
_UNPRINTABLE = "\x00-\x20\x7f-\x9f\udc80-\udcff"
_ENCODED_IN_NAME = re.compile(f"[{re.escape(DBPEDIA_ENCODED)}{_UNPRINTABLE}]")
_ENCODED_ANYWHERE = re.compile(f'["<>\\\\^`{{|}}{_UNPRINTABLE}]|%(?![0-9A-Fa-f]{{2}})')
_DBPEDIA_RESOURCE = re.compile(r"https?://((?:[a-z-]+\.)?dbpedia\.org)/(?:resource|page)/(.*)", re.DOTALL)
_PERCENT_RUN = re.compile(r"((?:%[0-9A-Fa-f]{2})+)")
_RESERVED = re.compile(r"[^A-Za-z0-9._~\-\xa0-\udc7f\udd00-\U0010ffff]")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_QUALIFIER = re.compile(r"(.+?)\s*(?:\(([^()]*)\)|（([^（）]*)）)")


def _encode(match: re.Match[str]) -> str:
    return quote(match[0], safe="", errors="surrogateescape")


def _decode(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def resource_iri(name: str, namespace: str = DBR) -> str:
    """The IRI that DBpedia gives a page name: `Who? Me` is `dbr:Who%3F_Me`."""
    return namespace + _ENCODED_IN_NAME.sub(_encode, unicodedata.normalize("NFC", name).replace(" ", "_"))


def name_iri(name: str, namespace: str = NAME_NAMESPACE) -> str:
    """The IRI of an entity that has only a plain name. `iri_label` gives the name back."""
    return resource_iri(" ".join(name.split()), namespace).replace("/", "%2F")


def relation_iri(name: str) -> str:
    return name_iri(name, RELATION_NAMESPACE)


def item_iri(item_id: str) -> str:
    return ITEM_NAMESPACE + quote(item_id, safe="")


def normalise_iri(iri: str) -> str:
    """The one spelling under which an IRI is stored.

    A DBpedia resource is spelt as current releases spell it. Any other IRI is normalised as in RFC 3987,
    so an encoded `/` or `?` keeps its meaning.
    """
    if resource := _DBPEDIA_RESOURCE.fullmatch(iri):
        return resource_iri(_decode(resource[2]), f"http://{resource[1]}/resource/")
    iri = _ENCODED_ANYWHERE.sub(_encode, iri)
    iri = _PERCENT_RUN.sub(lambda run: _RESERVED.sub(_encode, _decode(run[0])), iri)
    # Piece by piece, or an accent could combine with the last digit of an escape.
    return "".join(unicodedata.normalize("NFC", piece) for piece in _PERCENT_RUN.split(iri))


def expand_iri(name: str) -> str:
    """A name as users write it (`dbo:Film`, `<http://…>` or a full IRI) as a stored IRI."""
    name = name.strip().removeprefix("<").removesuffix(">")
    prefix, colon, rest = name.partition(":")
    if colon and prefix in ("name", "relation"):
        return name_iri(unquote(rest), PREFIXES[prefix])
    return normalise_iri(PREFIXES[prefix] + rest if colon and prefix in PREFIXES else name)


def iri_label(iri: str) -> str:
    """The name that an IRI spells: `dbr:Face/Off` is `Face/Off`, `dbr:Up_(2009_film)` is `Up (2009 film)`."""
    if resource := _DBPEDIA_RESOURCE.fullmatch(iri):
        name = resource[2].removeprefix("Category:")
    elif iri.startswith((NAME_NAMESPACE, RELATION_NAMESPACE)):
        name = iri.split(":", 3)[3]
    else:
        path = iri.rstrip("/#")
        name = path[(max(path.rfind("/"), path.rfind("#")) + 1 or path.rfind(":") + 1) :]
    return unquote(name).replace("_", " ")


def readable(name: str) -> str:
    """`musicComposer` and `Music_Composer` are "music composer"."""
    return " ".join(_WORD_START.sub(" ", name).replace("_", " ").lower().split())


def full_title(title: str, year: int | None) -> str:
    """An item as people see it: "Alien (1979)"."""
    return f"{title} ({year})" if year else title


def split_qualifier(label: str) -> tuple[str, str]:
    """`Up (2009 film)` as `("Up", "2009 film")`. The qualifier is empty if there is none."""
    match = label.endswith((")", "）")) and _QUALIFIER.fullmatch(label)
    return (match[1], match[2] or match[3] or "") if match else (label, "")


def _check_pattern(name: str) -> str:
    if not re.fullmatch(r"(\w+://|urn:)[^*]+\*?", expand_iri(name)):
        raise ValueError(f"'{name}' is no predicate; write its IRI, or use a prefix: {', '.join(PREFIXES)}")
    return name


def _check_predicate(name: str) -> str:
    if "*" in name:
        raise ValueError(f"'{name}' is a pattern; name each predicate in full")
    return _check_pattern(name)


Predicate = Annotated[str, AfterValidator(_check_predicate)]
PredicatePattern = Annotated[str, AfterValidator(_check_pattern)]


def patterns_regex(patterns: Iterable[str]) -> str:
    """A regular expression for the IRIs that match any of the patterns."""
    iris = map(expand_iri, patterns)
    choices = (re.escape(iri[:-1]) + ".*" if iri.endswith("*") else re.escape(iri) for iri in iris)
    return f"^(?:{'|'.join(choices)})$"


def unmatched(patterns: Iterable[str], iris: Collection[str]) -> list[str]:
    return [
        pattern for pattern in patterns if not any(map(re.compile(patterns_regex([pattern])).match, iris))
    ]
