"""Reads the syntaxes that need a whole document: Turtle, RDF/XML and JSON-LD."""

import codecs
import io
import json
import logging
import re
from typing import Any
from xml.parsers import expat

import pyarrow as pa
import rdflib

from dialoom.core.errors import InputError
from kg.iri import normalise_iri
from kg.sources.blocks import Document
from kg.sources.lines import BLANK_NODE, Tally
from kg.sources.store import Triple, sorted_table
from kg.sources.syntax import JSON_LD, RDF_XML, TURTLE

# rdflib holds a document in memory, at about thirty times its size.
MAX_DOCUMENT_BYTES = 2**27
# Left to rdflib, relative IRIs would be resolved against the current folder.
_BASE = "file:///"
_RDFLIB_NAMES = {TURTLE: "turtle", RDF_XML: "xml", JSON_LD: "json-ld"}

# rdflib logs a traceback for each literal that does not fit its datatype. Only the text is used here.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


def parse_document(document: Document, syntax: str) -> tuple[pa.Table, Tally]:
    content = document.head + document.stream.read(MAX_DOCUMENT_BYTES)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{document.name}: {syntax} is limited to {MAX_DOCUMENT_BYTES >> 20} MB. "
            "Convert it to N-Triples, which has no limit."
        )
    tally = Tally()
    try:
        rows = _rows(_graph(content.removeprefix(codecs.BOM_UTF8), syntax), tally)
        return sorted_table(rows), tally
    except InputError as error:
        raise InputError(f"{document.name}: {error}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{document.name}, line {line}: not UTF-8, which {syntax} must be. Save it so."
        ) from None
    except RecursionError:
        raise InputError(f"{document.name}: nested too deeply. Convert it to N-Triples.") from None
    except Exception as error:  # rdflib's parsers share no exception class.
        cause = re.sub(r" at \^ in:.*| of <[^>]*>|file:///:", "", " ".join(str(error).split()))[:200]
        raise InputError(f"{document.name}: not valid {syntax} ({cause}). Fix the file.") from None


def _graph(content: bytes, syntax: str) -> rdflib.Dataset:
    if syntax == JSON_LD:
        json.loads(content, object_hook=_refuse_remote_context)
    elif syntax == RDF_XML:
        # Entities that expand without end are refused by expat at once, and through rdflib after minutes.
        expat.ParserCreate().Parse(content, True)
    graph = rdflib.Dataset()
    graph.parse(io.BytesIO(content), format=_RDFLIB_NAMES[syntax], publicID=_BASE)
    return graph


def _refuse_remote_context(node: dict[str, Any]) -> dict[str, Any]:
    """rdflib would fetch it, and no one asked for that request."""
    contexts = [node.get("@context"), node.get("@import")]
    while contexts:
        context = contexts.pop()
        if isinstance(context, str):
            raise InputError(f"its context is at {context[:200]}, which is not fetched. Put it in the file.")
        contexts += context if isinstance(context, list) else []
    return node


def _rows(graph: rdflib.Dataset, tally: Tally) -> set[Triple]:
    rows: set[Triple] = set()
    for subject, predicate, value, _ in graph.quads():
        if isinstance(subject, rdflib.BNode) or isinstance(value, rdflib.BNode):
            # rdflib names blank nodes at random, so an example would differ from run to run.
            tally.dropped[BLANK_NODE] += 1
            continue
        start = normalise_iri(str(subject)), normalise_iri(str(predicate))
        if isinstance(value, rdflib.Literal):
            rows.add((*start, str(value), True, value.language and value.language.lower()))
        else:
            rows.add((*start, normalise_iri(str(value)), False, None))
    tally.kept = len(rows)
    return rows
