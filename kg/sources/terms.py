"""Checks whole columns of IRIs and literals from N-Triples, and gives them as they are stored.

Each step takes only what the cheaper one before it couldn't pass: a comparison of bytes, a regular expression
for the normal form, and last Python. A column need not be UTF-8; a value that isn't is no good.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kg.iri import normalise_iri

# Letters that Unicode normalisation never changes, whatever stands beside them.
_STABLE = (
    r"\x{A0}-\x{2FF}\x{391}-\x{3CE}\x{400}-\x{482}\x{5D0}-\x{5EA}\x{621}-\x{64A}\x{1E00}-\x{1EFF}\x{2010}-\x{2027}"
    r"\x{3041}-\x{3096}\x{30A1}-\x{30FC}\x{4E00}-\x{9FFF}\x{AC00}-\x{D7A3}"
)
_NAME = rf"A-Za-z0-9_.~!$&'()*+,;=:@/\-{_STABLE}"
_RESOURCE = (
    rf"http://(?:[a-z]{{2}}\.)?dbpedia\.org/resource/(?:[{_NAME}]|%(?:2[23]|3[CEF]|5[B-E]|60|7[B-D]))*"
)
_PATH = rf"[{_NAME}?]*(?:#[{_NAME}?]*)?"
# RE2 has no look-ahead, so "any path but DBpedia's resources" is spelt out.
_VOCABULARY = rf"http://dbpedia\.org/(?:ontology|property|datatype)/{_PATH}"
_HOST = r"(?:[a-z0-9-]+\.)*(?:(?:[a-ce-z0-9][a-z0-9-]*|d[ac-z0-9][a-z0-9-]*)\.org|[a-z0-9-]+\.[a-np-z][a-z]+)"
_IRI = rf"(?:{_RESOURCE}|{_VOCABULARY}|https?://{_HOST}(?:/{_PATH})?|urn:[a-z0-9]+:{_PATH})"
_CHARACTER = r"[\x00-\x09\x0B\x0C\x0E-!#-\[\]-\x{D7FF}\x{E000}-\x{10FFFF}]"
# The escapes that JSON has too, less the halves of surrogate pairs.
_ESCAPE = r'\\(?:["\\tbnrf]|u(?:[0-9A-CEFa-cef][0-9A-Fa-f]|[Dd][0-7])[0-9A-Fa-f]{2})'
_GRAPH = rf"<https?://[a-z0-9.-]+/(?:[{_NAME}?#]|%[0-9A-F]{{2}})*>"
_TEXT = f"^(?:{_CHARACTER}|{_ESCAPE})*$"
_LANGUAGE = "[A-Za-z]{2,8}(?:-[A-Za-z0-9]{1,8})*"
NORMAL_IRI = f"^{_IRI}$"
# From the character that closes the object to the newline.
_ENDING = rf'^(?:>|"(?:@{_LANGUAGE}|\^\^<{_IRI}>)?)(?:[ \t]{_GRAPH})?[ \t]?\.\r?\n$'
_SCAN = 2**19  # bytes that stay in the processor's cache from one comparison to the next
_CODE_POINT = re.compile(r"\\u[0-9A-Fa-f]{4}|\\U00[0-9A-Fa-f]{6}")
_NAMESPACE_SAMPLE = 16

type ByteTest = Callable[[np.ndarray], np.ndarray]

normalised = lru_cache(maxsize=4096)(normalise_iri)


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    if not len(texts):  # Arrow compiles the pattern at every call
        return np.zeros(0, bool)
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def languages_in(endings: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The language tag in what follows each object; and which endings are good for a literal, and for a link."""
    tags = pc.struct_field(pc.extract_regex(endings, '^"@(?P<tag>[A-Za-z0-9-]+)'), "tag")
    is_good, of_link = matching(endings, _ENDING), matching(endings, "^>")
    return pc.ascii_lower(tags), is_good & ~of_link, is_good & of_link


