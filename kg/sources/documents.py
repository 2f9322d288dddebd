"""Converts the syntaxes that span lines to N-Quads: Turtle, TriG, RDF/XML and JSON-LD."""

import codecs
import io
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO, cast
from xml.etree import ElementTree

import orjson
import pyoxigraph as ox

from dialoom.core.errors import InputError
from kg.sources.blocks import Document
from kg.sources.syntax import JSON_LD, RDF_XML, TURTLE

# RDF/XML and JSON-LD are held in memory. Turtle is streamed.
MAX_DOCUMENT_BYTES = 2**27
QUADS_PER_BLOCK = 20_000
# Relative IRIs must not depend on where the file is.
_BASE = "file:///"
# TriG is Turtle with named graphs, so one parser reads both.
_FORMATS = {TURTLE: ox.RdfFormat.TRIG, RDF_XML: ox.RdfFormat.RDF_XML, JSON_LD: ox.RdfFormat.JSON_LD}


def converted_blocks(document: Document, syntax: str) -> Iterator[bytes]:
    """The document's statements as blocks of N-Quads lines. Literals keep their text as written."""
    try:
        quads = ox.parse(_content(document, syntax), _FORMATS[syntax], base_iri=_BASE, lenient=True)
        while block := ox.serialize(islice(quads, QUADS_PER_BLOCK), format=ox.RdfFormat.N_QUADS):
            yield block
    except (SyntaxError, orjson.JSONDecodeError) as error:
        if "LoadDocumentCallback" in error.msg:
            raise InputError(
                f"{document.name}: its context is at a URL, which is not fetched. Put it in the file."
            ) from None
        cause = " ".join(str(error).split()).removeprefix("Parser error at ")[:200]
        raise InputError(f"{document.name}: not valid {syntax} ({cause}). Fix the file.") from None


def _content(document: Document, syntax: str) -> bytes | str | BinaryIO:
    head = document.head.removeprefix(codecs.BOM_UTF8)
    if syntax == TURTLE:
        return cast(BinaryIO, _Rejoined(head, document.stream))
    content = head + document.stream.read(MAX_DOCUMENT_BYTES)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{document.name}: {syntax} is limited to {MAX_DOCUMENT_BYTES >> 20} MB. "
            "Convert it to N-Triples or Turtle, which have no limit."
        )
    if syntax == JSON_LD:
        orjson.loads(content)  # refuses nesting that is deep enough to crash pyoxigraph
        return content
    # expat reads the declared encoding, and refuses entities that expand without end.
    return ElementTree.canonicalize(from_file=io.BytesIO(content))


class _Rejoined:
    """A stream with the bytes that were already read from it put back in front."""

    def __init__(self, head: bytes, stream: BinaryIO) -> None:
        self.head, self.stream = io.BytesIO(head), stream

    def read(self, size: int) -> bytes:
        return self.head.read(size) or self.stream.read(size)
