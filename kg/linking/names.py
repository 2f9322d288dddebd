"""Gathers the names that speakers may use, from the catalogue, its neighbourhood and the domain file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import sqrt
from typing import NamedTuple

import pyarrow as pa

from kg.iri import iri_label, split_qualifier
from kg.languages.language import Forms, Language
from kg.linking.domain import Domain, Group
from kg.linking.lexicon import ITEM
from kg.linking.nodes import Facts, describe, objects, redirects_to
from kg.sources.store import TripleStore

# In ReDial, roughly how often a title is typed out for each time that it is marked, and one of its people named.
TYPED_PER_MARK = 0.02
NAMED_PER_MARK = 0.002
# Being in the catalogue at all counts as some marks: this many shared by all items, up to a limit for one.
BASE_MARKS, MOST_BASE_MARKS = 70_000, 150


class Name(NamedTuple):
    iri: str | None
    kind: str
    form: str
    expected: float  # uses in the training dialogs, judged by the graph and the marks alone
    words: str = ""
    share: float = 1.0
    item_id: str | None = None
    year: int | None = None
    renown: float = 0.0  # ranks the items that have one title


def gather_names(
    catalogue: pa.Table,
    iris: Mapping[str, str | None],
    marks: Counter[str],
    store: TripleStore,
    domain: Domain,
    language: Language,
) -> list[Name]:
    """`iris` has each item's entity, and `marks` how often the training dialogs mark it."""
    base_marks = min(MOST_BASE_MARKS, BASE_MARKS // len(catalogue) + 1)
    fame: Counter[str] = Counter()
    for item_id, iri in iris.items():
        if iri:
            fame[iri] += marks[item_id] + base_marks
    items = describe(store, fame, domain)
    onward = {*domain.group_predicates, *domain.neighbour_predicates}
    neighbours = {iri for facts in items.values() for iri in objects(facts, onward)}
    nodes = describe(store, neighbours, domain) | items
    other_names = redirects_to(store, nodes, domain)
    names = list(_aliases(store, nodes, domain, language))

    credits = _credits(nodes, domain)
    for iri in sorted(credits.keys() - items.keys()):
        # Graphs have slips, such as an author given as a company: the commonest role decides.
        role = max(sorted(credits[iri]), key=lambda role: len(credits[iri][role]))
        group = domain.groups[role]
        expected = NAMED_PER_MARK * sum(fame.get(work, 1) for work in credits[iri][role])
        entity = Name(iri, group.kind, "person" if group.people else "name", expected)
        forms = (
            language.person_forms if group.people else partial(_entity_forms, group=group, language=language)
        )
        for label in sorted(objects(nodes.get(iri, {}), domain.label_predicates)) or [iri_label(iri)]:
            names += _variants(entity, split_qualifier(label)[0], other_names.get(iri, set()), forms)

    for item in catalogue.to_pylist():
        linked, marked = iris[item["item_id"]] or "", marks[item["item_id"]]
        # Speakers often mark an obscure namesake by mistake, so the careers of its makers count too.
        makers = objects(items.get(linked, {}), domain.people_predicates)
        careers = sum(len(works) for maker in makers for works in credits[maker].values())
        title = Name(linked or None, ITEM, "title", TYPED_PER_MARK * (marked + base_marks))
        title = title._replace(
            item_id=item["item_id"], year=item["year"], renown=sqrt((marked + 1) * (careers + 5))
        )
        names += _variants(title, item["title"], other_names.get(linked, set()), language.title_forms)
    return names


def name_parts(uses: Mapping[Name, float], language: Language) -> Iterator[Name]:
    """The surnames and first names that one person all but owns, as Hitchcock does."""
    bearers: dict[str, dict[Name, float]] = defaultdict(dict)
    for person, used in uses.items():
        for part, share in zip(language.first_and_last(person.words), (0.5, 1.0), strict=False):
            bearers[part][person] = share * used
        if person.words.count(" ") == 2:
            bearers[person.words.partition(" ")[2]][person] = used
    for part, weights in bearers.items():
        owner = max(weights, key=weights.__getitem__)
        others = [weight for person, weight in weights.items() if person.iri != owner.iri]
        if len(part) > 3 and weights[owner] > 2 * sum(others):
            share = 0.3 if others else 1.0
            yield owner._replace(words=part, form="part", share=share, expected=share * weights[owner])


def _credits(nodes: Mapping[str, Facts], domain: Domain) -> dict[str, dict[int, list[str]]]:
    """For each entity, the nodes that credit it, by the number of the domain's group."""
    credits: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for role, group in enumerate(domain.groups):
        for work, facts in nodes.items():
            for iri in objects(facts, group.predicates):
                credits[iri][role].append(work)
    return credits


def _aliases(
    store: TripleStore, nodes: Mapping[str, Facts], domain: Domain, language: Language
) -> Iterator[Name]:
    present = set(store.select(subjects=domain.fixed_iris, columns=["subject"])["subject"].to_pylist())
    present |= {value for facts in nodes.values() for values in facts.values() for value in values}
    for kind, aliases in domain.aliases.items():
        for alias in aliases:
            iri = next((iri for iri in alias.iris if iri in present), alias.iris[0])
            for form, phrases in (("alias", alias.names), ("adjective", alias.adjectives)):
                yield from (
                    Name(iri, kind, form, 1.0, words) for words in map(language.fold_name, phrases) if words
                )


def _variants(
    base: Name, name: str, other_names: set[str], forms_of: Callable[[str], Forms]
) -> Iterator[Name]:
    spellings = {split_qualifier(other)[0]: 0.2 for other in sorted(other_names)} | {name: 1.0}
    shares: dict[str, float] = {}
    for spelling, weight in spellings.items():
        for written in dict.fromkeys((spelling, spelling.replace("'", "").replace("’", ""))):
            for words, share in forms_of(written):
                shares[words] = max(shares.get(words, 0.0), weight * share)
    for words, share in shares.items():
        if len(words) > 1 or (words and share == 1):
            yield base._replace(words=words, share=share, expected=base.expected * share)


def _entity_forms(name: str, group: Group, language: Language) -> Forms:
    words = language.fold_name(name).split(" ")
    yield " ".join(words), 1.0
    suffixes = set(map(language.fold_name, group.suffixes))
    while len(words) > 1 and words[-1] in suffixes:
        words.pop()
        yield " ".join(words), 0.1 if len(words) > 1 else 0.5