def stored_iris(iris: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The IRIs in normal form, and which of them are valid."""
    is_good = np.ones(len(iris), bool)
    rows = np.flatnonzero(~_are_plain(iris))
    suspects = iris.take(rows).dictionary_encode()
    is_odd = ~matching(suspects.dictionary, NORMAL_IRI)
    if not is_odd.any():
        return iris, is_good
    spelt = pa.array(map(_valid_normalised, suspects.dictionary.filter(is_odd).view(pa.binary()).to_pylist()))
    numbers = suspects.indices.to_numpy()
    rows, spelt = rows[is_odd[numbers]], spelt.take((is_odd.cumsum() - 1)[numbers[is_odd[numbers]]])
    is_good[rows] = pc.not_equal(spelt, "").to_numpy(zero_copy_only=False)
    return _replaced(iris, rows, spelt), is_good


def stored_texts(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The literals' texts with their escapes undone, and which of them are valid and have only JSON's escapes."""
    is_good, is_escaped = np.ones(len(texts), bool), _holding(texts, lambda data: data == ord("\\"))
    try:
        texts.validate(full=True)
        suspects = np.flatnonzero(is_escaped | _holding(texts, _is_quote_or_return))
    except pa.ArrowInvalid:
        suspects = np.arange(len(texts))
    is_good[suspects] = matching(texts.take(suspects), _TEXT)
    escaped = np.flatnonzero(is_escaped & is_good)
    if not len(escaped):
        return texts, is_good
    as_json = '["' + '","'.join(texts.take(escaped).to_pylist()) + '"]'
    return _replaced(texts, escaped, pa.array(json.loads(as_json, strict=False))), is_good


def _are_plain(iris: pa.Array) -> np.ndarray:
    """Which are in the column's usual namespace, and have only bytes that are normal wherever they stand."""
    sample = (
        iris.take(np.arange(0, len(iris), len(iris) // _NAMESPACE_SAMPLE + 1)).view(pa.binary()).to_pylist()
    )
    namespace = mode([iri[: iri.rfind(b"/") + 1] for iri in sample] or [b""])
    if not _is_normal_namespace(namespace):
        return np.zeros(len(iris), bool)
    return pc.starts_with(iris, namespace).to_numpy(zero_copy_only=False) & ~_holding(iris, _is_unusual)


def _is_unusual(data: np.ndarray) -> np.ndarray:
    is_unusual = data - ord("&") > ord("z") - ord("&")  # a smaller byte wraps round
    is_unusual |= data | 3 == ord("?")  # and < = >
    is_unusual |= data - ord("[") <= ord("^") - ord("[")
    is_unusual |= data == ord("`")
    return is_unusual


def _is_quote_or_return(data: np.ndarray) -> np.ndarray:
    return (data == ord('"')) | (data == ord("\r"))


def _is_normal_namespace(start: bytes) -> bool:
    """It must reach past the host. On DBpedia's, `page/` would make it the start of an IRI that is respelt."""
    probe = start + b"page/a"
    return start.count(b"/") >= 3 and _valid_normalised(probe).encode() == probe


def _valid_normalised(iri: bytes) -> str:
    with suppress(ValueError):
        unescaped = _CODE_POINT.sub(lambda escape: chr(int(escape[0][2:], 16)), iri.decode())
        return normalised(ox.NamedNode(unescaped).value)
    return ""


def places_where(data: np.ndarray, test: ByteTest) -> np.ndarray:
    starts = range(0, len(data) or 1, _SCAN)
    return np.concatenate([start + test(data[start : start + _SCAN]).nonzero()[0] for start in starts])


def _holding(texts: pa.Array, test: ByteTest) -> np.ndarray:
    """Which texts hold a byte that passes the test."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1)[1:]
    places = places_where(np.frombuffer(data or b"", np.uint8, ends.max(initial=0)), test)
    holding = np.zeros(len(texts), bool)
    holding[ends.searchsorted(places.astype(np.int32), "right")] = True
    return holding


def _replaced(texts: pa.Array, rows: np.ndarray, new: pa.Array) -> pa.Array:
    mask = np.zeros(len(texts), bool)
    mask[rows] = True
    return pc.replace_with_mask(texts, pa.array(mask), new)
