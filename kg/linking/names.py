"""Gathers the names that speakers may use, from the catalogue, its neighbourhood and the domain file."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from kg.iri import iri_label, split_qualifier
from kg.linking.domain import Domain, Group
from kg.linking.nodes import Facts, describe, objects, redirects_to
from kg.linking.words import GENERATIONS, ITEM, first_and_last, fold_name
from kg.sources.store import TripleStore

ARTICLES = ("the ", "a ", "an ")
# In ReDial, roughly how often a title is typed out for each time that it is marked, and a star named.
TYPED_PER_MARK = 0.02
NAMED_PER_MARK = 0.002

_SUBTITLE = re.compile(r": | [–—-] ")
_COUNTING_WORD = re.compile(r"\b(part|vol|volume|chapter|episode) (?=\d|i$)")

Forms = Callable[[str], Iterator[tuple[str, float]]]


@dataclass(frozen=True)
class Name:
    words: str
    iri: str | None
    kind: str
    form: str
    expected: float  # uses in the training dialogs, judged by the graph and the marks alone
    item_id: str | None = None
    year: int | None = None


def gather_names(
    catalogue: pa.Table,
    iris: Mapping[str, str | None],
    marks: Counter[str],
    store: TripleStore,
    domain: Domain,
) -> list[Name]:
    """`iris` has each item's entity, and `marks` how often the training dialogs mark it."""
    fame: Counter[str] = Counter()
    for item_id, iri in iris.items():
        if iri:
            fame[iri] += marks[item_id] + 10
    items = describe(store, fame, domain)
    onward = {*domain.group_predicates, *domain.neighbour_predicates}
    nodes = (
        describe(store, {iri for facts in items.values() for iri in objects(facts, onward)}, domain) | items
    )
    other_names = redirects_to(store, nodes, domain)
    names = list(_aliases(store, nodes, domain))
    for item in catalogue.to_pylist():
        iri = iris[item["item_id"]]
        title = Name(
            "",
            iri,
            ITEM,
            "title",
            0.2 + TYPED_PER_MARK * marks[item["item_id"]],
            item["item_id"],
            item["year"],
        )
        names += _variants(title, item["title"], other_names.get(iri or "", set()), _title_forms)
    for group in domain.groups:
        forms: Forms = _person_forms if group.people else partial(_entity_forms, group=group)
        credits: Counter[str] = Counter()
        for subject, facts in nodes.items():
            credits.update(dict.fromkeys(objects(facts, group.predicates), fame[subject] or 1))
        for iri in sorted(credits.keys() - items.keys()):
            entity = Name(
                "", iri, group.kind, "person" if group.people else "name", NAMED_PER_MARK * credits[iri]
            )
            for label in sorted(objects(nodes.get(iri, {}), domain.label_predicates)) or [iri_label(iri)]:
                names += _variants(entity, split_qualifier(label)[0], other_names.get(iri, set()), forms)
    return names


def name_parts(people: list[Name], uses: Mapping[Name, float]) -> Iterator[Name]:
    """Surnames and first names that one person all but owns, as Hitchcock does."""
    bearers: dict[str, dict[Name, float]] = defaultdict(dict)
    for person in people:
        for word, weight in zip(first_and_last(person.words), (0.5, 1.0), strict=False):
            bearers[word][person] = weight * uses[person]
    for word, weights in bearers.items():
        owner = max(weights, key=weights.__getitem__)
        others = sum(weight for person, weight in weights.items() if person.iri != owner.iri)
        if len(word) > 3 and weights[owner] > 2 * others:
            yield replace(owner, words=word, form="part", expected=0.3 * weights[owner])


def _aliases(store: TripleStore, nodes: Mapping[str, Facts], domain: Domain) -> Iterator[Name]:
    present = set(store.select(subjects=domain.fixed_iris, columns=["subject"])["subject"].to_pylist())
    present |= {value for facts in nodes.values() for values in facts.values() for value in values}
    for kind, aliases in domain.aliases.items():
        for alias in aliases:
            iri = next((iri for iri in alias.iris if iri in present), alias.iris[0])
            for form, phrases in (("alias", alias.names), ("adjective", alias.adjectives)):
                yield from (Name(fold_name(phrase), iri, kind, form, 1.0) for phrase in phrases)


def _variants(base: Name, name: str, other_names: set[str], forms_of: Forms) -> Iterator[Name]:
    """Each way to write the name, weighted by how likely a speaker is to choose it."""
    weights: dict[str, float] = {}
    spellings = [(name, 1.0), *((split_qualifier(other)[0], 0.2) for other in sorted(other_names))]
    for spelling, share in spellings:
        for written in dict.fromkeys((spelling, re.sub("['’]", "", spelling))):
            for words, weight in forms_of(written):
                weights[words] = max(weights.get(words, 0.0), share * weight)
    for words, weight in weights.items():
        if len(words) > 1:
            yield replace(base, words=words, expected=base.expected * weight)


def _title_forms(title: str) -> Iterator[tuple[str, float]]:
    head, *subtitles = map(fold_name, _SUBTITLE.split(title))
    forms = [(fold_name(title), 1.0)]
    if subtitles:
        forms += [(head, 0.4), (subtitles[-1], 0.3 if " " in subtitles[-1] else 0.05)]
    for words, weight in forms:
        for short in dict.fromkeys((words, _COUNTING_WORD.sub("", words))):
            yield short, weight
            if short.startswith(ARTICLES):
                rest = short.partition(" ")[2]
                yield rest, weight * (0.6 if " " in rest or rest.endswith("s") else 0.3)


def _person_forms(name: str) -> Iterator[tuple[str, float]]:
    words = fold_name(name).split(" ")
    yield " ".join(words), 1.0
    short = [word for at, word in enumerate(words) if word not in GENERATIONS and (len(word) > 1 or at < 1)]
    if len(short) > 1 and len(short[0]) > 1:
        yield " ".join(short), 0.5


def _entity_forms(name: str, group: Group) -> Iterator[tuple[str, float]]:
    words = fold_name(name).split(" ")
    yield " ".join(words), 1.0
    suffixes = set(map(fold_name, group.suffixes))
    while len(words) > 1 and words[-1] in suffixes:
        words.pop()
        yield " ".join(words), 0.1
