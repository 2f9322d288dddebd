"""A small film graph, catalogue and corpus for the linker's tests."""

import pyarrow as pa

from kg.iri import DBR, expand_iri, resource_iri
from kg.linking.build import build_links
from kg.linking.corpus import read_corpus
from kg.linking.domain import load_domain
from kg.linking.mentions import link_messages
from kg.sources.store import TripleStore, triples_table, write_triples

FILMS = load_domain()


def triple(subject, predicate, value):
    """Names are DBpedia pages, unless they have a prefix or are a (text, language) literal."""
    if isinstance(value, tuple):
        return resource_iri(subject), expand_iri(predicate), value[0], True, value[1]
    iri = expand_iri(value) if value.startswith(("dbo:", "owl:")) else resource_iri(value)
    return resource_iri(subject), expand_iri(predicate), iri, False, None


def film(name, *cast):
    return [(name, "dbo:starring", person) for person in cast or ["Some Actor"]]


def messages_table(dialogs, split="train"):
    rows = [
        {"dialog_id": f"{split}{number}", "split": split, "position": position, "text": text}
        for number, texts in enumerate(dialogs)
        for position, text in enumerate(texts)
    ]
    columns = {"dialog_id": pa.string(), "split": pa.string(), "position": pa.int32(), "text": pa.string()}
    return pa.Table.from_pylist(rows, pa.schema(columns))


def make_linker(folder, facts, items, messages=None, **options):
    """`items` are (title, year), with ids from 1."""
    triples = [triple(*fact) for fact in facts]
    for part in (0, 1):
        write_triples(triples_table(triples[part::2]), folder / "triples" / f"{part}.parquet")
    rows = [{"item_id": str(n), "title": title, "year": year} for n, (title, year) in enumerate(items, 1)]
    messages = messages or messages_table([["hello"]])
    return build_links(pa.Table.from_pylist(rows), messages, TripleStore(folder), FILMS, **options).linker


def mentions_in(linker, messages, annotated=None):
    return link_messages(linker, read_corpus(messages, linker.language, linker.marks), annotated)


def page(iri):
    return iri and iri.removeprefix(DBR).replace("_", " ")
