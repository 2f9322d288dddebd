"""Gathers the names that speakers may use, from the catalogue, its neighbourhood and the domain file."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from math import sqrt
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import NAME_NAMESPACE, RELATION_NAMESPACE, iri_label, item_iri, split_qualifier
from kg.languages.language import Forms, Language
from kg.linking.domain import GENRE, INVERSE, Domain, Group
from kg.linking.lexicon import ITEM, UNKNOWN_KIND, Correction
from kg.linking.nodes import Facts, describe, names_of, objects, other_names
from kg.linking.spellings import title_spellings
from kg.sources.store import TripleStore

# In ReDial, roughly how often a title is typed out for each time that it is marked, and one of its people named.
TYPED_PER_MARK = 0.02
NAMED_PER_MARK = 0.002
# Being in the catalogue at all counts as some marks: this many shared by all items, up to a limit for one.
BASE_MARKS, MOST_BASE_MARKS = 70_000, 150
# In a longer series, spin-offs and reboots spoil the count.
MAX_COUNTED_SEQUELS = 2
ALIAS_SHARE = 0.2
COMMON_GENRE = 0.03
MAX_OTHERS = 50_000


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
    annotated: int = 0  # how often the corpus says that these words are this item
    corrected: bool = False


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
    node_of = {item_id: iri or item_iri(item_id) for item_id, iri in iris.items()}
    fame: Counter[str] = Counter()
    for item_id, iri in node_of.items():
        fame[iri] += marks[item_id] + base_marks
    items = describe(store, fame, domain)
    onward = {*domain.group_predicates, *domain.neighbour_predicates}
    neighbours = {iri for facts in items.values() for iri in objects(facts, onward)}
    strangers = _other_people(store, domain) - neighbours - items.keys()
    nodes = describe(store, neighbours | strangers, domain) | items
    aliases = other_names(store, nodes, domain)
    names = list(alias_names(store, domain, language))
    aliased = {(name.iri, name.words) for name in names}

    credits = _credits(nodes, domain)
    for iri in strangers - credits.keys():
        credits[iri][next(role for role, group in enumerate(domain.groups) if group.people)].append(iri)
    for iri in sorted(credits.keys() - items.keys()):
        # Graphs have slips, such as an author given as a company: the commonest role decides.
        role = max(sorted(credits[iri]), key=lambda role: len(credits[iri][role]))
        group = domain.groups[role]
        expected = NAMED_PER_MARK * sum(fame.get(work, 1) for work in credits[iri][role])
        for label in names_of(iri, nodes.get(iri, {}), domain):
            spellings = _spellings({split_qualifier(label)[0]: 1.0}, aliases.get(iri, ()))
            found = entity_names(Name(iri, group.kind, "name", expected), spellings, group, language)
            if group.kind == GENRE and len(credits[iri][role]) < COMMON_GENRE * len(catalogue):
                # Rare genres, such as "performance", are mostly ordinary words.
                found = (name if " " in name.words else name._replace(form="adjective") for name in found)
            names += [name for name in found if (iri, name.words) not in aliased]

    for iri in sorted(_other_entities(store, domain) - credits.keys() - items.keys()):
        other = Name(iri, UNKNOWN_KIND, "name", NAMED_PER_MARK)
        names += variants(other, {split_qualifier(iri_label(iri))[0]: 1.0}, language.whole_form)

    titles: list[Name] = []
    people_predicates = domain.people_predicates
    for item in catalogue.to_pylist():
        item_id, marked = item["item_id"], marks[item["item_id"]]
        # Speakers often mark an obscure namesake by mistake, so the careers of its makers count too.
        makers = objects(items[node_of[item_id]], people_predicates)
        careers = sum(len(works) for maker in makers for works in credits[maker].values())
        title = Name(iris[item_id], ITEM, "title", TYPED_PER_MARK * (marked + base_marks))
        title = title._replace(item_id=item_id, year=item["year"], renown=sqrt((marked + 1) * (careers + 5)))
        spellings = _spellings(title_spellings(item["title"]), aliases[node_of[item_id]])
        titles += variants(title, spellings, language.title_forms)
    return [*names, *titles, *_numbered_sequels(titles, catalogue, language)]


def corrected_names(
    corrections: Iterable[Correction], names: Iterable[Name], language: Language
) -> Iterator[Name]:
    """The words of each correction as a name of its item or entity."""
    known = {name.item_id or name.iri: name for name in names if name.share == 1}
    for correction in corrections:
        if correction.is_name:
            name = known.get(
                correction.item_id or correction.iri, Name(correction.iri, correction.kind, "name", 1.0)
            )
            form = "title" if correction.item_id else "name"
            words = language.fold_name(correction.words)
            yield name._replace(words=words, form=form, expected=max(1.0, name.expected), corrected=True)


def _numbered_sequels(titles: list[Name], catalogue: pa.Table, language: Language) -> Iterator[Name]:
    """`Zombieland 2` for the one later title that goes on from `Zombieland:`, and `Rocky 1` for `Rocky`."""
    own = {name.item_id: name for name in titles if name.share == 1}
    taken = {name.words for name in titles}
    series = defaultdict(list)
    for item in catalogue.to_pylist():
        if item["item_id"] in own and item["year"]:
            head, *subtitle = re.split("[:：]", item["title"])
            series[language.fold_name(head)].append((item["year"], bool(subtitle), item["item_id"]))
    for head, members in series.items():
        (first_year, _, first), *later = sorted(members)
        if f"{head} 2" in taken or later:
            numbered = {1: first}
            sequels = [item_id for year, subtitled, item_id in later if subtitled and year > first_year]
            if f"{head} 2" not in taken and len(sequels) == len(later) <= MAX_COUNTED_SEQUELS:
                numbered |= dict(enumerate(sequels, 2))
            for number, item_id in numbered.items():
                if f"{head} {number}" not in taken:
                    yield own[item_id]._replace(
                        words=f"{head} {number}", share=0.3, expected=0.3 * own[item_id].expected
                    )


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


def _other_people(store: TripleStore, domain: Domain) -> set[str]:
    """Everybody in the graph, unless so many that they would mostly be namesakes and noise."""
    if not (domain.person_signs and domain.people_predicates):
        return set()
    described = store.select(predicates=domain.person_signs, columns=["subject"])["subject"].unique()
    credited = store.select(predicates=domain.people_predicates, literal=False, columns=["object"])[
        "object"
    ].unique()
    return (
        {*described.to_pylist(), *credited.to_pylist()}
        if len(described) + len(credited) <= MAX_OTHERS
        else set()
    )


def _other_entities(store: TripleStore, domain: Domain) -> set[str]:
    """What a small table has facts about or lists beside the items, such as an actor's other works.

    Besides being linked, these keep a title from being found inside a longer name.
    """
    in_table = pc.starts_with(pc.field("subject"), NAME_NAMESPACE)
    if not any(RELATION_NAMESPACE in predicate for predicate in domain.items.predicates):
        return set()
    described = store.select(columns=["subject"], refine=in_table)["subject"].unique()
    listing = [edge.removeprefix(INVERSE) for edge in domain.items.predicates if edge.startswith(INVERSE)]
    listed = store.select(predicates=listing, literal=False, columns=["object"])["object"].unique()
    return (
        {*described.to_pylist(), *listed.to_pylist()} if len(described) + len(listed) <= MAX_OTHERS else set()
    )


def _credits(nodes: Mapping[str, Facts], domain: Domain) -> dict[str, dict[int, list[str]]]:
    """For each entity, the nodes that credit it, by the number of the domain's group."""
    credits: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for role, group in enumerate(domain.groups):
        predicates = set(group.predicates)
        for work in (work for work, facts in nodes.items() if not predicates.isdisjoint(facts)):
            for iri in objects(nodes[work], predicates):
                credits[iri][role].append(work)
    return credits


