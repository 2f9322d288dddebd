"""How a wiki would spell a work's page. An endpoint is asked for these, because it can't be scanned."""

import re
from itertools import product

from kg.iri import resource_iri
from kg.linking.domain import Domain

_SMALL_WORD = re.compile(r"(?<=[^:] )(a|an|and|at|by|for|from|in|of|on|or|the|to|with)(?= )", re.IGNORECASE)


def candidate_labels(title: str, year: int | None, domain: Domain) -> list[str]:
    """The title and its near spellings, bare and with each qualifier. The title as given has most forms."""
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
        *(f"{near} {kind}" for near, kind in product(near_years, main)),
        *(f"{year} {kind}" for kind in domain.items.qualifiers if year),
    ]
    qualified = [*product({title} | variants, common), *product([title], rare)]
    return sorted({title} | variants | {f"{name} ({qualifier})" for name, qualifier in qualified})


def candidate_iris(title: str, year: int | None, domain: Domain) -> list[str]:
    return [resource_iri(label, domain.namespace) for label in candidate_labels(title, year, domain)]
