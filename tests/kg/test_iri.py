from urllib.parse import quote

import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.iri import DBR, expand_iri, iri_label, normalise_iri, resource_iri, split_qualifier

names = st.text(st.sampled_from("aZ9 _%?#\"'(),/&+:[]é\u0301\u00a0\u3000中😀"), min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("spelling", "stored"),
    [
        (DBR + "Am%C3%A9lie", DBR + "Amélie"),
        (DBR + "Ame\u0301lie", DBR + "Amélie"),
        (DBR + "Up_%282009_film%29", DBR + "Up_(2009_film)"),
        (DBR + "Who Am I?", DBR + "Who_Am_I%3F"),
        (DBR + "Who_Am_I%3f", DBR + "Who_Am_I%3F"),
        (DBR + "Face%2FOff", DBR + "Face/Off"),
        (DBR + "100%_Wolf", DBR + "100%25_Wolf"),
        (DBR + "Caf%E9", DBR + "Caf%E9"),
        ("https://dbpedia.org/page/Heat", DBR + "Heat"),
        ("http://example.org/a%2fb%7E?q=%C3%A9#top", "http://example.org/a%2Fb~?q=é#top"),
        ("http://example.org/a b", "http://example.org/a%20b"),
    ],
)
def test_spellings(spelling, stored):
    assert normalise_iri(spelling) == stored


@given(names)
def test_old_and_new_spellings_of_a_name_are_one_valid_iri(name):
    iri = resource_iri(name)
    assert normalise_iri(DBR + quote(name.replace(" ", "_"), safe="")) == iri
    assert pyoxigraph.NamedNode(iri).value == iri
    assert resource_iri(iri_label(iri)) == iri


@given(st.sampled_from([DBR, "http://example.org/"]), names, st.booleans())
def test_normalising_twice_changes_nothing(namespace, name, encoded):
    once = normalise_iri(namespace + (quote(name) if encoded else name))
    assert normalise_iri(once) == once


def test_labels_and_prefixes():
    assert iri_label(DBR + "Face/Off") == "Face/Off"
    assert iri_label(DBR + "Category:1990s_films") == "1990s films"
    assert iri_label("http://example.org/books#War_and_Peace") == "War and Peace"
    assert split_qualifier("Up (2009 film)") == ("Up", "2009 film")
    assert split_qualifier("(500) Days of Summer") == ("(500) Days of Summer", "")
    assert expand_iri("dbr:Who Am I?") == expand_iri(f"<{DBR}Who_Am_I%3F>") == DBR + "Who_Am_I%3F"
