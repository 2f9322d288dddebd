"""From the cells of a table to edges, facets, years and descriptions."""

import json

import pyarrow as pa
import pytest

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from kg.adjacency.build import build_adjacency
from kg.adjacency.facets import describe_items
from kg.adjacency.graph import AdjacencySettings, load_facets
from kg.iri import DBO, DBR, RDFS_LABEL, WD, WDT, item_iri, name_iri, relation_iri
from kg.sources.cells import facts_of
from kg.sources.facts import merge_facts, read_cells
from kg.sources.settings import GraphSettings
from kg.sources.store import TripleStore, triples_table

PLOT = "A pilot, lost at sea, drifts for weeks with no one but a gull for company."


@pytest.fixture
def read(tmp_path):
    def read(content, name="facts.csv", **kinds):
        (tmp_path / name).write_text(content, "utf-8")
        return facts_of(read_cells([InputFile(tmp_path / name)], GraphSettings())[0], kinds)

    return read


def rows(table):
    return {tuple(row.values()) for row in table.to_pylist()}


def graph(*triples):
    return TripleStore().plus(
        triples_table(triples if len(triples[0]) == 5 else [(*t, False, None) for t in triples])
    )


@pytest.mark.parametrize(
    "cells",
    [
        ("Drama|Sea Story", "Sea Story"),
        ("Drama; Sea Story;", "Sea Story"),
        ("Drama, Sea Story", "Sea Story"),
        ("['Drama', 'Sea Story']", "['Sea Story']"),
        ('[{"id": 1, "name": "Drama"}, {"id": 2, "name": "Sea Story"}]', '["Sea Story"]'),
        ("Drama / Sea Story", "Sea Story"),
        ("Drama\nSea Story", "Sea Story"),
    ],
)
def test_lists_as_people_write_them(read, cells):
    quoted = [cell.replace('"', '""') for cell in cells]
    facts = read(f'id,Genres\n1,"{quoted[0]}"\n2,"{quoted[1]}"\n3,N/A\n')
    assert rows(facts) == {
        (item, "genres", name, False)
        for item, name in [("1", "Drama"), ("1", "Sea Story"), ("2", "Sea Story")]
    }


def test_each_kind_of_column(read):
    facts = read(
        "item_id,title,author,cast,pageCount,about,cover,类型\n"
        f'7,Adrift,"Brandt, Ida","Sam Reed Jr., Al Poe, Jr.",312,"{PLOT}",https://example.org/7.jpg,剧情、冒险\n'
    )
    assert {row[1:] for row in rows(facts)} == {
        ("author", "Brandt, Ida", False),
        ("cast", "Sam Reed Jr.", False),
        ("cast", "Al Poe, Jr.", False),
        ("page count", "312", True),
        ("description", PLOT, True),
        ("cover", "https://example.org/7.jpg", True),
        ("类型", "剧情", False),
        ("类型", "冒险", False),
    }


def test_a_slash_parts_only_whole_names(read):
    facts = read("item_id,authors,band\n1,Ida Brandt/Al Poe,UP/DN\n")
    assert set(facts["value"].to_pylist()) == {"Ida Brandt", "Al Poe", "UP/DN"}


def test_commas_part_keywords_that_never_repeat(read):
    facts = read('item_id,genre,标签\n1,"War, Crime","战争,犯罪"\n2,Drama,剧情\n')
    assert set(facts["value"].to_pylist()) == {"War", "Crime", "Drama", "战争", "犯罪", "剧情"}


def test_the_user_corrects_a_kind(read):
    facts = read("item_id,size,shop,stock\n1,42,Salt; Pepper,9\n", size="name", shop="name", stock="skip")
    assert rows(facts) == {("1", "size", "42", False), ("1", "shop", "Salt; Pepper", False)}


def test_json_and_a_fact_a_row_give_the_same_facts(read):
    as_json = read(json.dumps([{"id": 1, "genre": ["Drama", "War"], "note": None}]), "facts.json")
    as_rows = read("item_id,relation,value\n1,genre,Drama\n1,genre,War\n")
    assert rows(as_json) == rows(as_rows) == {("1", "genre", "Drama", False), ("1", "genre", "War", False)}


def test_a_table_without_ids_says_how_to_name_the_column(read):
    with pytest.raises(InputError, match=r"Say how to read it.*item_id"):
        read("isbn,genre\n1,Drama\n")