def alias_names(store: TripleStore, domain: Domain, language: Language) -> Iterator[Name]:
    iris = domain.fixed_iris
    present = set(store.select(subjects=iris, columns=["subject"])["subject"].to_pylist())
    present.update(
        store.select(predicates=domain.predicates, objects=iris, columns=["object"])["object"].to_pylist()
    )
    for kind, aliases in domain.aliases.items():
        for alias in aliases:
            iri = next((iri for iri in alias.iris if iri in present), alias.iris[0])
            for form, phrases in (("alias", alias.names), ("adjective", alias.adjectives)):
                yield from (
                    Name(iri, kind, form, 1.0, words) for words in map(language.fold_name, phrases) if words
                )


def _spellings(own: dict[str, float], aliases: Iterable[str]) -> dict[str, float]:
    return {split_qualifier(alias)[0]: ALIAS_SHARE for alias in sorted(aliases)} | own


def entity_names(base: Name, spellings: dict[str, float], group: Group, language: Language) -> Iterator[Name]:
    if group.people:
        yield from variants(base._replace(form="person"), spellings, language.person_forms)
    elif not group.common:
        yield from variants(base, spellings, partial(_without_suffixes, group=group, language=language))
    else:
        for name in variants(base, spellings, language.common_forms):
            # "family" and "easy" name a category only in a request for one.
            is_doubtful = language.has_capitals and language.is_everyday(name.words) and " " not in name.words
            yield name._replace(form="adjective" if is_doubtful or len(name.words) < 3 else "alias")


def variants(base: Name, spellings: dict[str, float], forms_of: Callable[[str], Forms]) -> Iterator[Name]:
    shares: dict[str, float] = {}
    for spelling, weight in spellings.items():
        plain = spelling.replace("'", "").replace("’", "")
        for written in (spelling,) if plain == spelling else (spelling, plain):
            for words, share in forms_of(written):
                if weight * share > shares.get(words, 0.0):
                    shares[words] = weight * share
    for words, share in shares.items():
        if len(words) > 1 or (words and share == 1):
            yield base._replace(words=words, share=share, expected=base.expected * share)


def _without_suffixes(name: str, group: Group, language: Language) -> Forms:
    words = language.fold_name(name).split(" ")
    yield " ".join(words), 1.0
    suffixes = set(map(language.fold_name, group.suffixes))
    while len(words) > 1 and words[-1] in suffixes:
        words.pop()
        yield " ".join(words), 0.1 if len(words) > 1 else 0.5
