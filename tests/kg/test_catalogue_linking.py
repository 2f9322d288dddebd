import pytest

from dialoom.core.errors import InputError
from kg.iri import DBR
from kg.linking.overrides import load_overrides
from kg.linking.settings import LinkSettings
from tests.kg.film_world import film, make_linker, messages_table, page


def link(folder, facts, *items, **options):
    """Status and page of each item. One more item, always found, keeps the catalogue from having no link."""
    linker = make_linker(folder, [*facts, *film("Anchor (film)")], [*items, ("Anchor", None)], **options)
    return [(row["status"], page(row["iri"])) for row in linker.lexicon.tables["item_links"].to_pylist()[:-1]]


NAMESAKES = [
    ("Jaws (novel)", "dbo:author", "Peter Benchley"),
    ("Jaws (soundtrack)", "dbo:producer", "John Williams"),
    ("Jaws (video game)", "dbo:director", "A Designer"),
    ("Jaws (pinball)", "dbo:musicComposer", "John Williams"),
    ("Jaws (franchise)", "dbo:director", "Steven Spielberg"),
    ("Jaws", "dbo:author", "Someone Else"),
]


def test_a_film_never_goes_to_another_kind_of_work(tmp_path):
    assert link(tmp_path, NAMESAKES + film("Jaws (film)"), ("Jaws", 1975)) == [("linked", "Jaws (film)")]
    assert link(tmp_path, NAMESAKES, ("Jaws", 1975)) == [("absent", None)]
    assert link(tmp_path, NAMESAKES, ("Jaws", None)) == [("linked", "Jaws (franchise)")]


def test_types_outrank_predicates(tmp_path):
    facts = [
        *film("Doom"),
        ("Doom", "rdf:type", "dbo:VideoGame"),
        *film("Big"),
        ("Big", "rdf:type", "owl:Thing"),
    ]
    assert link(tmp_path, facts, ("Doom", 2005), ("Big", 1988)) == [("absent", None), ("linked", "Big")]


def test_years_come_from_qualifiers_dates_and_categories(tmp_path):
    facts = [
        *film("Dune (1984 film)"),
        *film("Dune (film)"),
        ("Dune (film)", "dbo:releaseDate", ("2021-09-03", None)),
        *film("Dune"),
        ("Dune", "dct:subject", "Category:2000 films"),
        ("Dune", "dct:subject", "Category:1960s American novels"),
    ]
    found = link(tmp_path, facts, *(("Dune", year) for year in (1984, 1985, 2021, 2000, 1960)))
    assert [name for _, name in found] == [
        "Dune (1984 film)",
        "Dune (1984 film)",
        "Dune (film)",
        "Dune",
        None,
    ]


@pytest.mark.parametrize(
    "date",
    [
        "{}-03-01T00:00:00Z",
        "+{}-03-01T10:30:00+01:00",
        "{}",
        "{}+02:00",
        "{}0301",
        "1/3/{}",
        "March 1, {}",
        "{}年3月",
    ],
)
def test_a_date_in_any_notation_tells_a_remake_from_its_original(tmp_path, date):
    facts = []
    for node, year in (("Q1", 2019), ("Q2", 1961)):
        facts += [*film(node), (node, "rdfs:label", ("Tide", "en"))]
        facts += [(node, "dbo:releaseDate", (date.format(year), None))]
    assert link(tmp_path, facts, ("Tide", 1961), ("Tide", 2019)) == [("linked", "Q2"), ("linked", "Q1")]


def test_an_undated_node_goes_to_the_version_of_its_casts_time(tmp_path):
    cast = ("Ann One", "Bob Two", "Cy Three")
    facts = film("Sabrina", *cast) + film("Other (1955 film)", *cast)
    found = link(tmp_path, facts, ("Sabrina", 1975), ("Sabrina", 1954), ("Other", 1955))
    assert found[:2] == [("absent", None), ("linked", "Sabrina")]


