"""Writes an N-Triples dump with DBpedia's shape: grouped by subject, long names, and a few huge hubs."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import DBO, DBR, RDF_TYPE, RDFS_LABEL

TRIPLES_PER_ENTITY = 5
_CHUNK = 250_000
_SYLLABLES = [
    first + second for first in "bcdfghjklmnprstvw" for second in ("a", "e", "i", "o", "u", "an", "er")
]
_ENDINGS = [""] * 88 + ["_(film)"] * 4 + [",_Ohio"] * 3 + ["é"] * 3 + ["_–_Live", "%3F"]
_WORDS = 30_011


def entity_names(numbers: np.ndarray) -> pa.Array:
    """A distinct name of three words for each number."""
    syllables = np.random.default_rng(0).choice(_SYLLABLES, (_WORDS, 3))
    words = pa.array(["".join(word[: 2 + index % 2]).title() for index, word in enumerate(syllables)])
    high, low = np.divmod(numbers, _WORDS)
    parts = (words.take(index % _WORDS) for index in (high * 7919 + low * 31, low, high + low * 17))
    ending = pa.array(_ENDINGS).take(numbers * 37 % len(_ENDINGS))
    return _join(pc.binary_join_element_wise(*parts, "_"), ending)


def entity_iris(numbers: np.ndarray) -> pa.Array:
    return _join(DBR, entity_names(numbers))


def write_dump(path: Path, triples: int) -> None:
    """Of the triples, 10% are labels, 10% are types and the rest link two entities."""
    random, entities = np.random.default_rng(0), triples // TRIPLES_PER_ENTITY
    relations = pa.array([f"{DBO}{name}" for name in entity_names(np.arange(600) * 100).to_pylist()])
    with path.open("wb") as file:
        for start in range(0, triples, _CHUNK):
            size = min(_CHUNK, triples - start)
            first = start // TRIPLES_PER_ENTITY
            # Squaring gives some subjects hundreds of triples and many only a few.
            subjects = np.sort(first + (random.random(size) ** 2 * (size // TRIPLES_PER_ENTITY)).astype(int))
            # A log-uniform rank is Zipf's law. The multiplication spreads the hubs over the file.
            objects = (entities ** random.random(size)).astype(int) * 2_654_435_761 % entities
            relation = relations.take((len(relations) ** random.random(size)).astype(int) - 1)
            kind, names = random.random(size), entity_names(subjects)
            link = _join(relation, "> <", entity_iris(objects), ">")
            label = _join(RDFS_LABEL, '> "', pc.replace_substring(names, "_", " "), '"@en')
            typed = _join(RDF_TYPE, "> <", relation, ">")
            rest = pc.if_else(kind < 0.1, label, pc.if_else(kind < 0.2, typed, link))
            file.write("".join(_join("<", DBR, names, "> <", rest, " .\n").to_pylist()).encode())


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
