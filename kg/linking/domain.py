"""What the linker knows about a domain, such as films or books. All of it comes from a YAML file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from dialoom.core.yaml_files import read_yaml, validate
from kg.iri import DBR, RDF_TYPE, RDFS_LABEL, REDIRECT, expand_iri

FILMS = Path(__file__).with_name("films.yaml")


def absolute_iri(name: str) -> str:
    iri = expand_iri(name)
    if "://" not in iri and not iri.startswith("urn:"):
        raise ValueError(f"'{name}' is no IRI; write it in full or with a known prefix such as dbr:")
    return iri


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Iri = Annotated[str, AfterValidator(absolute_iri)]
Phrases = Annotated[tuple[str, ...], BeforeValidator(_split_commas)]


class Signs(BaseModel, extra="forbid", frozen=True):
    """The three ways in which a graph can show what kind of thing a node is."""

    types: tuple[Iri, ...] = ()
    qualifiers: Phrases = Field(
        default=(), description="How the bracket in a name ends, as in 'Up (2009 film)'."
    )
    predicates: tuple[Iri, ...] = Field(
        default=(), description="Predicates that such a node is the subject of."
    )


class Group(BaseModel, extra="forbid", frozen=True):
    """Entities to find in text: the objects of these predicates, on the items and their neighbours."""

    kind: str
    predicates: tuple[Iri, ...]
    people: bool = Field(default=False, description="Also match misspelt names, surnames and first names.")
    suffixes: Phrases = Field(
        default=(), description="Last words that speakers leave out, such as 'Pictures'."
    )


class Alias(BaseModel, extra="forbid", frozen=True):
    """Words for an entity that its name in the graph does not give."""

    iris: tuple[Iri, ...] = Field(min_length=1, description="The first that the graph has, else the first.")
    names: Phrases = Field(default=(), description="Linked wherever they occur.")
    adjectives: Phrases = Field(default=(), description="Linked only before a noun or after a wish.")


class Domain(BaseModel, extra="forbid", frozen=True):
    namespace: Iri = DBR
    language: str = "en"
    label_predicates: tuple[Iri, ...] = (RDFS_LABEL,)
    type_predicate: Iri = RDF_TYPE
    redirect_predicate: Iri = REDIRECT
    year_predicates: tuple[Iri, ...] = Field(default=(), description="Their objects give the item's year.")

    items: Signs
    related: Signs = Field(default=Signs(), description="Accepted for an item when no true item fits.")
    series: Signs = Field(
        default=Signs(), description="Accepted likewise, but only for an item without a year."
    )
    foreign: Signs = Field(default=Signs(), description="Never an item.")
    hint_predicates: tuple[Iri, ...] = Field(
        default=(), description="Enough for a node of which nothing else is known."
    )
    vague_types: tuple[Iri, ...] = Field(
        default=(), description="Types that say nothing about the kind of work."
    )

    groups: tuple[Group, ...] = ()
    neighbour_predicates: tuple[Iri, ...] = Field(
        default=(), description="Further ways from an item to such entities."
    )
    aliases: dict[str, tuple[Alias, ...]] = Field(default={}, description="By kind of mention.")
    nouns: Phrases = Field(default=(), description="What speakers call an item.")
    title_cues: Phrases = Field(default=(), description="Words that often stand before a title.")
    wishes: Phrases = Field(default=(), description="Words after which an adjective names a genre.")

    @property
    def fixed_iris(self) -> list[str]:
        """Every IRI that an alias may stand for."""
        return sorted({iri for aliases in self.aliases.values() for alias in aliases for iri in alias.iris})

    @property
    def group_predicates(self) -> set[str]:
        return {predicate for group in self.groups for predicate in group.predicates}

    @property
    def people_predicates(self) -> set[str]:
        return {predicate for group in self.groups if group.people for predicate in group.predicates}

    @property
    def predicates(self) -> set[str]:
        """Every predicate that the linker reads."""
        signs = (
            *self.items.predicates,
            *self.related.predicates,
            *self.foreign.predicates,
            *self.hint_predicates,
        )
        naming = (*self.label_predicates, self.type_predicate, self.redirect_predicate)
        return {*signs, *naming, *self.year_predicates, *self.neighbour_predicates, *self.group_predicates}


def load_domain(path: Path | None = None) -> Domain:
    """The domain file at `path`, else the built-in one for films."""
    path = path or FILMS
    return validate(Domain, read_yaml(path, numbers_as_text=True), path)