def test_labels_redirects_and_spellings(tmp_path):
    facts = [
        *film("Q42"),
        ("Q42", "rdfs:label", ("Spirited Away", "en")),
        ("Q42", "rdfs:label", ("Chihiro", "de")),
        *film("Seven (1995 film)"),
        ("Se7en", "dbo:wikiPageRedirects", "Seven (1995 film)"),
        *(
            fact
            for name in ("Amélie", "Face/Off", "Who? Me", "The Matrix", "Fast & Furious", "A (film)")
            for fact in film(name)
        ),
    ]
    titles = [
        "Spirited Away",
        "Chihiro",
        "Se7en",
        "AMELIE",
        "Face Off",
        "Who? Me",
        "Matrix, The",
        "Fast and Furious",
        "A",
    ]
    assert [name for _, name in link(tmp_path, facts, *((title, None) for title in titles))] == [
        *(
            "Q42",
            None,
            "Seven (1995 film)",
            "Amélie",
            "Face/Off",
            "Who%3F Me",
            "The Matrix",
            "Fast & Furious",
            "A (film)",
        )
    ]


def test_a_title_without_a_year_is_ambiguous_and_goes_to_the_most_marked(tmp_path):
    facts = film("Solaris (1972 film)", "A B", "C D") + film("Solaris (2002 film)")
    items = [("Solaris", None), ("Solaris", 1972), ("Solaris", 2002)]
    linker = make_linker(tmp_path, facts, items, messages_table([["I liked @3"]]))
    assert linker.lexicon.tables["item_links"].to_pylist()[0] == {
        "item_id": "1",
        "iri": DBR + "Solaris_(2002_film)",
        "status": "ambiguous",
        "score": 1.0,
        "runners_up": [DBR + "Solaris_(1972_film)"],
        "runner_up_scores": [1.0],
        "overridden": False,
        "year": 2002,
    }


def test_overrides_win_and_bring_their_people(tmp_path):
    (tmp_path / "o.csv").write_text(
        "Item ID;IRI\r\n1;https://dbpedia.org/page/Heat_%28novel%29\r\n\r\n@2;\r\n", "utf-16"
    )
    overrides = load_overrides(tmp_path / "o.csv", {"1", "2"})
    facts = [*film("Heat (film)"), *film("Up (film)"), ("Heat (novel)", "dbo:author", "William Goldman")]
    linker = make_linker(tmp_path, facts, [("Heat", 1995), ("Up", 2009)], overrides=overrides)
    assert [page(m.iri) for m in linker.link("@1 @2 william goldman")] == [
        "Heat (novel)",
        None,
        "William Goldman",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item_id,iri\n9,dbr:Heat\n", "line 2: the catalogue has no item '9'"),
        ("item_id,iri\n1,Heat\n", "line 2: 'Heat' is no IRI"),
        ("item_id,iri\n1,dbr:Heat\n1,\n", "line 3: item 1 has another IRI"),
        ("1,dbr:Heat\n", "no header row"),
    ],
)
def test_a_bad_overrides_file_is_named(tmp_path, content, message):
    (tmp_path / "o.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        load_overrides(tmp_path / "o.csv", {"1"})


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (film("Up (film)"), "The graph's names are such as 'Up .film.'"),
        (film("Heat (1972 film)"), "'Heat' is of 1995 in the catalogue and 1972 in the graph"),
        ([("Heat (novel)", "dbo:author", "A B")], "such as dbr:Heat_.novel., but not as the kind"),
        ([("Q1", "rdfs:label", ("Heat", "de"))], "under rdfs:label.*`language: de`"),
        (film("Heat - remastered"), "spells them otherwise: 'Heat - remastered' for 'Heat'"),
    ],
)
def test_few_links_stop_the_run_with_examples_and_the_cause(tmp_path, facts, cause):
    with pytest.raises(InputError, match=f"Only 0 of the catalogue's 1 items.*Not linked: 'Heat'.*{cause}"):
        make_linker(tmp_path, facts, [("Heat", 1995)])


def test_the_share_that_must_link_is_a_setting(tmp_path):
    items = [("Heat", None), *((f"Absent {number}", None) for number in range(9))]
    with pytest.raises(InputError, match=r"Only 1 of the catalogue's 10 items.*link_entities.min_linked"):
        make_linker(tmp_path, film("Heat"), items)
    assert make_linker(tmp_path, film("Heat"), items, settings=LinkSettings(min_linked=0.1)).link("@1")


def test_few_links_are_enough_only_if_the_dialogs_are_about_those_items(tmp_path):
    items = [("Heat", None), *((f"Absent {number}", None) for number in range(9))]
    assert make_linker(tmp_path, film("Heat"), items, messages_table([["I loved @1"]])).link("@1")
    with pytest.raises(InputError, match="too few to train on"):
        make_linker(tmp_path, film("Heat"), items, messages_table([["I loved @1", "Try @2"]]))
