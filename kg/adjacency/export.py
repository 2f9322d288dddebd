"""A knowledge release for other programs: as RDF, and as the files that UniCRS loads for INSPIRED."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import pyoxigraph as ox

from dialoom.core.errors import InputError
from dialoom.core.tables import SPLITS, written_by
from kg.adjacency.graph import Adjacency
from kg.iri import DIALOGS, MENTIONS, RDFS_LABEL, SAME_AS, expand_iri, full_title, iri_label, item_iri

RDF_FORMATS = {".nt": ox.RdfFormat.N_TRIPLES, ".ttl": ox.RdfFormat.TURTLE}
UNICRS_FILES = (
    *(f"{split}_data_dbpedia.jsonl" for split in SPLITS),
    *(
        "dbpedia_subkg.json",
        "entity2id.json",
        "relation2id.json",
        "item_ids.json",
        "catalogue.csv",
        "labels.nt",
    ),
)

MENTION_COLUMNS = ["dialog_id", "position", "start", "end", "iri", "item_id", "marked"]

type Row = dict[str, Any]


def rdf_format(path: Path) -> ox.RdfFormat:
    if path.suffix.lower() not in RDF_FORMATS:
        raise InputError(f"{path}: unknown RDF suffix. Use one of {', '.join(RDF_FORMATS)}.")
    return RDF_FORMATS[path.suffix.lower()]


def to_rdf(adjacency: Adjacency) -> list[ox.Quad]:
    """Forward edges and labels. Each item has its id, and is `owl:sameAs` its entity if it is linked."""
    iris = adjacency.entities["iri"].to_pylist()
    lines = list(map(_label_line, iris, adjacency.entities["label"].to_pylist(), strict=True))
    for predicate, edges in _forward_edges(adjacency).items():
        lines += [_line(iris[head], predicate, iris[tail]) for head, tail in edges]
    for row in adjacency.items.to_pylist():
        lines.append(_label_line(item_iri(row["item_id"]), row["item_id"], expand_iri("dct:identifier")))
        lines.append(_link_line(row["item_id"], iris[row["entity_id"]]))
    return list(ox.parse("".join(sorted(lines)), ox.RdfFormat.N_TRIPLES, lenient=True))


def _forward_edges(adjacency: Adjacency) -> dict[str, Iterator[tuple[int, int]]]:
    edges: dict[str, Iterator[tuple[int, int]]] = {}
    for relation in adjacency.relations.to_pylist():
        if not relation["inverse"]:
            rows = adjacency.edges.slice(relation["offset"], relation["edges"])
            edges[relation["iri"]] = zip(rows["head"].to_pylist(), rows["tail"].to_pylist(), strict=True)
    return edges


def _line(subject: str, predicate: str, iri: str) -> str:
    return f"<{subject}> <{predicate}> <{iri}> .\n"


def _label_line(iri: str, text: str, predicate: str = RDFS_LABEL) -> str:
    return f"<{iri}> <{predicate}> {ox.Literal(text)} .\n"


def _link_line(item_id: str, entity: str) -> str:
    return "" if entity == item_iri(item_id) else _line(item_iri(item_id), SAME_AS, entity)


def unicrs_files(release: Path) -> dict[str, bytes]:
    """The content of each of UNICRS_FILES. UniCRS ignores the last two, which let dialoom read the others back."""
    catalogue, messages, mentions = (
        pq.read_table(written_by("freeze knowledge", release / f"{name}.parquet"), columns=columns)
        for name, columns in (("catalogue", None), ("messages", None), ("mentions", MENTION_COLUMNS))
    )
    catalogue, mentions = catalogue.to_pylist(), mentions.to_pylist()
    annotated = release / "annotations.parquet"  # format 1 has none
    annotations = pq.read_table(annotated).to_pylist() if annotated.exists() else []
    adjacency = Adjacency.load(release)
    iris = adjacency.entities["iri"].to_pylist()
    entity_of = {row["item_id"]: iris[row["entity_id"]] for row in adjacency.items.to_pylist()}
    items = {item["item_id"]: item | {"iri": entity_of[item["item_id"]]} for item in catalogue}

    lines = defaultdict(list)
    for split, dialog in _dialogs(messages, mentions, annotations, items):
        lines[split].append(orjson.dumps(dialog) + b"\n")
    dialogs = [b"".join(lines[split]) for split in SPLITS]
    graph = map(orjson.dumps, _graph(adjacency))
    return dict(
        zip(
            UNICRS_FILES,
            [*dialogs, *graph, _catalogue(catalogue), _labels(adjacency, items, mentions)],
            strict=True,
        )
    )


def _graph(adjacency: Adjacency) -> tuple[object, ...]:
    """UniCRS reverses the edges itself, but expects each entity's edge to itself in the file."""
    forward = _forward_edges(adjacency)
    iris = adjacency.entities["iri"].to_pylist()
    edges = [[[len(forward), entity]] for entity in range(len(iris))]
    for number, pairs in enumerate(forward.values()):
        for head, tail in pairs:
            edges[head].append([number, tail])
    relations = [*(f"<{iri}>" for iri in forward), "self_loop"]
    return (
        {str(entity): own for entity, own in enumerate(edges)},
        {f"<{iri}>": number for number, iri in enumerate(iris)},
        {name: number for number, name in enumerate(relations)},
        sorted(set(adjacency.items["entity_id"].to_pylist())),
    )


