"""What the linker knows about a domain, such as films or books. What a YAML file leaves out is found."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainSerializer

from dialoom.core.yaml_files import read_yaml, validate, yaml_text
from kg.iri import DBR, PREFIXES, RDF_TYPE, RDFS_LABEL, REDIRECT, expand_iri, iri_label, readable

FILMS = Path(__file__).with_name("films.yaml")
# Before a predicate, as in a SPARQL path: the item is its object.
INVERSE = "^"
GENRE, PERSON = "genre", "person"


def is_iri(value: str) -> bool:
    return value.startswith("urn:") or "://" in value


def short_iri(iri: str) -> str:
    """With a prefix, if one fits."""
    prefixes = [prefix for prefix, namespace in PREFIXES.items() if iri.startswith(namespace)]
    return min(
        (f"{prefix}:{iri.removeprefix(PREFIXES[prefix])}" for prefix in prefixes), key=len, default=iri
    )


def absolute_iri(name: str) -> str:
    iri = expand_iri(name)
    if not is_iri(iri):
        raise ValueError(
            f"'{name}' is no IRI; write it in full, or with a prefix: "
            "dbr: for DBpedia, name: for a table's entity, relation: for its relation"
        )
    return iri


def relation_name(predicate: str) -> str:
    """`dbo:musicComposer` is `music composer`."""
    return readable(iri_label(predicate.removeprefix(INVERSE)).replace("-", " ").replace(".", " "))


def _listed(edges: Iterable[str]) -> str:
    return ", ".join(map(_keeping_direction(short_iri), edges))


def _keeping_direction(convert: Callable[[str], str]) -> Callable[[str], str]:
    return lambda name: INVERSE + convert(name[1:]) if name.startswith(INVERSE) else convert(name)


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Iri = Annotated[str, AfterValidator(absolute_iri), PlainSerializer(short_iri)]
Edge = Annotated[
    str, AfterValidator(_keeping_direction(absolute_iri)), PlainSerializer(_keeping_direction(short_iri))
]
Phrases = Annotated[tuple[str, ...], BeforeValidator(_split_commas)]


class Signs(BaseModel, extra="forbid", frozen=True):
    """The three ways in which a graph can show what kind of thing a node is."""

    types: tuple[Iri, ...] = Field(default=(), description="The node's types.")
    qualifiers: Phrases = Field(
        default=(), description="How the bracket in a name ends, as in 'Up (2009 film)'."
    )
    predicates: tuple[Edge, ...] = Field(
        default=(), description="Predicates that such a node is the subject of."
    )


class Group(BaseModel, extra="forbid", frozen=True):
    """Entities to find in text: the objects of these predicates, on the items and their neighbours."""

    kind: str = Field(description="The name of the kind, such as author.")
    predicates: tuple[Edge, ...] = Field(description="Predicates that lead from an item to these entities.")
    people: bool = Field(default=False, description="Also match misspelt names, surnames and first names.")
    common: bool = Field(
        default=False, description="The names are common nouns: match any case, and plurals."
    )
    suffixes: Phrases = Field(
        default=(), description="Last words that speakers leave out, such as 'Pictures'."
    )


class Alias(BaseModel, extra="forbid", frozen=True):
    """Words for an entity that its name in the graph does not give."""

    iris: tuple[Iri, ...] = Field(min_length=1, description="The first that the graph has, else the first.")
    names: Phrases = Field(default=(), description="Linked wherever they occur.")
    adjectives: Phrases = Field(default=(), description="Linked only before a noun or after a wish.")


class Domain(BaseModel, extra="forbid", frozen=True):
    namespace: Iri = Field(default=DBR, description="The start of the items' IRIs.")
    language: str = Field(
        default="en", description="The language of the labels and dialogs, such as en or zh."
    )
    label_predicates: tuple[Iri, ...] = Field(default=(RDFS_LABEL,), description="Their objects are names.")
    alias_predicates: tuple[Iri, ...] = Field(default=(), description="Their objects are other names.")
    named_by_id: bool = Field(default=False, description="An item's node is named by its catalogue id.")
    type_predicate: Iri = Field(default=RDF_TYPE, description="Its objects are types.")
    redirect_predicate: Iri = Field(default=REDIRECT, description="It leads from another name to an entity.")
    year_predicates: tuple[Iri, ...] = Field(default=(), description="Their objects give the item's year.")

    items: Signs = Field(default=Signs(), description="The signs that a node is an item.")
    related: Signs = Field(default=Signs(), description="Accepted for an item when no true item fits.")
    series: Signs = Field(default=Signs(), description="Accepted only for an item without a year.")
    foreign: Signs = Field(default=Signs(), description="Never an item.")
    hint_predicates: tuple[Iri, ...] = Field(
        default=(), description="Enough for a node of which nothing else is known."
    )
    vague_types: tuple[Iri, ...] = Field(
        default=(), description="Types that say nothing about the kind of work."
    )

    groups: tuple[Group, ...] = Field(default=(), description="The kinds of entity to find in text.")
    person_signs: tuple[Iri, ...] = Field(
        default=(), description="Predicates that show a person, whom no item need credit."
    )
    neighbour_predicates: tuple[Iri, ...] = Field(
        default=(), description="Further ways from an item to such entities."
    )
    aliases: dict[str, tuple[Alias, ...]] = Field(
        default={}, description="Everyday words for entities, by kind."
    )
    nouns: Phrases = Field(default=(), description="What speakers call an item.")
    title_cues: Phrases = Field(default=(), description="Words that often stand before a title.")
    wishes: Phrases = Field(default=(), description="Words after which an adjective names a genre.")

    def completed(self, found: Mapping[str, Any]) -> Self:
        """With the values of `found` for the keys that are not yet set."""
        return self.model_copy(update={key: found[key] for key in found.keys() - self.model_fields_set})

    def as_yaml(self) -> str:
        """A domain file that says the same."""
        return yaml_text({"items": {}, "groups": []} | self.model_dump(mode="json", exclude_defaults=True))

    def summary(self) -> list[str]:
        """The main points, for a person to check."""
        items = (
            _listed(self.items.types),
            *(f"({word})" for word in self.items.qualifiers),
            _listed(self.items.predicates),
        )
        names = (
            "their catalogue ids" if self.named_by_id else f"their IRIs or {_listed(self.label_predicates)}"
        )
        return [
            f"items are named by {names}, in the language {self.language}",
            f"items are known by {', '.join(filter(None, items)) or 'nothing in the graph'}",
            f"the year comes from {_listed(self.year_predicates) or 'no predicate'}",
            *self.kinds(),
        ]

    def kinds(self) -> list[str]:
        """The lines of the summary that also hold without a graph."""
        return [
            *(f"{group.kind}: {_listed(group.predicates)}" for group in self.groups),
            *(f"{kind}: words for {len(aliases)} entities" for kind, aliases in self.aliases.items()),
        ]

    @property
    def is_films(self) -> bool:
        """Whether the items are known by the built-in description."""
        return self.items == films().items

    @property
    def fixed_iris(self) -> list[str]:
        """Every IRI that an alias may stand for."""
        return sorted({iri for aliases in self.aliases.values() for alias in aliases for iri in alias.iris})

    @property
    def naming_predicates(self) -> tuple[str, ...]:
        return self.label_predicates + self.alias_predicates

    @property
    def group_predicates(self) -> set[str]:
        return {predicate for group in self.groups for predicate in group.predicates}

    @property
    def people_predicates(self) -> set[str]:
        return {predicate for group in self.groups if group.people for predicate in group.predicates}

    @property
    def predicates(self) -> set[str]:
        """Every predicate that the linker reads from subject to object."""
        naming = (*self.naming_predicates, self.type_predicate, self.redirect_predicate)
        forward = (edge for edge in self._edges() if not edge.startswith(INVERSE))
        return {*naming, *forward, *self.hint_predicates, *self.year_predicates, *self.neighbour_predicates}

    @property
    def inverse_predicates(self) -> set[str]:
        return {edge.removeprefix(INVERSE) for edge in self._edges() if edge.startswith(INVERSE)}

    def _edges(self) -> set[str]:
        return {
            *self.items.predicates,
            *self.related.predicates,
            *self.foreign.predicates,
            *self.group_predicates,
        }


def read_domain(path: Path | None) -> Domain:
    """Just what a domain file says. No file, or one of comments only, says nothing."""
    values = read_yaml(path, numbers_as_text=True) if path else None
    return validate(Domain, values, path) if path and values is not None else Domain()


@cache
def films() -> Domain:
    """Our own file needs no advice on its mistakes, and this reader is ten times as quick."""
    return Domain.model_validate(yaml.load(FILMS.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def load_domain(path: Path | None = None) -> Domain:
    """For use before there is a graph to find things from: DBpedia's films, unless the file describes its items."""
    given = read_domain(path)
    return given if "items" in given.model_fields_set else with_films(given)


def with_films(given: Domain) -> Domain:
    return given.completed({key: getattr(films(), key) for key in films().model_fields_set})
