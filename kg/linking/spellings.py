"""Which names in a graph may stand for a catalogue title."""

import re
from itertools import product

import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import resource_iri
from kg.linking.domain import Domain

_SMALL_WORD = re.compile(r"(?<=[^:] )(a|an|and|at|by|for|from|in|of|on|or|the|to|with)(?= )", re.IGNORECASE)

# An article (the letter after it is kept), a closing bracket, "and", punctuation and accents.
# Underscores stand for spaces in an IRI.
_NOT_IN_KEY = r"^(?:the|an?)[ _]([\pL\pN])|(?:, (?:the|an?))?(?:[ _]\([^()]*\))*$|[ _]and[ _]|[^\pL\pN]"


def title_keys(names: pa.Array) -> pa.Array:
    """Keys that are equal for `The Thing`, `Thing, The` and `the_thing_(1982_film)`."""
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(names, "NFKD")), _NOT_IN_KEY, r"\1")


def catalogue_keys(catalogue: pa.Table) -> pa.Array:
    keys = pc.unique(title_keys(catalogue["title"]))
    return keys.filter(pc.not_equal(keys, ""))


def matching_names(names: list[str], catalogue: pa.Table) -> list[bool]:
    """For each name in a graph, whether it makes its node a candidate for some item."""
    return pc.is_in(title_keys(pa.array(names, pa.string())), catalogue_keys(catalogue)).to_pylist()


def candidate_labels(title: str, year: int | None, domain: Domain) -> list[str]:
    """How a wiki would name the work's page. An endpoint is asked for these, as it can't be scanned."""
    title = " ".join(title.split())
    capitalised = re.sub(r"(?<!\S)\w", lambda letter: letter[0].upper(), title)
    variants = {
        _SMALL_WORD.sub(lambda word: word[0].lower(), capitalised),
        title.replace(" & ", " and "),
        title.replace(" and ", " & "),
        title.removeprefix("The ") if title.startswith("The ") else f"The {title}",
    }
    main = domain.items.qualifiers[:1]
    near_years = (year - 1, year, year + 1) if year else ()
    common = [*main, *(f"{year} {kind}" for kind in main if year)]
    rare = [
        *domain.items.qualifiers,
        *domain.related.qualifiers,
        *(() if year else domain.series.qualifiers),
        *(f"{near} {kind}" for near, kind in product(near_years, main)),
        *(f"{year} {kind}" for kind in domain.items.qualifiers if year),
    ]
    qualified = [*product({title} | variants, common), *product([title], rare)]
    return sorted({title} | variants | {f"{name} ({qualifier})" for name, qualifier in qualified})


def candidate_iris(title: str, year: int | None, domain: Domain) -> list[str]:
    return [resource_iri(label, domain.namespace) for label in candidate_labels(title, year, domain)]
