"""Which names in a graph may stand for a catalogue title."""

import re
from collections.abc import Iterable
from itertools import product

import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import resource_iri
from kg.linking.domain import Domain

_SMALL_WORD = re.compile(r"(?<=[^:] )(a|an|and|at|by|for|from|in|of|on|or|the|to|with)(?= )", re.IGNORECASE)

# An article (the letter after it is kept), a closing bracket, "and", punctuation and accents.
# Underscores stand for spaces in an IRI.
_NOT_IN_KEY = r"^(?:the|an?)[ _]([\pL\pN])|(?:, (?:the|an?))?(?:[ _]\([^()]*\))*$|[ _]and[ _]|[^\pL\pN]"


_ARTICLES = (
    "the|an?|le|la|les|l'|un|une|der|die|das|ein|eine|el|los|las|una|il|lo|gli|i|o|os|as|de|het|den|det|en"
)
_ARTICLE_LAST = re.compile(rf"(.+), ({_ARTICLES})", re.IGNORECASE)
_LAST_BRACKET = re.compile(r"(.*\S)\s*[(（]((?:[^()（）]|\([^()]*\))+)[)）]")
# A bracket that says what a work is, and gives no other title.
_DESCRIPTION = re.compile(
    r"[a-z].*|[A-Z]{1,3}|\d{4}\b.*|(?i:.*\b(?:film|movie|series|book|novel|album|song|game|edition|version|cut)|.*[版影剧]|.*#\d+)"
)
SECOND_TITLE = 0.8


def title_spellings(title: str) -> dict[str, float]:
    """The titles in a catalogue's cell, each with its weight.

    MovieLens writes `Boot, Das (Boat, The)` for `Das Boot`, also known as `The Boat`.
    """
    main, others = title, []
    while bracketed := _LAST_BRACKET.fullmatch(main):
        main = bracketed[1]
        other = bracketed[2].removeprefix("a.k.a.").removeprefix("aka ").strip()
        if not _DESCRIPTION.fullmatch(other):
            others.append(other)
    spellings = dict.fromkeys(map(_article_first, others), SECOND_TITLE)
    return spellings | dict.fromkeys((_article_first(main), main, title), 1.0)


def _article_first(title: str) -> str:
    inverted = _ARTICLE_LAST.fullmatch(title)
    if not inverted:
        return title
    name, article = inverted.groups()
    return article + name if article.endswith("'") else f"{article} {name}"


def keys_of(names: Iterable[str]) -> dict[str, str]:
    """Each name's key. One call for many names is far quicker than many calls."""
    distinct = list(dict.fromkeys(names))
    return dict(zip(distinct, title_keys(pa.array(distinct, pa.string())).to_pylist(), strict=True))


def title_keys(names: pa.Array) -> pa.Array:
    """Keys that are equal for `The Thing`, `Thing, The` and `the_thing_(1982_film)`."""
    names = pc.replace_substring_regex(names, " ?（", " (")
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(names, "NFKD")), _NOT_IN_KEY, r"\1")


def catalogue_keys(catalogue: pa.Table) -> pa.Array:
    spellings = (spelling for title in catalogue["title"].to_pylist() for spelling in title_spellings(title))
    return pa.array(sorted(set(keys_of(spellings).values()) - {""}), pa.string())


def matching_names(names: list[str], catalogue: pa.Table) -> list[bool]:
    """For each name in a graph, whether it makes its node a candidate for some item."""
    return pc.is_in(title_keys(pa.array(names, pa.string())), catalogue_keys(catalogue)).to_pylist()


def candidate_labels(title: str, year: int | None, domain: Domain) -> list[str]:
    """How a wiki would name the work's page. An endpoint is asked for these, as it can't be scanned."""
    spellings = title_spellings(" ".join(title.split()))
    return sorted({label for spelling in spellings for label in _page_names(spelling, year, domain)})


def _page_names(title: str, year: int | None, domain: Domain) -> set[str]:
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
    return {title} | variants | {f"{name} ({qualifier})" for name, qualifier in qualified}


def candidate_iris(title: str, year: int | None, domain: Domain) -> list[str]:
    return [resource_iri(label, domain.namespace) for label in candidate_labels(title, year, domain)]
