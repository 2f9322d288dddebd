"""Adds items and entities to a saved linker, without the graph or the dialogs that it was built from."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from kg.linking.domain import Group
from kg.linking.lexicon import ITEM, ITEM_LINKS, NAMES, Lexicon
from kg.linking.names import MOST_BASE_MARKS, NAMED_PER_MARK, TYPED_PER_MARK, Name, entity_names, variants
from kg.linking.priors import names_table
from kg.linking.spellings import title_spellings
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
    language, items = lexicon.language, list(items)
    names: list[Name] = []
    for item_id, title, year, iri in items:
        base = Name(
            iri, ITEM, "title", TYPED_PER_MARK * MOST_BASE_MARKS, item_id=item_id, year=year, renown=1.0
        )
        names += variants(base, title_spellings(title), language.title_forms)
    peers = {entry.iri: entry for entry in lexicon.entries.values() if entry.form not in ("title", "part")}
    for iri, name, like in entities:
        if like and like in peers and iri not in peers:
            peer = peers[like]
            is_common = peer.form in ("alias", "adjective")
            group = Group(kind=peer.kind, predicates=(), people=peer.form == "person", common=is_common)
            base = Name(iri, peer.kind, "name", NAMED_PER_MARK * MOST_BASE_MARKS)
            names += entity_names(base, {name: 1.0}, group, language)

    usage = Usage(pa.chunked_array([], pa.string()), (), language)
    usage.counts, usage.everyday = Counter(lexicon.counts), frozenset(lexicon.everyday)
    new_ids = {item_id for item_id, *_ in items}
    links, old = (
        [row for row in lexicon.tables[name].to_pylist() if row["item_id"] not in new_ids]
        for name in ("item_links", "names")
    )
    for item_id, _, _, iri in items:
        link = {
            "item_id": item_id,
            "iri": iri,
            "status": "linked" if iri else "absent",
            "score": float(bool(iri)),
        }
        links.append(link | {"runners_up": [], "runner_up_scores": [], "overridden": False})
    # Of rows with equal letters the first wins: the domain's own words, then the most used.
    rows = sorted(
        old + names_table(names, usage).to_pylist(), key=lambda row: (row["form"] != "alias", -row["uses"])
    )
    tables = pa.Table.from_pylist(links, ITEM_LINKS), pa.Table.from_pylist(rows, NAMES)
    Lexicon(*tables, lexicon.tables["words"], lexicon.config).save(folder)
