"""Adds items to a trained model without retraining.

A new item's facts join the model's graph. What only dialogs can teach, its vectors and its counts, it takes from
its peers: the known items whose facts and description are most like its own.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from scipy import sparse
from torch import nn

from corpus.dialogs.catalogue import CATALOGUE_FORMAT, Item, by_id, parse_item
from dialoom.core.errors import InputError
from dialoom.core.files import list_files
from dialoom.core.formats import Recogniser
from dialoom.core.provenance import PROVENANCE, content_hash, read_provenance, require_unchanged
from dialoom.core.records import FileSettings, cell_text
from dialoom.core.tables import rows_table
from dialoom.core.writing import files_within, replacing_folder
from kg.adjacency.graph import EDGES, FACET_FILES, FACETS, ITEM_DETAILS, RELATIONS
from kg.iri import item_iri, name_iri, relation_iri
from kg.linking.additions import add_names
from kg.linking.linker import Linker
from kg.sources.cells import facts_of, values_of
from kg.sources.facts import CELLS
from train.recommender.catalogue import Catalogue, read_facets
from train.recommender.content import Content, ItemTexts
from train.recommender.data import ContextReader
from train.recommender.network import FixedVectors, Network
from train.recommender.recommender import Recommender, Scorer
from train.recommender.signals import Memory, Signals
from train.saving import copy_files


def add_items(
    model: Path | str,
    items: Path | str | Iterable[Mapping[str, Any]],
    out: Path | str | None = None,
    files: Mapping[str, FileSettings] | None = None,
) -> list[str]:
    """Add items to a recommender's or a responder's folder, or to a copy at `out`, and return the new ids.

    `items` is a catalogue file, or dicts with `id`, `title` and any facts. Items that the model has are passed over.
    `files` says how to read a file, as in the settings of `import-dialogs`.
    """
    model, out = Path(model), Path(out or model)
    require_unchanged(model, "Replace the damaged folder with a good copy, or run `dvc repro`.")
    inner = "recommender" if (model / "recommender").is_dir() else ""  # a responder carries its own
    recommender = Recommender.load(model / inner)
    new = _unknown(read_items(items, files or {}), recommender.catalogue)
    in_place = out.resolve() == model.resolve()
    if in_place and not new:
        return []
    if not in_place and (out.exists() or out.resolve().is_relative_to(model.resolve())):
        raise InputError(
            f"{out}: exists already, or lies in {model}. Choose a new folder elsewhere for the copy."
        )
    names = set(files_within(model))
    with replacing_folder(out, lambda: names) as folder:
        copy_files(model, folder, names)
        if new:
            append_items(folder / inner, new, recommender.linker)
            _extend_model(folder / inner, recommender)
            for changed in dict.fromkeys([folder / inner, folder]):
                written = set(files_within(folder)) - names
                _record_change(changed, [(folder / name).relative_to(changed).as_posix() for name in written])
    return [item.item_id for item in new]


def _unknown(items: Iterable[Item], catalogue: Catalogue) -> list[Item]:
    new = []
    for item in items:
        if item.item_id not in catalogue.index:
            new.append(item)
        elif (known := catalogue.names[catalogue.index[item.item_id]]) != item.title:
            raise InputError(
                f"{item.place}: the id {item.item_id} is taken by '{known}'. Give the item another."
            )
    return new


def _extend_model(folder: Path, old: Recommender) -> None:
    """Make the weights and counts in `folder` fit its longer tables."""
    settings, signals, known = old.config.settings, old.scorer.signals, len(old.catalogue)
    catalogue, user = Catalogue.load(folder, settings.graph), old.scorer.networks[0].user
    texts = ItemTexts.load(folder, catalogue, settings.graph)
    if signals:
        dialog_idf = dict(zip(old.config.vocabulary, signals.memory.word_idf.tolist(), strict=True))
        content = Content.of(texts, dialog_idf, user.learnt, signals.memory.counts[user.learnt])
    else:
        content = Content.of(texts, {}, user.learnt, user.item_bias.detach().numpy())
    # Each item as a mixture of the known items: itself, or for a new one its peers.
    mixtures = sparse.vstack(
        [sparse.eye_array(known, dtype=np.float32), content.peers[known:, :known]], "csr"
    )

    networks = [_extended_network(network, mixtures, catalogue) for network in old.scorer.networks]
    if signals:
        memory = _extended_memory(signals.memory, mixtures, len(catalogue.iris))
        signals = Signals(catalogue, memory, mixtures @ signals.item_sentences, content, user.learnt)
    added = old.config.added_items + len(catalogue) - known
    changes = {"format": 2, "item_words": texts.searched[1] if signals else [], "added_items": added}
    without_encoder = ContextReader(
        catalogue, [], None, settings.other_entities
    )  # its files stay as they are
    Recommender(
        folder, old.config.model_copy(update=changes), without_encoder, Scorer(networks, signals)
    ).save()


@torch.no_grad()
def _extended_network(network: Network, mixtures: sparse.csr_array, catalogue: Catalogue) -> Network:
    """Takes over the user model of `network`."""
    vectors, user, known = network.encoder.get_buffer("vectors"), network.user, mixtures.shape[1]
    of_new = mixtures[known:][:, user.learnt]
    user.entity_rows = np.pad(
        user.entity_rows, (0, len(catalogue.iris) - len(user.entity_rows)), constant_values=-1
    )
    user.entity_rows[catalogue.item_entities[known:]] = len(vectors) + np.arange(of_new.shape[0])
    user.learnt = np.concatenate([user.learnt, np.arange(known, len(catalogue))])
    user.item_bias = nn.Parameter(
        torch.cat([user.item_bias, torch.from_numpy(of_new @ user.item_bias.detach().numpy())])
    )
    vectors = torch.cat([vectors, torch.from_numpy(of_new @ vectors.numpy()[network.item_rows])])
    return Network(FixedVectors(vectors), user, catalogue)


def _extended_memory(memory: Memory, mixtures: sparse.csr_array, entities: int) -> Memory:
    added, together, named_with = entities - len(memory.entity_idf), memory.liked_together, memory.named_with

    def with_new_entities(matrix: sparse.csr_array) -> sparse.csr_array:
        return sparse.vstack([matrix, sparse.csr_array((added, matrix.shape[1]), dtype=np.float32)], "csr")

    return replace(
        memory,
        targets=memory.targets @ mixtures.T,
        followers=with_new_entities(memory.followers) @ mixtures.T,
        cases_by_term=with_new_entities(memory.cases_by_term),
        entity_idf=np.pad(memory.entity_idf, (0, added)),
        liked_together=None if together is None else mixtures @ together @ mixtures.T,
        named_with=None if named_with is None else with_new_entities(named_with) @ mixtures.T,
    )


def _record_change(folder: Path, written: Iterable[str]) -> None:
    """Keep the stage's record true, or loading would refuse the folder."""
    if record := read_provenance(folder):
        files = sorted({*record["files"], *written})
        record |= {"files": files, "content": content_hash(folder, files)}
        (folder / PROVENANCE).write_bytes(json.dumps(record, ensure_ascii=False, indent=2).encode() + b"\n")


