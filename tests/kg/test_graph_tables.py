"""Graphs that are not RDF lines: tables, numbered JSON, TriG and Wikidata's JSON."""

import gzip
import io
import json
import shutil
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialoom.core.errors import InputError
from kg.iri import DBO, DBR, RDFS_LABEL, WD, WDT, expand_iri, iri_label, name_iri, normalise_iri
from kg.sources.cells import Namer
from kg.sources.dumps import import_dumps
from kg.sources.settings import GraphSettings
from kg.sources.store import TripleStore

ROWS = [
    ("Salt/Marsh", "written by", "Ida Brandt"),
    ("Salt/Marsh", "pages", "312"),
    ("1848", "written by", "Ida Brandt"),
    ("1848", "pages", "98"),
    ("Ida Brandt", "known for", "1848"),
    ("Ida Brandt", "known for", "Salt/Marsh"),
]
NAMED = {(*row, row[1] == "pages") for row in ROWS}


@pytest.fixture
def load(tmp_path):
    def load(files, /, **settings):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        found = import_dumps([tmp_path / name for name in files], tmp_path / "out", GraphSettings(**settings))
        store = TripleStore(tmp_path / "out" if any(source.tally.kept for source in found) else None)
        return [tuple(row.values()) for row in store.select().to_pylist()], found

    return load


def named(triples):
    return {
        (iri_label(s), iri_label(p), o if literal else iri_label(o), literal)
        for s, p, o, literal, _ in triples
    }


