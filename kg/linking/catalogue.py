"""Chooses each catalogue item's entity. A score is the product of how the name, the kind and the year fit."""

from collections.abc import Mapping

import polars as pl
import pyarrow.compute as pc
import pyarrow.parquet as pq
from rapidfuzz.fuzz import WRatio
from rapidfuzz.process import extractOne

from dialoom.core.errors import InputError
from kg.iri import iri_label, split_qualifier
from kg.languages.english import ENGLISH
from kg.linking.candidates import Search
from kg.linking.domain import INVERSE, Domain, is_iri, short_iri
from kg.linking.frames import among, as_arrow, distinct, mapped, rows_frame, with_any
from kg.linking.nodes import edges_of, survey, values_of
from kg.linking.settings import LinkSettings
from kg.linking.spellings import title_keys
from kg.sources.store import TripleStore

RUNNERS_UP = 3
# Years after which the people who made one item are unlikely to have made another.
CAREER = 30
MIN_COLLEAGUES = 3
OUTBID = 0.3
UNCONFIRMED = 0.7
# What a catalogue may call the kind of work that a qualifier names.
SAME_KIND = {"novel": "book", "book": "novel", "film": "movie", "movie": "film"}
# A column with so few values may say what kind of thing an item is.
MAX_KINDS, MIN_PEERS, RARE_TRAIT = 8, 5, 0.1
EXAMPLES = 3
SAMPLE = 200

_SCORE, _YEAR = pl.col("score"), pl.col("year")


def link_catalogue(
    items: pl.DataFrame,
    search: Search,
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
    domain: Domain,
) -> pl.DataFrame:
    """One row of ITEM_LINKS for each item. An override of None says that the graph lacks the item.

    A title without a year goes to the work that the training dialogs mark most.
    """
    people, min_score = search.people, settings.min_score
    scored = _scored(search.candidates.with_columns(era=pl.lit(None, pl.Float64), fame=0))
    scored = _scored(with_any(scored.drop("era"), _eras(scored, people, min_score), "node"))
    scored = _settle_rivals(scored, min_score)
    if not domain.is_films:  # the catalogue may list a book and its film, and not one work twice
        scored = _yield_to_other_kinds(scored, settings)
    fame = (
        _dated_choices(scored, min_score)
        .join(items.select("item", "marks"), "item")
        .group_by("node")
        .agg(fame=pl.sum("marks"))
    )
    scored = with_any(scored.drop("fame"), fame, "node")
    ranked = _ranked(scored.with_columns(fame=pl.when(_YEAR.is_null()).then("fame").fill_null(0)))
    best = ranked.filter(pl.col("item").is_first_distinct()).select("item", "score", best="node")

    decided = rows_frame(overrides.items(), item_id=pl.String, decided=pl.String).with_columns(
        overridden=True
    )
    links = with_any(with_any(items.select("item", "item_id"), best, "item"), decided, "item_id")
    overridden = pl.col("overridden").fill_null(False)
    links = links.with_columns(
        iri=pl.when(overridden).then("decided").when(_SCORE.ge(min_score)).then("best"),
        score=pl.when(overridden).then(1.0).otherwise(_SCORE.fill_null(0.0)),
        overridden=overridden,
    )
    ranked = with_any(ranked, links.select("item", "iri"), "item")
    others = ranked.filter(pl.col("node").ne_missing(pl.col("iri"))).group_by("item")
    others = others.agg(runners_up=pl.col("node").head(RUNNERS_UP), runner_up_scores=_SCORE.head(RUNNERS_UP))
    years = ranked.filter(pl.col("node") == pl.col("iri")).select("item", year="node_year")
    is_doubtful = among("item", _doubtful(ranked, best, people, settings.min_margin)) & ~pl.col("overridden")
    status = (
        pl.when(pl.col("iri").is_null()).then(pl.lit("absent")).when(is_doubtful).then(pl.lit("ambiguous"))
    )
    return with_any(with_any(links, others, "item"), years, "item").with_columns(
        pl.col("runners_up", "runner_up_scores").fill_null([]), status=status.otherwise(pl.lit("linked"))
    )


