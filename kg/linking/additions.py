"""Adds items and entities to a saved linker, without the graph or the dialogs that it was built from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from kg.linking.domain import Group
from kg.linking.frames import among, as_table, rows_frame
from kg.linking.lexicon import ITEM_LINKS, NAMES, Lexicon
from kg.linking.names import MOST_BASE_MARKS, NAMED_PER_MARK, TYPED_PER_MARK, entity_names, title_names
from kg.linking.priors import names_table
from kg.linking.usage import Usage


def add_names(
    folder: Path,
    items: Iterable[tuple[str, str, int | None, str | None]],
    entities: Iterable[tuple[str, str, str | None]] = (),
) -> None:
    """Rewrite the linker in `folder`.

    `items` are id, title, year and IRI. `entities` are an IRI, its name, and a known entity of the same kind;
    one without such a peer is left out.
    """
    lexicon = Lexicon.load(folder)
    new = rows_frame(items, item_id=pl.String, title=pl.String, year=pl.Int32, iri=pl.String)
    titles = title_names(
        new.with_columns(expected=TYPED_PER_MARK * MOST_BASE_MARKS, renown=1.0), lexicon.language
    )
    usage = Usage([], lexicon.language)
    usage.counts, usage.everyday = Counter(lexicon.counts), frozenset(lexicon.everyday)
    names = pl.DataFrame(names_table(pl.concat([titles, *_entity_names(list(entities), lexicon)]), usage))

    stays = ~among("item_id", new["item_id"]).fill_null(False)
    old_links, old_names = (
        pl.DataFrame(lexicon.tables[name]).filter(stays) for name in ("item_links", "names")
    )
    is_linked = pl.col("iri").is_not_null()
    status = pl.when(is_linked).then(pl.lit("linked")).otherwise(pl.lit("absent"))
    links = new.select("item_id", "iri", status=status, score=is_linked.cast(pl.Float64), overridden=False)
    links = pl.concat([old_links, links], how="diagonal").with_columns(
        pl.col("runners_up", "runner_up_scores").fill_null([])
    )
    if "year" not in links:  # format 1 has none
        links = links.with_columns(year=pl.lit(None, pl.Int16))
    # Of rows with equal letters the first wins: the domain's own words, then the most used.
    names = pl.concat([old_names, names]).sort(
        pl.col("form") == "alias", "uses", descending=True, maintain_order=True
    )
    tables = as_table(links, ITEM_LINKS), as_table(names, NAMES), lexicon.tables["words"]
    Lexicon(*tables, lexicon.config).save(folder)


def _entity_names(entities: list[tuple[str, str, str | None]], lexicon: Lexicon) -> Iterator[pl.DataFrame]:
    asked = among("iri", {iri for new, _, like in entities for iri in (new, like) if iri})
    known = pl.DataFrame(lexicon.tables["names"]).filter(lexicon.index.preferred)
    known = known.filter(asked, ~among("form", ("title", "part"))).select("iri", "kind", "form")
    peers = {iri: (kind, form) for iri, kind, form in known.iter_rows()}
    groups = defaultdict(list)
    for iri, name, like in entities:
        if like in peers and iri not in peers:
            kind, form = peers[like]
            group = Group(
                kind=kind, predicates=(), people=form == "person", common=form in ("alias", "adjective")
            )
            groups[group].append((iri, name))
    for group, rows in groups.items():
        spelt = rows_frame(rows, iri=pl.String, spelling=pl.String)
        yield entity_names(
            spelt.with_columns(weight=1.0, expected=NAMED_PER_MARK * MOST_BASE_MARKS), group, lexicon.language
        )