def lines(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def parquet(names):
    buffer = io.BytesIO()
    pq.write_table(pa.table(list(zip(*ROWS, strict=True)), names=names), buffer)
    return buffer.getvalue()


SAVED = {
    "a.csv": lines([("head", "relation", "tail"), *ROWS]),
    "excel.csv": "\ufeff" + lines([("Subject", "Predicate", "Object"), *ROWS], ";").replace("\n", "\r\n"),
    "gbk.csv": lines([("实体", "属性", "值"), *ROWS]).encode("gbk"),
    "reordered.tsv": lines(
        [("tail", "note", "head", "relation"), *((t, "-", h, r) for h, r, t in ROWS)], "\t"
    ),
    "no-header.tsv.gz": gzip.compress(lines(ROWS, "\t").encode()),
    "bars.txt": lines(ROWS, "|"),
    "objects.jsonl": "".join(json.dumps(dict(zip("hrt", row, strict=True))) + "\n" for row in ROWS),
    "lists.json": json.dumps(ROWS),
    "by-head.json": json.dumps({head: [row for row in ROWS if row[0] == head] for head, _, _ in ROWS}),
    "a.parquet": parquet(["source", "relation", "target"]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_of_a_table_gives_the_same_triples(load, name):
    triples, _ = load({name: SAVED[name]})
    assert named(triples) == NAMED and len(triples) == len(ROWS)


def test_the_relation_may_come_last(load):
    rows = [(f"Book {n // 2}", f"Person {n}", "by") for n in range(12)]
    assert named(load({"a.tsv": lines(rows, "\t")})[0]) == {(h, r, t, False) for h, t, r in rows}


def test_cells_may_be_rdf_terms(load):
    rows = [(f"<{DBR}Am%C3%A9lie>", "dbo:director", DBR + "Jeunet"), ("dbr:Amélie", "label", '"Amélie"@FR')]
    assert load({"a.tsv": lines([("s", "p", "o"), *rows], "\t")})[0] == [
        (DBR + "Amélie", DBO + "director", DBR + "Jeunet", False, None),
        (DBR + "Amélie", RDFS_LABEL, "Amélie", True, "fr"),
    ]


def test_a_title_is_a_label_only_for_an_id(load):
    triples, _ = load({"a.csv": "h,r,t\nb17,title,Low Tide\nIda Brandt,title,Dame\n"})
    assert named(triples) == {("b17", "label", "Low Tide", True), ("Ida Brandt", "title", "Dame", False)}


def test_lists_in_chinese_cells_are_split_but_titles_are_not(load):
    rows = [
        ("再见，灯塔", "主演", "林小舟、 韩雨（配音，客串） 等"),
        ("再见，灯塔", "片长", "97分钟"),
        ("林小舟", "代表作品", "再见，灯塔"),
        ("韩雨", "代表作品", "《长河，落日》《渡口》等"),
    ]
    tails = {(tail, literal) for _, _, tail, literal in named(load({"a.csv": lines(rows)})[0])}
    entities = ["林小舟", "韩雨（配音，客串）", "再见，灯塔", "长河，落日", "渡口"]
    assert tails == {("97分钟", True), *((name, False) for name in entities)}


def test_a_damaged_row_costs_that_row(load):
    triples, (source,) = load({"a.csv": SAVED["a.csv"] + "1848,pages\n1848,genre,\n"})
    assert named(triples) == NAMED
    assert {reason: found[0][0] for reason, found in source.tally.examples.items()} == {
        "bad_syntax": 8,
        "empty_cell": 9,
    }


@pytest.mark.parametrize(
    "content",
    [
        "item_id,title,year\n1,Up,2009\n2,Heat,1995\n",
        "Up,Pete Docter,2009\nHeat,Michael Mann,1995\n",
        "7,31,4.5\n7,32,3.0\n",
    ],
    ids=["catalogue", "a row for each film", "ratings"],
)
def test_other_tables_of_three_columns_are_not_taken_for_graphs(load, content):
    triples, (source,) = load({"a.csv": content})
    assert not triples and "Say how to read it" in source.note


def test_the_user_can_name_the_columns(load):
    files = {"a.csv": {"columns": {"head": "work", "relation": "how", "tail": "what"}}}
    assert named(load({"a.csv": lines([("work", "how", "what"), *ROWS])}, files=files)[0]) == NAMED


NUMBERED = {
    "dbpedia_subkg.json": json.dumps({"1": [[1, 1], [0, 0]], "0": [[1, 0]]}),
    "entity2id.json": json.dumps({f"<{DBR}Al_Pacino>": 0, f"<{DBR}Heat_(1995_film)>": 1}),
    "item_ids.json": "[1]",
}


def test_a_unicrs_graph_in_an_archive(load):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in NUMBERED.items():
            archive.writestr(f"inspired/{name}", content)
        archive.writestr("inspired/relation2id.json", json.dumps({f"<{DBO}starring>": 0, "self_loop": 1}))
    triples, (source,) = load({"a.zip": buffer.getvalue()})
    assert triples == [(DBR + "Heat_(1995_film)", DBO + "starring", DBR + "Al_Pacino", False, None)]
    assert source.tally.dropped == {"self_loop": 2}


def test_a_crslab_graph_has_numbered_relations(load):
    assert named(load(NUMBERED)[0]) == {("Heat (1995 film)", "relation 0", "Al Pacino", False)}
    with pytest.raises(InputError, match=r"entity2id\.json beside it"):
        load({"dbpedia_subkg.json": NUMBERED["dbpedia_subkg.json"]})


def test_trig(load):
    triples, _ = load(
        {"a.trig": f"@prefix dbr: <{DBR}> .\nGRAPH <urn:g> {{ dbr:Up <{DBO}genre> dbr:Comedy }}"}
    )
    assert named(triples) == {("Up", "genre", "Comedy", False)}


def test_wikidatas_json_dump_gives_its_best_statements(load):
    def claim(rank, value):
        return {"rank": rank, "mainsnak": {"datavalue": {"value": value}} if value else {}}

    entity = {
        "type": "item",
        "id": "Q7",
        "labels": {"mul": {"language": "mul", "value": "Low Tide"}},
        "aliases": [],
        "claims": {
            "P57": [claim("normal", {"id": "Q8"}), claim("preferred", {"id": "Q9"})],
            "P577": [claim("normal", {"time": "+1987-05-01T00:00:00Z"}), claim("deprecated", "1986")],
            "P86": [claim("normal", None)],
        },
    }
    content = f'[\n{json.dumps(entity)},\n{{"type": "it\n]\n'
    triples, (source,) = load({"latest-all.json.gz": gzip.compress(content.encode())}, max_bad_share=0.5)
    assert triples == [
        (WD + "Q7", RDFS_LABEL, "Low Tide", True, "mul"),
        (WD + "Q7", WDT + "P57", WD + "Q9", False, None),
        (WD + "Q7", WDT + "P577", "1987-05-01T00:00:00Z", True, None),
    ]
    assert source.tally.examples["bad_syntax"][0][0] == 3


@settings(max_examples=60)
@given(st.lists(st.text('aZ é中（:/#%?<"·&(e\u0301', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_the_quick_way_to_a_names_iri_is_the_plain_one(names):
    column = pa.array(names)
    subjects = Namer().triples(column, pa.array(["p"] * len(names)), pa.array(["x"] * len(names)))["subject"]
    for name, iri in zip(names, subjects.to_pylist(), strict=True):
        assert iri == name_iri(name) == normalise_iri(iri)
        assert "%" in name or iri == expand_iri(f"name:{name}")