def _scored(candidates: pl.DataFrame) -> pl.DataFrame:
    # A festival premiere and the general release are often a year apart.
    by_gap = pl.col("gap").replace_strict({0: 1.0, 1: 0.75, 2: 0.25}, default=0.1)
    by_era = (
        pl.when((_YEAR - pl.col("era")).abs() <= CAREER).then(0.8).when(pl.col("era").is_null()).then(0.7)
    )
    year_fit = pl.when(_YEAR.is_null()).then(1.0).when(pl.col("gap").is_not_null()).then(by_gap)
    return candidates.with_columns(score=pl.col("fit") * year_fit.otherwise(by_era.otherwise(0.25)))


def _ranked(scored: pl.DataFrame) -> pl.DataFrame:
    """Best first. A tie goes to the more famous, then to the node with more facts, then to the first IRI."""
    rounded = scored.with_columns(score=mapped(scored["score"], lambda score: round(score, 3), pl.Float64))
    return rounded.sort("item", "score", "fame", "size", "node", descending=[False, True, True, True, False])


def _dated_choices(scored: pl.DataFrame, min_score: float) -> pl.DataFrame:
    """The best candidate of each item that has a year and a good one."""
    return _ranked(scored).filter(pl.col("item").is_first_distinct() & (_YEAR > 0) & _SCORE.ge(min_score))