def _dialogs(
    messages: pa.Table, mentions: list[Row], annotations: list[Row], items: dict[str, Row]
) -> Iterator[tuple[str, list[Row]]]:
    found, annotated = _by_message(sorted(mentions, key=itemgetter("start", "end"))), _by_message(annotations)
    batches = messages.select(["split", "dialog_id", "position", "role", "text"]).to_batches(10_000)
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    for (split, dialog_id), dialog in groupby(rows, itemgetter(0, 1)):
        turns = []
        for _, _, position, role, text in dialog:
            turn = _turn(role, text, found.get((dialog_id, position), ()), items)
            _add_own_keys(turn, dialog_id, text, annotated.get((dialog_id, position), ()))
            turns.append(turn)
        yield split, turns


def _by_message(rows: list[Row]) -> dict[tuple[str, int], list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["dialog_id"], row["position"]].append(row)
    return grouped


def _turn(role: str, written: str, mentions: Sequence[Row], items: dict[str, Row]) -> Row:
    """UniCRS's language model reads titles, so each @id mark is replaced by its item's."""
    text, done = "", 0
    films, names, entities = [], [], []
    for mention in mentions:
        words = written[mention["start"] : mention["end"]]
        if mention["item_id"] is None:
            entities.append((f"<{mention['iri']}>", words))
            continue
        item = items[mention["item_id"]]
        if mention["marked"]:
            words = _full_title(item)
            text, done = text + written[done : mention["start"]] + words, mention["end"]
        films.append(item)
        names.append(words or item["title"])
    return {
        "text": text + written[done:],
        "role": role.upper(),
        "movie": [_full_title(item) for item in films],
        "movie_link": [f"<{item['iri']}>" for item in films],
        "movie_name": names,
        "entity_link": [link for link, _ in entities],
        "entity_name": [words for _, words in entities],
    }


def _add_own_keys(turn: Row, dialog_id: str, written: str, annotations: Sequence[Row]) -> None:
    """Keys that UniCRS ignores. With them, the linker's guesses don't come back as the corpus's annotations."""
    turn["dialog_id"] = dialog_id
    turn["item_id"] = [row["item_id"] for row in annotations]
    turn["item_span"] = [None if row["start"] is None else [row["start"], row["end"]] for row in annotations]
    if turn["text"] != written:
        turn["marked_text"] = written


def _full_title(item: Row) -> str:
    return full_title(item["title"], item["year"])


def _catalogue(items: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, ["item_id", "title", "year"], extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(items)
    return text.getvalue().encode()


def _labels(adjacency: Adjacency, items: dict[str, Row], mentions: list[Row]) -> bytes:
    """The labels that IRIs don't spell, each item's title and entity, and the other mentioned entities."""
    entities = zip(
        adjacency.entities["iri"].to_pylist(), adjacency.entities["label"].to_pylist(), strict=True
    )
    labels = {iri: label for iri, label in entities if label != iri_label(iri)}
    labels |= {item_iri(item_id): item["title"] for item_id, item in items.items()}
    lines = [_label_line(iri, label) for iri, label in labels.items()]
    lines += [_link_line(item_id, item["iri"]) for item_id, item in items.items()]
    mentioned = {mention["iri"] for mention in mentions} - {None, *(item["iri"] for item in items.values())}
    lines += [_line(DIALOGS, MENTIONS, iri) for iri in sorted(mentioned)]
    return "".join(lines).encode()