def test_names_merge_with_the_graphs_entities(read):
    store = graph(
        (DBR + "Adrift", DBO + "starring", DBR + "Al_Poe_(actor)"),
        (DBR + "Harbour", DBO + "starring", DBR + "Al_Poe_(dancer)"),
        (DBR + "Harbour", DBO + "director", DBR + "Ida_Brandt"),
        (DBR + "Harbour", DBO + "subsequentWork", DBR + "War_(film)"),
        (DBR + "Sam_Reed", DBO + "birthPlace", DBR + "Hull"),
    )
    store.facts = read(
        "item_id,cast,genre\n1,Al Poe|Sam Reed,Comedy\n2,Al Poe|Eve Moss,War\n3,ida brandt|Eve Moss|EVE MOSS,\n"
    )
    iris = {"1": DBR + "Adrift", "2": DBR + "Harbour", "3": None, "4": DBR + "War_(film)"}
    merged = merge_facts(store, iris, {"comedy": DBR + "Comedy_film"})
    assert {(row[0], row[2]) for row in rows(merged)} == {
        (DBR + "Adrift", DBR + "Al_Poe_(actor)"),
        (DBR + "Adrift", DBR + "Sam_Reed"),
        (DBR + "Adrift", DBR + "Comedy_film"),
        (DBR + "Harbour", DBR + "Al_Poe_(dancer)"),
        (DBR + "Harbour", name_iri("Eve Moss")),
        (DBR + "Harbour", name_iri("War")),
        (item_iri("3"), DBR + "Ida_Brandt"),
        (item_iri("3"), name_iri("Eve Moss")),
    }


def test_facets_are_readable_and_outlast_the_adjacencys_limits(read):
    store = graph(
        (WD + "Q1", WDT + "P57", WD + "Q5", False, None),
        (WD + "Q1", WDT + "P9999", WD + "Q6", False, None),
        (WD + "Q1", WDT + "P577", "1987-05-01T00:00:00Z", True, None),
        (WD + "Q1", "http://www.wikidata.org/prop/P57", WD + "statement/Q1-a", False, None),
        (WD + "Q1", "http://schema.org/description", "a film", True, "en"),
        (WD + "Q1", "http://schema.org/description", "ein Spielfilm", True, "de"),
        (WD + "Q5", RDFS_LABEL, "Ida Brandt", True, "mul"),
        (WD + "Q6", RDFS_LABEL, "Hull (Stadt)", True, "de"),
        (WD + "P9999", RDFS_LABEL, "filming location", True, "en"),
        (name_iri("Al Poe"), relation_iri("acts in"), WD + "Q1", False, None),
    )
    store.facts = read(f'item_id,genre,year,plot\n1,Drama,,\n2,Drama,2001,"{PLOT}"\n')
    items = pa.table({"item_id": ["1", "2", "3"], "title": list("ABC"), "year": [None, None, 1950]})
    links = pa.table({"item_id": ["1"], "iri": [WD + "Q1"]})
    store = store.plus(merge_facts(store, {"1": WD + "Q1"}, {}))
    settings = AdjacencySettings(max_hub_edges=1)

    adjacency, _ = build_adjacency(store, items, links, [], settings)
    assert sorted(adjacency.entities["label"].to_pylist()) == [
        "Al Poe",
        "B",
        "C",
        "Hull (Stadt)",
        "Ida Brandt",
        "Q1",
    ]
    facets, details = describe_items(store, items, links, settings)
    assert [tuple(row.values())[:4] for row in facets.to_pylist()] == [
        ("1", "acts in", "Al Poe", name_iri("Al Poe")),
        ("1", "director", "Ida Brandt", WD + "Q5"),
        ("1", "filming location", "Hull", WD + "Q6"),
        ("1", "genre", "Drama", name_iri("Drama")),
        ("1", "publication date", "1987-05-01T00:00:00Z", None),
        ("2", "genre", "Drama", name_iri("Drama")),
        ("2", "year", "2001", None),
    ]
    assert rows(details) == {("1", 1987, "a film"), ("2", 2001, PLOT), ("3", 1950, None)}


def test_an_author_given_as_text_and_as_an_entity_is_one_facet():
    author = "http://schema.org/author"
    store = graph(
        (WD + "Q1", author, "Ida Brandt", True, None),
        (WD + "Q1", author, name_iri("Ida Brandt"), False, None),
    )
    items = pa.table({"item_id": ["1"], "title": ["A"], "year": [1950]})
    links = pa.table({"item_id": ["1"], "iri": [WD + "Q1"]})
    facets, _ = describe_items(store, items, links, AdjacencySettings())
    assert facets["iri"].to_pylist() == [name_iri("Ida Brandt")]


def test_a_release_of_format_1_has_no_facets(tmp_path):
    assert [len(table) for table in load_facets(tmp_path)] == [0, 0]