def _eras(scored: pl.DataFrame, people: pl.DataFrame, min_score: float) -> pl.DataFrame:
    """Dates the undated nodes by when their people's other items came out: the median of each one's median."""
    works = _dated_choices(scored, min_score).group_by("node").agg(pl.min("year"))
    undated = people.filter(among("node", scored.filter(pl.col("node_year").is_null())["node"]))
    undated = undated.filter(pl.len().over("node") >= MIN_COLLEAGUES)
    careers = people.filter(among("value", undated["value"])).join(works, "node")
    careers = careers.sort("value", "year").with_row_index("own").cast({"own": pl.Int64})
    spans = careers.group_by("value").agg(first=pl.min("own"), count=pl.len().cast(pl.Int64))
    asked = with_any(undated.join(spans, "value"), careers, "node", "value")
    # A career is a sorted run of rows. Stepping over the node's own finds the middle of the rest in linear time.
    others = pl.col("count") - pl.col("own").is_not_null()
    asked = asked.filter(others > 0)
    middles = (pl.col("first") + (others - 1) // 2, pl.col("first") + others // 2)
    low, high = asked.select(
        (at + (at >= pl.col("own")).fill_null(False)).alias(str(n)) for n, at in enumerate(middles)
    )
    asked = asked.with_columns(middle=(careers["year"].gather(low) + careers["year"].gather(high)) / 2)
    eras = asked.group_by("node").agg(era=pl.median("middle"), colleagues=pl.len())
    return eras.filter(pl.col("colleagues") >= MIN_COLLEAGUES).drop("colleagues")


def _settle_rivals(scored: pl.DataFrame, min_score: float) -> pl.DataFrame:
    """An original and its remake can't be one node: the item that fits it worse must look elsewhere."""
    claims = _dated_choices(scored, min_score).filter(pl.col("node").is_duplicated())
    claims = claims.select(
        "item", "node", "year", "score", nearness=-(_YEAR - pl.col("era")).abs().fill_null(0)
    )
    strongest = claims.sort("score", "nearness", "year").unique("node", keep="last")
    is_weaker = _SCORE.ne(pl.col("score_right")) | (pl.col("nearness") != pl.col("nearness_right"))
    outbid = claims.join(strongest, "node").filter(is_weaker, (_YEAR - pl.col("year_right")).abs() > 1)
    scored = with_any(scored, outbid.select("item", "node", factor=pl.lit(OUTBID)), "item", "node")
    return scored.with_columns(_SCORE * pl.col("factor").fill_null(1.0)).drop("factor")


def _yield_to_other_kinds(scored: pl.DataFrame, settings: LinkSettings) -> pl.DataFrame:
    """If one row is surely the film of a title, a row that may be the film or the book is the book."""
    needed = pl.max_horizontal(settings.min_score, _SCORE.max().over("item") - settings.min_margin)
    scored = scored.with_columns(close=_SCORE.ge(needed))
    taken = scored.filter("close").filter(pl.col("item").is_unique())["node"]
    scored = scored.with_columns(free=pl.col("close") & ~among("node", taken))
    yields = pl.col("close") & pl.col("free").any().over("item") & ~pl.col("free").any().over("item", "kind")
    return scored.with_columns(_SCORE * pl.when(yields).then(UNCONFIRMED).otherwise(1.0))


def _doubtful(ranked: pl.DataFrame, best: pl.DataFrame, people: pl.DataFrame, margin: float) -> pl.Series:
    """The items whose best candidate has another work close behind.

    A graph merged from several releases has some works twice, under an old and a new name. Those share their people.
    """
    rivals = ranked.join(best, "item").filter(
        pl.col("node") != pl.col("best"), pl.col("score_right") - _SCORE < margin
    )
    crews = (
        people.filter(among("node", pl.concat([rivals["node"], rivals["best"]])))
        .group_by("node")
        .agg("value")
    )
    pairs = (
        rivals.select("node", "best")
        .unique()
        .join(crews, "node")
        .join(crews, left_on="best", right_on="node")
    )
    one, other = pl.col("value").list, pl.col("value_right").list
    shared = one.set_intersection("value_right").list.len()
    same = pairs.filter(shared > 1, 2 * shared > pl.min_horizontal(one.len(), other.len()))
    return rivals.join(same, ["node", "best"], "anti")["item"]


def weigh_by_facts(search: Search, items: pl.DataFrame, store: TripleStore, domain: Domain) -> Search:
    """Of namesakes, prefer those whose type, qualifier or neighbours the item's own facts name."""
    facts = (
        pl.DataFrame(store.facts).filter(~pl.col("literal")).join(items.select("item", "item_id"), "item_id")
    )
    namesakes = search.candidates.filter(pl.col("item").is_duplicated(), among("item", facts["item"]))
    if namesakes.is_empty():
        return search
    stated = facts.filter(among("item", namesakes["item"]))
    stated = stated.select("item", name=mapped(stated["value"], ENGLISH.fold_name)).filter(
        pl.col("name") != ""
    )
    agreed = (
        _shown_names(namesakes, store, domain).join(stated, ["item", "name"]).select("item", "node").unique()
    )

    crews = search.people.group_by("node").agg(people=pl.len())
    namesakes = with_any(with_any(namesakes, agreed.with_columns(agreed=True), "item", "node"), crews, "node")
    # A node that credits hardly anybody may be the same work under an older name.
    has_crew, agrees = pl.col("people").fill_null(0) >= MIN_COLLEAGUES, pl.col("agreed").is_not_null()
    unconfirmed = namesakes.filter(
        agrees.any().over("item") & ~agrees & (has_crew | ~has_crew.any().over("item"))
    )
    doubts = pl.concat([unconfirmed.select("item", "node"), _unlike(namesakes, facts, search, domain)])
    candidates = with_any(search.candidates, doubts.group_by("item", "node").len("doubts"), "item", "node")
    fit = pl.col("fit") * UNCONFIRMED ** pl.col("doubts").fill_null(0)
    return search._replace(candidates=candidates.with_columns(fit).drop("doubts"))


def _shown_names(namesakes: pl.DataFrame, store: TripleStore, domain: Domain) -> pl.DataFrame:
    """The folded name of each pair's kind, and of all that its node points to."""
    edges = edges_of(store, namesakes["node"], domain, store.predicates())
    edges = edges.filter(~pl.col("predicate").str.starts_with(INVERSE))
    entities = list(filter(is_iri, edges["value"].unique()))
    labels = dict(
        zip(entities, store.labels(entities, domain.label_predicates, domain.language), strict=True)
    )
    edges = edges.select(
        "node", name=mapped(edges["value"], lambda value: split_qualifier(labels.get(value, value))[0])
    )
    kinds = (
        namesakes.select("item", "node", name=kind) for kind in ("kind", pl.col("kind").replace(SAME_KIND))
    )
    shown = pl.concat([namesakes.select("item", "node").join(edges, "node"), *kinds])
    return shown.with_columns(name=mapped(shown["name"], ENGLISH.fold_name))


def _unlike(namesakes: pl.DataFrame, facts: pl.DataFrame, search: Search, domain: Domain) -> pl.DataFrame:
    """The pairs whose node has more traits than a namesake that such items hardly ever have: a book has no director.

    Traits are predicates and types. Such items have the same value in a column like `format`, and no namesakes.
    """
    cell = ["relation", "value"]
    facts = facts.filter(pl.col("value").n_unique().over("relation") <= MAX_KINDS).select("item", *cell)
    types = values_of(search.edges, [domain.type_predicate]).rename({"value": "trait"})
    traits = distinct(pl.concat([search.edges.select("node", trait="predicate"), types]))
    single = search.candidates.filter(pl.col("item").is_unique()).select("item", "node")
    usual = facts.join(single, "item").join(traits, "node").group_by(*cell, "trait").len("count")
    peers = usual.group_by(cell).agg(peers=pl.max("count")).filter(pl.col("peers") >= MIN_PEERS)
    own = with_any(facts.join(peers, cell).join(namesakes.select("item", "node"), "item"), traits, "node")
    is_strange = pl.col("trait").is_not_null() & (pl.col("count").fill_null(0) < RARE_TRAIT * pl.col("peers"))
    counts = (
        with_any(own, usual, *cell, "trait").group_by("item", *cell, "node").agg(strange=is_strange.sum())
    )
    return (
        counts.filter(pl.col("strange") > pl.min("strange").over("item", *cell))
        .select("item", "node")
        .unique()
    )


def require_enough_links(
    missing: pl.DataFrame, total: int, search: Search, store: TripleStore, domain: Domain, min_share: float
) -> None:
    """`missing` are the items that have neither an entity nor facts."""
    known = total - len(missing)
    if known >= min_share * total:
        return
    missing = missing.gather_every(-(-len(missing) // SAMPLE))
    examples = ", ".join(map(repr, missing["title"].head(EXAMPLES)))
    raise InputError(
        f"Only {known:,} of the catalogue's {total:,} items are linked to the graph, too few to "
        f"train on. Not linked: {examples}. {_cause(missing, search, store, domain)} "
        "To go on regardless, lower link_entities.min_linked in params.yaml."
    )


def _cause(missing: pl.DataFrame, search: Search, store: TripleStore, domain: Domain) -> str:
    first = pl.col("item").is_first_distinct()
    misdated = with_any(missing, search.candidates.filter(first), "item").drop_nulls("node_year")
    if 2 * len(misdated) >= len(missing):
        item = misdated.row(0, named=True)
        return (
            f"The years differ: {item['title']!r} is of {item['year']} in the catalogue and {item['node_year']} in "
            "the graph. Correct the catalogue's years, or empty them."
        )
    rejected = search.named.filter(first, among("item", missing["item"]))["node"]
    if 2 * len(rejected) >= len(missing):
        return (
            f"The graph has these names, such as {short_iri(rejected[0])}, but not as the kind of thing that the "
            "domain file describes. Empty that file to have the kinds found from the graph, or correct its `items`."
        )
    matches = survey(store, pl.Series(title_keys(as_arrow(missing["title"])))).filter(
        pl.col("predicate") != ""
    )
    places = matches.group_by("predicate", "language").len()
    for predicate, language, count in places.sort(-pl.col("len").cast(pl.Int64), "predicate", "language")[
        :1
    ].rows():
        if 2 * count >= len(missing):
            return (
                f"The graph has these titles under {short_iri(predicate)}. Empty the domain file, or set "
                f'`label_predicates: ["{short_iri(predicate)}"]` and `language: {language or domain.language}` in it.'
            )
    return _how_names_differ(missing["title"].to_list(), store, domain)


def _how_names_differ(titles: list[str], store: TripleStore, domain: Domain) -> str:
    first = next((batch for part in store.parts for batch in pq.ParquetFile(part).iter_batches()), None)
    if first is None:
        return "There is no graph and there are no facts. Add either, or give the catalogue columns such as genre."
    labels = first.filter(pc.field("predicate").isin(domain.label_predicates))["object"].to_pylist()
    names = labels or list(map(iri_label, first["subject"].unique().to_pylist()))
    titles = titles[: 4 * EXAMPLES]
    near = [
        (title, found[0])
        for title in titles
        if (found := extractOne(title, names, scorer=WRatio, score_cutoff=90))
    ]
    if 2 * len(near) >= len(titles):
        title, name = near[0]
        return (
            f"The graph spells them otherwise: {name!r} for {title!r}. Spell them alike, or write overrides."
        )
    return (
        f"The graph's names are such as {', '.join(map(repr, names[:EXAMPLES]))}, so it is about other things, in "
        "another language, or lacks its labels. Add a graph or facts about these items, or the graph's labels."
    )
