"""Tells from a file's first bytes which RDF syntax it has. Names mislead: DBpedia's .ttl is N-Triples."""

import codecs
import re

from dialoom.core.errors import InputError
from kg.sources.blocks import Document

LINES = "N-Triples"
TURTLE = "Turtle"
RDF_XML = "RDF/XML"
JSON_LD = "JSON-LD"

_RDF_NAME = re.compile(r"\.(nt|nq|ttl|tql|trig|n3|rdf|owl|jsonld)(\.(bz2|bzip2|gz|xz|zst))?$", re.IGNORECASE)
_WEB_PAGE = re.compile(
    rb"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html)", re.IGNORECASE | re.DOTALL
)
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w:]+\s[^>]*xmlns)")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_DIRECTIVE = re.compile(
    rb"^[ \t]*(@prefix|@base|PREFIX|BASE)[ \t]+([\w.-]*:[ \t]*)?<", re.MULTILINE | re.IGNORECASE
)
_ABBREVIATION = re.compile(
    rb"""^[ \t]*<[^>\s]*>[ \t]+(a[ \t]|<[^>\s]*>[ \t]+((<[^>\s]*>|"[^"\n\\]*"\S*)[ \t]*[;,]|[\[\d]))""",
    re.MULTILINE,
)
_CONTINUED = re.compile(rb"^[ \t]*<[^\n]*[;,][ \t\r]*\n[ \t]+[<\"]", re.MULTILINE)
_STATEMENT = re.compile(rb"^[ \t]*(<[^>\s]*>|_:\w+)[ \t]*<", re.MULTILINE)


def syntax_of(document: Document) -> str | None:
    """The syntax, or None for a file that neither holds RDF nor is named as if it did, such as a README."""
    head = document.head.removeprefix(codecs.BOM_UTF8)
    named_as_rdf = _RDF_NAME.search(document.name)
    if problem := _problem(head):
        if named_as_rdf:
            raise InputError(f"{document.name}: {problem}")
        return None
    if _XML.match(head):
        return RDF_XML if named_as_rdf or b"22-rdf-syntax-ns" in head else None
    if _JSON.match(head):
        return JSON_LD if named_as_rdf or re.search(rb'"@(context|id|graph)"', head) else None
    if _DIRECTIVE.search(head) or _ABBREVIATION.search(head) or _CONTINUED.search(head):
        return TURTLE
    return LINES if named_as_rdf or _STATEMENT.search(head) else None


def _problem(head: bytes) -> str | None:
    if _WEB_PAGE.match(head):
        return "is a web page, not RDF. Download the file itself."
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in head[:16]:
        return "is UTF-16, binary, or an archive inside an archive. Give RDF in UTF-8, packed at most once."
    if b"\r<" in head and b"\n" not in head:
        return "its lines end in a carriage return alone. Save it with LF or CRLF line ends."
    if head.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer. Run `git lfs pull`."
    return None
