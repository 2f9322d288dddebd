"""Gathers the names that speakers may use, from the catalogue, its neighbourhood and the domain file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import NAME_NAMESPACE, RELATION_NAMESPACE, iri_label, split_qualifier
from kg.languages.language import Forms, Language
from kg.linking.candidates import with_spellings
from kg.linking.domain import GENRE, INVERSE, Domain, Group
from kg.linking.frames import Kind, among, distinct, expanded, mapped, rows_frame, with_any
from kg.linking.lexicon import ITEM, UNKNOWN_KIND, Correction
from kg.linking.nodes import edges_of, names_of, other_names, values_of
from kg.linking.threads import meanwhile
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
    """A row of a frame of names."""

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


_KINDS: dict[str, Kind] = {
    **dict.fromkeys(Name._fields, pl.String),
    **dict.fromkeys(("expected", "share", "renown"), pl.Float64),
    **{"year": pl.Int32, "annotated": pl.Int64, "corrected": pl.Boolean},
}
_WORDS, _SHARE, _EXPECTED = pl.col("words"), pl.col("share"), pl.col("expected")
KEY = _WORDS.str.replace_all(" ", "", literal=True).alias("key")  # see `key_of`
IS_WHOLE_TITLE = pl.col("item_id").is_not_null() & (_SHARE == 1)


def names_frame(names: Iterable[Name]) -> pl.DataFrame:
    return rows_frame(names, **_KINDS)


def names_list(names: pl.DataFrame) -> list[Name]:
    return list(map(Name._make, names.iter_rows()))


def gather_names(items: pl.DataFrame, store: TripleStore, domain: Domain, language: Language) -> pl.DataFrame:
    """`items` have their `iri`, their `node`, which is made up if they lack one, and the training dialogs' `marks`."""
    items = items.with_columns(fame=pl.col("marks") + min(MOST_BASE_MARKS, BASE_MARKS // len(items) + 1))
    edges = edges_of(store, items["node"], domain)
    neighbours = edges.filter(among("predicate", {*domain.group_predicates, *domain.neighbour_predicates}))[
        "value"
    ]
    strangers = _without(_other_people(store, domain), neighbours, items["node"])
    others = _without(pl.concat([neighbours, strangers]), items["node"])
    edges = pl.concat([edges, edges_of(store, others, domain)])
    credits = _credits(edges, strangers, domain)
    aliases = _bare(other_names(store, pl.concat([items["node"], others]), edges, domain), ALIAS_SHARE)
    given = names_frame(alias_names(store, domain, language))
    with meanwhile(lambda: _titles(items, edges, credits, aliases, domain, language)) as titles:
        entities = _entities(credits, items)
        labels = _bare(names_of(entities["node"], edges, domain), 1.0)
        spelt = entities.join(pl.concat([aliases, labels]), "node", maintain_order="left_right")
        names = [given]
        for role, group in enumerate(domain.groups):
            found = entity_names(spelt.filter(role=role).with_columns(iri="node"), group, language)
            if group.kind == GENRE:
                # Rare genres, such as "performance", are mostly ordinary words.
                rare = among("iri", entities.filter(pl.col("works") < COMMON_GENRE * len(items))["node"])
                form = pl.when(rare & ~_WORDS.str.contains(" ")).then(pl.lit("adjective")).otherwise("form")
                found = found.with_columns(form=form)
            names.append(found.join(given, ["iri", "words"], "anti", maintain_order="left"))

    unknown = _without(_other_entities(store, domain), credits["value"], items["node"])
    spelt = _bare(pl.DataFrame({"node": unknown, "value": mapped(unknown, iri_label)}), 1.0)
    spelt = spelt.with_columns(iri="node", expected=NAMED_PER_MARK)
    return pl.concat([*names, _variants(spelt, UNKNOWN_KIND, "name", language.whole_form), titles.result()])


def _titles(
    items: pl.DataFrame,
    edges: pl.DataFrame,
    credits: pl.DataFrame,
    aliases: pl.DataFrame,
    domain: Domain,
    language: Language,
) -> pl.DataFrame:
    # Speakers often mark an obscure namesake by mistake, so the careers of its makers count too.
    makers = values_of(edges, domain.people_predicates).join(credits.group_by("value").len("works"), "value")
    items = with_any(items, makers.group_by("node").agg(pl.sum("works")), "node").with_columns(
        expected=TYPED_PER_MARK * pl.col("fame"),
        renown=((pl.col("marks") + 1) * (pl.col("works").fill_null(0) + 5)).sqrt(),
    )
    titles = title_names(items, language, items.join(aliases, "node", maintain_order="left_right"))
    return pl.concat([titles, _numbered_sequels(titles, items, language)])


def title_names(items: pl.DataFrame, language: Language, *other_spellings: pl.DataFrame) -> pl.DataFrame:
    """`items` have a title, and an item_id, iri, year, expected and renown."""
    spelt = pl.concat([*other_spellings, with_spellings(items)])
    return _variants(spelt, ITEM, "title", language.title_forms)


def entity_names(spelt: pl.DataFrame, group: Group, language: Language) -> pl.DataFrame:
    """`spelt` has the iri and expected uses of entities of the group, with each spelling and its weight."""
    if group.people:
        return _variants(spelt, group.kind, "person", language.person_forms)
    if not group.common:
        return _variants(
            spelt, group.kind, "name", partial(_without_suffixes, group=group, language=language)
        )

    def form(words: str) -> str:
        """Words such as "family" and "easy" name a category only in a request for one."""
        is_doubtful = language.has_capitals and language.is_everyday(words) and " " not in words
        return "adjective" if is_doubtful or len(words) < 3 else "alias"

    names = _variants(spelt, group.kind, "alias", language.common_forms)
    return names.with_columns(form=mapped(names["words"], form))


def corrected_names(
    corrections: Sequence[Correction], names: pl.DataFrame, language: Language
) -> Iterator[Name]:
    """The words of each correction as a name of its item or entity."""
    meant = among("meaning", (correction.item_id or correction.iri or "" for correction in corrections))
    own = names.with_columns(meaning=pl.coalesce("item_id", "iri")).filter(meant, _SHARE == 1).drop("meaning")
    known = {name.item_id or name.iri: name for name in names_list(own)}
    for correction in corrections:
        if correction.is_name:
            name = known.get(
                correction.item_id or correction.iri, Name(correction.iri, correction.kind, "name", 1.0)
            )
            form = "title" if correction.item_id else "name"
            words = language.fold_name(correction.words)
            yield name._replace(words=words, form=form, expected=max(1.0, name.expected), corrected=True)


def name_parts(people: pl.DataFrame, language: Language) -> pl.DataFrame:
    """The surnames and first names that one person all but owns, as Hitchcock does. `people` are names with `uses`."""

    def parts(words: str) -> Iterable[tuple[str, float]]:
        found = dict(zip(language.first_and_last(words), (0.5, 1.0), strict=False))
        if words.count(" ") == 2:
            found[words.partition(" ")[2]] = 1.0
        return found.items()

    bearers = expanded(people, "words", parts, part=pl.String, weight=pl.Float64)
    bearers = bearers.filter(pl.col("part").str.len_chars() > 3).with_columns(
        pl.col("weight") * pl.col("uses")
    )
    bearers = bearers.sort("weight", descending=True, maintain_order=True)
    owners = bearers.filter(pl.col("part").is_first_distinct())
    rivals = bearers.select("part", "iri", others="weight").join(owners, ["part", "iri"], "anti")
    owners = with_any(owners, rivals.group_by("part").agg(pl.col("others").sort().sum()), "part")
    share = pl.when(pl.col("others").is_null()).then(1.0).otherwise(0.3)
    owners = owners.filter(pl.col("weight") > 2 * pl.col("others").fill_null(0.0))
    owners = owners.with_columns(
        words="part", form=pl.lit("part"), share=share, expected=share * pl.col("weight")
    )
    return owners.select(Name._fields)


def _numbered_sequels(titles: pl.DataFrame, items: pl.DataFrame, language: Language) -> pl.DataFrame:
    """`Zombieland 2` for the one later title that goes on from `Zombieland:`, and `Rocky 1` for `Rocky`."""
    own = titles.filter(IS_WHOLE_TITLE, pl.col("year") > 0).unique(
        "item_id", keep="last", maintain_order=True
    )
    own = with_any(own, items.select("item_id", "title"), "item_id")
    heads = own["title"].str.replace("(?s)[:：].*", "")
    own = own.with_columns(head=mapped(heads, language.fold_name), subtitled=heads != own["title"])
    taken = titles.filter(_WORDS.str.contains(r" \d$"))["words"]
    own = own.with_columns(second=pl.col("head") + " 2").with_columns(has_second=among("second", taken))
    own = own.filter(pl.col("has_second") | pl.col("head").is_duplicated()).sort(
        "head", "year", "subtitled", "item_id"
    )
    is_sequel = pl.col("subtitled") & (pl.col("year") > pl.first("year"))
    is_counted = (is_sequel.sum() == pl.len() - 1) & (pl.len() - 1 <= MAX_COUNTED_SEQUELS)
    own = own.with_columns(
        number=pl.int_range(1, pl.len() + 1).over("head"), is_counted=is_counted.over("head")
    )
    own = own.filter((pl.col("number") == 1) | (pl.col("is_counted") & ~pl.col("has_second")))
    own = own.with_columns(words=pl.format("{} {}", "head", "number"), share=0.3, expected=0.3 * _EXPECTED)
    return own.filter(~among("words", taken)).select(Name._fields)


def _other_people(store: TripleStore, domain: Domain) -> pl.Series:
    """Everybody in the graph, unless so many that they would mostly be namesakes and noise."""
    if not (domain.person_signs and domain.people_predicates):
        return _if_few()
    described = store.select(predicates=domain.person_signs, columns=["subject"])["subject"]
    credited = store.select(predicates=domain.people_predicates, literal=False, columns=["object"])["object"]
    return _if_few(described, credited)


def _other_entities(store: TripleStore, domain: Domain) -> pl.Series:
    """What a small table has facts about or lists beside the items, such as an actor's other works.

    Besides being linked, these keep a title from being found inside a longer name.
    """
    in_table = pc.starts_with(pc.field("subject"), NAME_NAMESPACE)
    if not any(RELATION_NAMESPACE in predicate for predicate in domain.items.predicates):
        return _if_few()
    described = store.select(columns=["subject"], refine=in_table)["subject"]
    listing = [edge.removeprefix(INVERSE) for edge in domain.items.predicates if edge.startswith(INVERSE)]
    return _if_few(described, store.select(predicates=listing, literal=False, columns=["object"])["object"])


def _if_few(*columns: pa.ChunkedArray) -> pl.Series:
    distinct = [column.unique() for column in columns]
    is_few = sum(map(len, distinct)) <= MAX_OTHERS
    return pl.Series(pa.chunked_array(distinct if is_few else [], pa.string()))


def _without(iris: pl.Series, *others: pl.Series) -> pl.Series:
    kept = iris.unique().to_frame("iri")
    return kept.filter(~among("iri", pl.concat(others)))["iri"] if len(kept) else iris


def _credits(edges: pl.DataFrame, strangers: pl.Series, domain: Domain) -> pl.DataFrame:
    """Each node that credits an entity, the `value`, in a `role`: the number of the domain's group.

    A person whom nothing credits is their own work.
    """
    rows = [(predicate, role) for role, group in enumerate(domain.groups) for predicate in group.predicates]
    roles = rows_frame(rows, predicate=pl.String, role=pl.Int32)
    credits = distinct(edges.join(roles, "predicate").drop("predicate"))
    uncredited = _without(strangers, credits["value"])
    role = next((role for role, group in enumerate(domain.groups) if group.people), 0)
    own = pl.DataFrame({"node": uncredited, "value": uncredited}).with_columns(role=pl.lit(role, pl.Int32))
    return pl.concat([credits, own])


def _entities(credits: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The node, role, works and expected uses of each credited entity that is no item."""
    fame = items.group_by("node").agg(pl.sum("fame"))
    roles = with_any(credits.filter(~among("value", fame["node"])), fame, "node").group_by("value", "role")
    entities = roles.agg(works=pl.len(), expected=NAMED_PER_MARK * pl.col("fame").fill_null(1).sum())
    # Graphs have slips, such as an author given as a company: the commonest role decides.
    entities = entities.sort("value", "works", "role", descending=[False, True, False])
    return entities.filter(pl.col("value").is_first_distinct()).rename({"value": "node"})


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


def _bare(labels: pl.DataFrame, weight: float) -> pl.DataFrame:
    """Each node's labels as spellings, without their qualifiers."""
    spellings = mapped(labels["value"], lambda label: split_qualifier(label)[0])
    return labels.select("node", spelling=spellings).with_columns(weight=weight)


def _variants(spelt: pl.DataFrame, kind: str, form: str, forms_of: Callable[[str], Forms]) -> pl.DataFrame:
    """The names that the spellings give. Of an item's or entity's equal words, the likeliest stays."""

    def shares(spelling: str) -> Iterable[tuple[str, float]]:
        found: dict[str, float] = {}
        plain = spelling.replace("'", "").replace("’", "")
        for written in (spelling,) if plain == spelling else (spelling, plain):
            for words, share in forms_of(written):
                if share > found.get(words, 0.0):
                    found[words] = share
        return found.items()

    names = expanded(spelt, "spelling", shares, words=pl.String, share=pl.Float64)
    names = names.with_columns(_SHARE * pl.col("weight"))
    names = names.filter(_WORDS.str.len_chars() > pl.when(_SHARE == 1).then(0).otherwise(1))
    given = Name._field_defaults | {"kind": kind, "form": form}
    names = names.with_columns(_EXPECTED * _SHARE).select(
        (pl.col(field) if field in names else pl.lit(given[field])).cast(own).alias(field)
        for field, own in _KINDS.items()
    )
    names = names.sort("share", descending=True, maintain_order=True)
    return distinct(names, "item_id" if form == "title" else "iri", "words")


def _without_suffixes(name: str, group: Group, language: Language) -> Forms:
    words = language.fold_name(name).split(" ")
    yield " ".join(words), 1.0
    suffixes = set(map(language.fold_name, group.suffixes))
    while len(words) > 1 and words[-1] in suffixes:
        words.pop()
        yield " ".join(words), 0.1 if len(words) > 1 else 0.5