class Facet(NamedTuple):
    item_id: str
    relation: str
    value: str
    iri: str | None
    predicate: str


def read_items(
    items: Path | str | Iterable[Mapping[str, Any]], files: Mapping[str, FileSettings]
) -> list[Item]:
    if not isinstance(items, Path | str):
        return list(by_id(_from_dict(row, f"item {number}") for number, row in enumerate(items, 1)).values())
    recogniser = Recogniser([CATALOGUE_FORMAT], "import_dialogs", CATALOGUE_FORMAT.name, files)
    sources = [source for file in list_files([Path(items)]) for source in recogniser.sources(file)]
    return list(by_id(item for source in sources for item in source.read()).values())


def _from_dict(row: Mapping[str, Any], place: str) -> Item:
    if not isinstance(row, Mapping) or "title" not in row or not row.keys() & {"id", "item_id"}:
        raise InputError(f"{place}: give a list of dicts, each with an id, a title and any facts.")
    facts = dict(row)
    item_id = facts.pop("item_id") if "item_id" in facts else facts.pop("id")
    item = parse_item(item_id, cell_text(facts.pop("title")), cell_text(facts.pop("year", None)), place)
    return replace(
        item, facts=[(column, value) for column, cell in facts.items() for value in values_of(cell)]
    )


def append_items(folder: Path, items: Sequence[Item], linker: Linker) -> None:
    catalogue = Catalogue.load(folder)
    known_facets, known_details = read_facets(folder, catalogue)
    known = list(map(Facet, *known_facets.to_pydict().values(), strict=True))
    names = _Names(known, catalogue, linker)
    cells = rows_table([(item.item_id, *fact) for item in items for fact in item.facts], CELLS)
    facets, descriptions = set(), {}
    for item, column, value, is_literal in zip(
        *facts_of(cells, names.kinds).to_pydict().values(), strict=True
    ):
        if column == "description":
            descriptions[item] = value
        else:
            facets.update(names.facets(item, column, value, is_literal))
    new = sorted(facets, key=lambda facet: facet[:3])

    _append(folder / "catalogue.parquet", [(item.item_id, item.title, item.year) for item in items])
    _append_to_graph(folder, catalogue, items, [facet for facet in new if facet.iri])
    details = [tuple(row.values()) for row in known_details.to_pylist()]
    details += [(item.item_id, item.year, descriptions.get(item.item_id)) for item in items]
    tables = rows_table(known + new, FACETS), rows_table(details, ITEM_DETAILS)
    for name, table in zip(FACET_FILES, tables, strict=True):
        pq.write_table(table, folder / name, compression="zstd")
    add_names(
        folder,
        [(item.item_id, item.title, item.year, item_iri(item.item_id)) for item in items],
        sorted(
            {(facet.iri, facet.value, names.example(facet.relation)) for facet in new if facet.iri}, key=str
        ),
    )


