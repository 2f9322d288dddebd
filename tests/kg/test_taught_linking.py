"""Annotations and corrections: they win where they stand, and the linker learns from them."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dialoom.core.errors import InputError
from kg.iri import DBR
from kg.linking.build import build_links
from kg.linking.linker import Linker
from kg.linking.overrides import load_corrections
from kg.sources.store import TripleStore, triples_table, write_triples
from pipeline.stages import import_dialogs, link_entities
from tests.kg.film_world import film, mentions_in, messages_table, triple

ITEMS = [
    ("Velvet Sunday", 1990),
    ("Kestrel Point", 1969),
    ("Kestrel Point", 2010),
    ("It", 2017),
    ("Ironbark Chronicles", 2001),
]
FACTS = [
    *film("Velvet Sunday", "Mira Castellan"),
    *film("Kestrel Point (1969 film)"),
    *film("Kestrel Point (2010 film)"),
]


def build(folder, messages, annotations=(), corrections=None):
    write_triples(triples_table(triple(*fact) for fact in FACTS), folder / "triples" / "0.parquet")
    catalogue = pa.Table.from_pylist(
        [{"item_id": str(n), "title": title, "year": year} for n, (title, year) in enumerate(ITEMS, 1)]
    )
    columns = ("dialog_id", "position", "item_id", "start", "end")
    table = pa.Table.from_pylist([dict(zip(columns, row, strict=True)) for row in annotations])
    path = folder / "corrections.csv"
    path.write_text("text,words,item_id,iri\n" + (corrections or ""))
    return build_links(
        catalogue, messages, TripleStore(folder), annotations=table, corrections=load_corrections(path)
    )


def rows(links, messages):
    texts = {(row["dialog_id"], row["position"]): row["text"] for row in messages.to_pylist()}
    return [
        (texts[row["dialog_id"], row["position"]][row["start"] : row["end"]], row["item_id"], row["source"])
        for row in mentions_in(links.linker, messages, links.annotated).to_pylist()
    ]


def meanings(linker, message):
    return [mention.item_id or mention.iri for mention in linker.link(message)]


def test_annotations_win_and_every_mention_has_its_source(tmp_path):
    annotated = [
        "I saw Kestrel Point with Mira Castellan",
        "a Velvet Sunday",
        "ironbrak chronicle!",
        "that clown one",
        "@1",
    ]
    messages = messages_table([annotated, ["I saw Velvet Sunday"]], "test")
    spans = [
        (0, "3", None, None),
        (2, "5", None, None),
        (3, "4", None, None),
        (3, "2", 5, 10),
        (4, "1", None, None),
    ]
    assert rows(build(tmp_path, messages, [("test0", *span) for span in spans]), messages) == [
        ("Kestrel Point", "3", "annotation"),
        ("Mira Castellan", None, "linker"),
        ("ironbrak chronicle", "5", "annotation"),
        ("clown", "2", "annotation"),
        ("", "4", "annotation"),
        ("@1", "1", "mark"),
        ("Velvet Sunday", "1", "linker"),
    ]


@pytest.mark.parametrize(("split", "expected"), [("train", ["3", "5"]), ("test", ["1", "2"])])
def test_only_the_training_splits_annotations_are_learnt_from(tmp_path, split, expected):
    dialogs = [
        [f"enjoy velvet sunday {n}!", f"Kestrel Point, take {n}", f"IBC for {n}"] for n in range(10, 40)
    ]
    messages = messages_table(dialogs, split)
    spans = [(f"{split}{n}", *span) for n in range(30) for span in ((1, "3", None, None), (2, "5", 0, 3))]
    linker = build(tmp_path, messages, spans).linker
    assert meanings(linker, "so velvet sunday, Kestrel Point and IBC") == expected


def test_corrections_decide_their_messages_and_teach_the_linker(tmp_path):
    messages = messages_table([["Have a Velvet Sunday, friend!", "loved IBC", "it scared me, it did"]])
    corrections = (
        "have a Velvet Sunday,Velvet Sunday,,\nloved IBC,IBC,5,\nit scared me,it,4,\n"
        ",Kestrel Point,3,\n,the queen of noir,,dbr:Mira_Castellan\n"
    )
    links = build(tmp_path, messages, corrections=corrections)
    assert rows(links, messages) == [("IBC", "5", "correction"), ("it", "4", "correction")]
    links.linker.lexicon.save(tmp_path)
    linker = Linker.load(tmp_path)
    assert meanings(linker, "what a Velvet Sunday this is") == []
    assert meanings(linker, "Velvet Sunday (1990)") == ["1"]
    assert meanings(linker, "is IBC good? I like it") == ["5"]
    assert meanings(linker, "kestrel point and the Queen of Noir") == ["3", DBR + "Mira_Castellan"]
    assert linker.link("the queen of noir")[0].kind == "person"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("I saw Heat,Up,1,", "line 2: the text does not hold 'Up'"),
        ("I saw Heat,,1,", "line 2: the row has no words"),
        (",Heat,9,", "line 2: the catalogue has no item '9'"),
        (",Heat,1,dbr:Heat", "line 2: both an item and an IRI"),
        (",Heat,1,\n,Heat,,", "line 3: an earlier line corrects 'Heat' otherwise"),
    ],
)
def test_a_bad_correction_is_named(tmp_path, content, message):
    (tmp_path / "c.csv").write_text(f"text,words,item_id,iri\n{content}\n")
    with pytest.raises(InputError, match=message):
        load_corrections(tmp_path / "c.csv", {"1"})


def test_the_stage_keeps_a_corrections_personal_details_out_of_the_linker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("catalogue.csv").write_text("item_id,title,genre\n1,Velvet Sunday,Drama\n")
    Path("talks.csv").write_text(
        "dialog_id,role,text\n1,seeker,mail ann@example.org about VS\n1,recommender,ok\n"
    )
    Path("fixes.csv").write_text("text,words,item_id,iri\nmail ann@example.org about VS,VS,1,\n")
    import_dialogs.run([Path("catalogue.csv"), Path("talks.csv")], out=Path("dialogs"))
    link_entities.run(Path("dialogs"), Path("no-graph"), out=Path("links"), corrections=Path("fixes.csv"))
    assert pq.read_table("links/mentions.parquet")["source"].to_pylist() == ["correction"]
    assert "example.org" not in Path("links/linker.json").read_text()


def test_a_correction_of_a_one_word_message_leaves_other_messages_alone(tmp_path):
    linker = build(tmp_path, messages_table([["hello"]]), corrections="It,It,4,\n").linker
    assert meanings(linker, "it!") == ["4"]
    assert meanings(linker, "I like it") == []


def test_an_annotation_stands_on_the_whole_of_a_respelt_title(tmp_path, monkeypatch):
    monkeypatch.setattr(f"{__name__}.ITEMS", [*ITEMS, ("Ironbark Chronicles Two", 2004)])
    messages = messages_table([["I saw Ironbark Chronicles 2 today"]])
    links = build(tmp_path, messages, [("train0", 0, "6", None, None)])
    assert rows(links, messages) == [("Ironbark Chronicles 2", "6", "annotation")]


@pytest.mark.parametrize(("annotated", "kind"), [(2, "studio"), (9, "item")])
def test_the_domains_own_word_is_a_title_if_most_of_its_uses_are_annotated(
    tmp_path, monkeypatch, annotated, kind
):
    monkeypatch.setattr(f"{__name__}.ITEMS", [*ITEMS[:3], ("Pixar", 2001)])
    messages = messages_table([[f"I saw Pixar on day {n}"] for n in range(10, 20)])
    links = build(tmp_path, messages, [(f"train{n}", 0, "4", None, None) for n in range(annotated)])
    assert links.linker.link("I saw Pixar")[0].kind == kind
