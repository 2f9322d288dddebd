"""Linking as a careful engineer would write it with spaCy's PhraseMatcher: spacy_peer.py DIALOGS GRAPH OUT.

It reads what `link-entities` reads, and writes each mention's place and IRI. It has only the tokenizer, reads each
distinct message once, uses every core, and leaves torch unloaded. It weighs no namesakes and corrects no spelling.
"""

import multiprocessing
import os
import re
import sys
from itertools import batched, chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

sys.modules["torch"] = None  # type: ignore[assignment]  # spaCy imports it if it is installed

import spacy  # noqa: E402
from spacy.matcher import PhraseMatcher  # noqa: E402
from spacy.util import filter_spans  # noqa: E402

ROLES = (
    "/(starring|director|writer|producer|musicComposer|narrator|author|cinematography|editing|executiveProducer"
    "|composer|distributor|productionCompany|company|network|genre)$"
)
QUALIFIER, MARK = re.compile(r" \([^()]*\)$"), re.compile(r"@(\d+)")

type Found = tuple[int, int, str | None, str | None]

nlp = spacy.blank("en")
tokenizer: Any = nlp.tokenizer
tokenizer.max_cache_size = 1_000_000  # or the names would fill it, and no word of a message be kept
matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
meanings: dict[str, tuple[str | None, str | None]] = {}  # IRI and item, by name
items: dict[str, str | None] = {}


def name_of(iri: str) -> str:
    return QUALIFIER.sub("", unquote(iri.partition("/resource/")[2]).replace("_", " ")).lower()


def build(dialogs: Path, graph: Path) -> None:
    triples = pq.read_table(graph / "triples").filter(~pc.field("literal"))
    credits = triples.filter(pc.match_substring_regex(triples["predicate"], ROLES))
    works = {name_of(iri): iri for iri in credits["subject"].unique().to_pylist()}
    meanings.update((name_of(iri), (iri, None)) for iri in credits["object"].unique().to_pylist())
    for item in pq.read_table(dialogs / "catalogue.parquet").to_pylist():
        items[item["item_id"]] = works.get(title := item["title"].lower())
        meanings[title] = works.get(title), item["item_id"]
    for name, pattern in zip(meanings, tokenizer.pipe(meanings), strict=True):
        matcher.add(name, [pattern])


def mentions_in(texts: tuple[str, ...]) -> list[list[Found]]:
    found = []
    for text, doc in zip(texts, tokenizer.pipe(texts), strict=True):
        own: list[Found] = [(*mark.span(), items.get(mark[1]), mark[1]) for mark in MARK.finditer(text)]
        for span in filter_spans(matcher(doc, as_spans=True)):
            own.append((span.start_char, span.end_char, *meanings[span.label_]))
        found.append(own)
    return found


def link(dialogs: Path, graph: Path, out: Path) -> None:
    build(dialogs, graph)
    messages = pq.read_table(dialogs / "messages.parquet", columns=["dialog_id", "position", "text"])
    texts = messages["text"].combine_chunks().dictionary_encode()
    batches = batched(texts.dictionary.to_pylist(), 5_000, strict=False)
    with multiprocessing.get_context("fork").Pool(os.process_cpu_count()) as workers:
        found = list(chain.from_iterable(workers.imap(mentions_in, batches)))
    rows = [(row, *mention) for row, text in enumerate(texts.indices.to_pylist()) for mention in found[text]]
    places, *columns = zip(*rows, strict=True)
    table = messages.select(["dialog_id", "position"]).take(pa.array(places))
    for name, column in zip(("start", "end", "iri", "item_id"), columns, strict=True):
        table = table.append_column(name, pa.array(column))
    pq.write_table(table, out, compression="zstd")


if __name__ == "__main__":
    link(*map(Path, sys.argv[1:]))
