"""Predicates as settings name them: `dbo:starring`, a full IRI, or a pattern such as `dbo:wikiPage*`."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated

from pydantic import AfterValidator

from kg.iri import PREFIXES, expand_iri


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