class _Names:
    """Finds the relations and entities that the model already has under a new item's words."""

    def __init__(self, known: list[Facet], catalogue: Catalogue, linker: Linker) -> None:
        self.linker = linker
        uses = Counter(facet[1:] for facet in known)
        rising = [Facet("", *fields) for fields, _ in reversed(uses.most_common())]  # the commonest wins
        self.by_relation = {facet.relation: facet for facet in rising}
        self.by_name = {(facet.relation, facet.value.lower()): facet.iri for facet in rising if facet.iri}
        self.anywhere = {facet.value.lower(): facet.iri for facet in rising if facet.iri}
        self.values = dict(zip(catalogue.iris, catalogue.labels, strict=True))
        self.values |= {facet.iri: facet.value for facet in rising if facet.iri}
        # A few new rows say less about what a column holds than the catalogue did.
        self.kinds = {name: "list" if facet.iri else "value" for name, facet in self.by_relation.items()}

    def facets(self, item: str, column: str, value: str, is_literal: bool) -> list[Facet]:
        spellings = (column, column + "s", column.removesuffix("s"))
        relation = next((name for name in spellings if name in self.by_relation), column)
        predicate = (
            self.by_relation[relation].predicate if relation in self.by_relation else relation_iri(relation)
        )
        if is_literal:
            return [Facet(item, relation, value, None, predicate)]
        parts = [part.strip() for part in value.split(",")]
        is_list = not self._entity(relation, value) and all(self._entity(relation, part) for part in parts)
        iris = {
            name: self._entity(relation, name) or name_iri(name) for name in (parts if is_list else [value])
        }
        return [
            Facet(item, relation, self.values.get(iri, name), iri, predicate) for name, iri in iris.items()
        ]

    def example(self, relation: str) -> str | None:
        """The relation's commonest entity."""
        return self.by_relation[relation].iri if relation in self.by_relation else None

    def _entity(self, relation: str, name: str) -> str | None:
        if (relation, name.lower()) in self.by_name:
            return self.by_name[relation, name.lower()]
        # The linker knows other words for a kind: "sci-fi". But it also takes a surname for its best-known bearer.
        for mention in self.linker.link(name.lower()):
            if mention.end - mention.start == len(name) and not mention.item_id and mention.kind != "person":
                return mention.iri
        return self.anywhere.get(name.lower())


def _append_to_graph(folder: Path, catalogue: Catalogue, items: Sequence[Item], facets: list[Facet]) -> None:
    labels = {item_iri(item.item_id): item.title for item in items}
    labels |= {str(facet.iri): facet.value for facet in facets}
    strangers = [iri for iri in labels if iri not in catalogue.entity_index]
    entity = {iri: number for number, iri in enumerate(catalogue.iris + strangers)}
    _append(folder / "entities.parquet", [(entity[iri], iri, labels[iri]) for iri in strangers])
    _append(
        folder / "item_entities.parquet", [(item.item_id, entity[item_iri(item.item_id)]) for item in items]
    )

    relations = {relation: number for number, relation in enumerate(catalogue.relations)}
    edges = []
    for facet in facets:
        head, tail = entity[item_iri(facet.item_id)], entity[str(facet.iri)]
        edges.append((relations.setdefault((facet.predicate, False), len(relations)), head, tail))
        edges.append((relations.setdefault((facet.predicate, True), len(relations)), tail, head))
    table = pa.concat_tables([pq.read_table(folder / "edges.parquet").cast(EDGES), rows_table(edges, EDGES)])
    pq.write_table(
        table.sort_by([(name, "ascending") for name in EDGES.names]),
        folder / "edges.parquet",
        compression="zstd",
    )
    counts = np.bincount(table["relation_id"], minlength=len(relations))
    offsets = counts.cumsum() - counts
    rows = [(number, *relation, offsets[number], counts[number]) for relation, number in relations.items()]
    pq.write_table(rows_table(rows, RELATIONS), folder / "relations.parquet", compression="zstd")


def _append(path: Path, rows: list[tuple[Any, ...]]) -> None:
    table = pq.read_table(path)
    pq.write_table(pa.concat_tables([table, rows_table(rows, table.schema)]), path, compression="zstd")
