"""An RDF file: which syntax it has, and its statements as blocks of N-Triples or N-Quads lines."""

import codecs
import io
import math
import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast
from xml.etree import ElementTree

import dask
import orjson
import pyoxigraph as ox
from dask.system import CPU_COUNT

from dialoom.core.archives import unpack
from dialoom.core.errors import InputError

HEAD_BYTES = 2**16
BLOCK_BYTES = 2**21
QUADS_PER_BLOCK = 20_000
MAX_LINE_BYTES = 2**23
# RDF/XML and JSON-LD are held in memory. The other syntaxes are streamed.
MAX_DOCUMENT_BYTES = 2**27

LINES = "N-Triples"
TURTLE = "Turtle"
RDF_XML = "RDF/XML"
JSON_LD = "JSON-LD"

# TriG is Turtle with named graphs, so one parser reads both.
_FORMATS = {TURTLE: ox.RdfFormat.TRIG, RDF_XML: ox.RdfFormat.RDF_XML, JSON_LD: ox.RdfFormat.JSON_LD}
# Relative IRIs must not depend on where the file is.
_BASE = "file:///"

_RDF_NAME = re.compile(r"\.(nt|nq|ttl|tql|trig|n3|rdf|owl|jsonld)(\.(bz2|bzip2|gz|xz|zst))?$", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html)")
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w:]+\s[^>]*xmlns)")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_DIRECTIVE = re.compile(rb"(?im)^[ \t]*@?(prefix|base)[ \t]+([\w.-]*:[ \t]*)?<")
_STATEMENT = re.compile(rb"(?m)^[ \t]*(<[^>\s]*>|_:\w+)[ \t]*<")


@dataclass
class Document:
    """One file, unpacked. `head` has already been read from `stream`."""

    name: str
    head: bytes
    stream: BinaryIO

    def read(self, size: int) -> bytes:
        start, self.head = self.head[:size], self.head[size:]
        return start + self.stream.read(size - len(start))

    def blocks(self, end: int | None = None) -> Iterator[bytes]:
        """Whole lines, a few megabytes at a time. With `end`, the lines that start before that byte."""
        start = self.head
        while True:
            size = BLOCK_BYTES if end is None else max(0, min(BLOCK_BYTES, end - self.stream.tell()))
            block, start = start + self.stream.read(size), b""
            if not block:
                return
            yield block if block.endswith(b"\n") else block + self.rest_of_line()

    def rest_of_line(self) -> bytes:
        rest = self.stream.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES:
            raise InputError(
                f"{self.name}: a line is longer than {MAX_LINE_BYTES >> 20} MB. Write one triple a line."
            )
        return rest if rest.endswith(b"\n") else rest + b"\n"


def documents(path: Path) -> Generator[Document]:
    """The file, or an archive's members. Read each one before taking the next."""
    with closing(unpack(path, threads=dask.config.get("num_workers", None) or CPU_COUNT)) as members:
        for name, stream in members:
            head = stream.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
            yield Document(f"{path}:{name}" if name else str(path), head, stream)


def syntax_of(document: Document) -> str | None:
    """The syntax, or None for a file that neither holds RDF nor is named as if it did, such as a README.

    The content decides, since names mislead: DBpedia's .ttl files are N-Triples.
    """
    head, named_as_rdf = document.head, _RDF_NAME.search(document.name)
    if problem := _problem(head):
        if named_as_rdf:
            raise InputError(f"{document.name}: {problem}")
        return None
    if _XML.match(head):
        return RDF_XML if named_as_rdf or b"22-rdf-syntax-ns" in head else None
    if _JSON.match(head):
        return JSON_LD if named_as_rdf or re.search(rb'"@(context|id|graph)"', head) else None
    if _DIRECTIVE.search(head) or _reads_better_as_turtle(head):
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


def _reads_better_as_turtle(head: bytes) -> bool:
    """Whether Turtle's parser gets further before its first error. It sees a missing full stop a line late."""
    return _first_bad_line(head, ox.RdfFormat.TRIG) > _first_bad_line(head, ox.RdfFormat.N_QUADS) + 1


def _first_bad_line(head: bytes, syntax: ox.RdfFormat) -> float:
    try:
        deque(ox.parse(head, syntax), maxlen=0)
    except SyntaxError as error:
        return error.lineno or 0
    return math.inf


def converted_blocks(document: Document, syntax: str) -> Iterator[bytes]:
    """The statements of a syntax that spans lines, as N-Quads. Literals keep their text as written."""
    try:
        content = cast(BinaryIO, document) if syntax == TURTLE else _whole(document, syntax)
        quads = ox.parse(content, _FORMATS[syntax], base_iri=_BASE, lenient=True)
        while block := ox.serialize(islice(quads, QUADS_PER_BLOCK), format=ox.RdfFormat.N_QUADS):
            yield block
    except (SyntaxError, orjson.JSONDecodeError) as error:
        if "LoadDocumentCallback" in error.msg:
            raise InputError(
                f"{document.name}: its context is at a URL, which is not fetched. Put it in the file."
            ) from None
        cause = " ".join(str(error).split()).removeprefix("Parser error at ")[:200]
        raise InputError(f"{document.name}: not valid {syntax} ({cause}). Fix the file.") from None


def _whole(document: Document, syntax: str) -> bytes | str:
    content = document.read(MAX_DOCUMENT_BYTES + 1)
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
