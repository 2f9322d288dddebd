"""A dump's file: which syntax it has, and how those that are not N-Triples become triples."""

import codecs
import io
import math
import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice, pairwise, repeat
from pathlib import Path
from typing import Any, BinaryIO, cast
from xml.etree import ElementTree

import dask
import orjson
import pyarrow as pa
import pyoxigraph as ox
from dask.system import CPU_COUNT

from dialoom.core.archives import unpack
from dialoom.core.errors import InputError
from kg.iri import RDFS_LABEL, WD, WDT, expand_iri
from kg.sources.lines import BAD_SYNTAX, MAX_LINE_BYTES, Tally
from kg.sources.store import Triple, triples_table

HEAD_BYTES = 2**16
BLOCK_BYTES = 2**24
QUADS_PER_BLOCK = 50_000
# RDF/XML and JSON-LD are held in memory. The other syntaxes are streamed.
MAX_DOCUMENT_BYTES = 2**27

LINES = "N-Triples"
TURTLE = "Turtle"
RDF_XML = "RDF/XML"
JSON_LD = "JSON-LD"
WIKIDATA_JSON = "Wikidata JSON"

# TriG is Turtle with named graphs, so one parser reads both.
_FORMATS = {TURTLE: ox.RdfFormat.TRIG, RDF_XML: ox.RdfFormat.RDF_XML, JSON_LD: ox.RdfFormat.JSON_LD}
# Relative IRIs must not depend on where the file is.
_BASE = "file:///"
_ALIAS, _DESCRIPTION = expand_iri("skos:altLabel"), expand_iri("schema:description")

_RDF_NAME = re.compile(r"\.(nt|nq|ttl|tql|trig|n3|rdf|owl|jsonld)(\.(bz2|bzip2|gz|xz|zst))?$", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html)")
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w:]+\s[^>]*xmlns)")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_DIRECTIVE = re.compile(rb"(?im)^[ \t]*@?(prefix|base)[ \t]+([\w.-]*:[ \t]*)?<")
STATEMENT = re.compile(rb"(?m)^[ \t]*(<[^>\s]*>|_:\w+)[ \t]*<.*\.[ \t\r]*$")
_WIKIDATA_ENTITY = re.compile(rb'\s*\[?\s*\{[^{\n]*"id": ?"[PQ]\d+",[^{\n]*"labels"')


@dataclass
class Document:
    """One file, unpacked. `head` has already been read from `stream`."""

    name: str
    head: bytes
    stream: BinaryIO
    member: str | None = None  # its name in an archive

    def read(self, size: int) -> bytes:
        start, self.head = self.head[:size], self.head[size:]
        return start + self.stream.read(size - len(start))

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, megabytes at a time. The first block is small, for a quick look or a quick refusal."""
        sizes = chain([BLOCK_BYTES // 8 + len(self.head)], repeat(BLOCK_BYTES))
        while block := self.read(next(sizes)):
            yield block if block.endswith(b"\n") else block + self.rest_of_line()

    def blocks_between(self, start: int, end: int) -> Iterator[bytes]:
        """Like `blocks`, the lines that start in this range of a plain file. Seeking their ends saves a copy."""
        for first, last in pairwise(map(self._line_start, [*range(start, end, BLOCK_BYTES), end])):
            self.stream.seek(first)
            if block := self.stream.read(last - first):
                yield block if block.endswith(b"\n") else block + b"\n"

    def _line_start(self, least: int) -> int:
        if not least:
            return 0
        self.stream.seek(least - 1)
        self.rest_of_line()
        return self.stream.tell()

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
            yield Document(f"{path}:{name}" if name else str(path), head, stream, name)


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
    if _WIKIDATA_ENTITY.match(head):
        return WIKIDATA_JSON
    if _JSON.match(head):
        return JSON_LD if named_as_rdf or re.search(rb'"@(context|id|graph)"', head) else None
    if _DIRECTIVE.search(head) or _reads_better_as_turtle(head):
        return TURTLE
    return LINES if named_as_rdf or STATEMENT.search(head) else None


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


def parse_entities(block: bytes) -> tuple[pa.Table, Tally]:
    """Whole lines of Wikidata's JSON dump, which is one list with an entity a line, as its "truthy" triples."""
    rows: list[Triple] = []
    tally = Tally()
    for tally.lines, line in enumerate(block.splitlines(), 1):
        if entity := line.strip(b"[], \t"):
            try:
                rows += list(_triples(orjson.loads(entity)))
            except ValueError, LookupError, TypeError, AttributeError:
                tally.drop(
                    BAD_SYNTAX, tally.lines, f"no Wikidata entity: {line[:200].decode(errors='replace')}"
                )
    tally.kept = len(rows)
    return triples_table(rows), tally


def _triples(entity: dict[str, Any]) -> Iterator[Triple]:
    # The dump writes an empty mapping as an empty list.
    labels, descriptions, aliases, claims = (
        entity.get(key) or {} for key in ("labels", "descriptions", "aliases", "claims")
    )
    subject = WD + entity["id"]
    for predicate, terms in (RDFS_LABEL, labels), (_DESCRIPTION, descriptions):
        for language, term in terms.items():
            yield subject, predicate, term["value"], True, language
    for language, terms in aliases.items():
        for term in terms:
            yield subject, _ALIAS, term["value"], True, language
    for name, statements in claims.items():
        best = "preferred" if any(statement["rank"] == "preferred" for statement in statements) else "normal"
        for statement in statements:
            if statement["rank"] == best and (value := _object(statement["mainsnak"].get("datavalue"))):
                yield subject, WDT + name, *value


def _object(value: dict[str, Any] | None) -> tuple[str, bool, str | None] | None:
    match value and value["value"]:
        case str(text):
            return text, True, None
        case {"id": entity}:
            return WD + entity, False, None
        case {"numeric-id": number}:
            return f"{WD}Q{number}", False, None
        case {"text": text, "language": language}:
            return text, True, language
        case {"time": text} | {"amount": text}:
            return text.removeprefix("+"), True, None
        case {"latitude": latitude, "longitude": longitude}:
            return f"Point({longitude} {latitude})", True, None
    return None
