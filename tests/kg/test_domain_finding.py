"""One made-up world of books, films and albums, in the shapes that people's graphs have."""

import pyarrow as pa
import pytest

from dialoom.core.errors import InputError
from kg.iri import WD, WDT, expand_iri, iri_label, name_iri, relation_iri
from kg.linking.build import build_links
from kg.linking.domain import Domain, read_domain
from kg.sources.store import FACTS, TripleStore, triples_table, write_triples
from tests.kg.film_world import messages_table

# Title, kind, year, maker, genre.
WORKS = [
    ("Salt Harbour", "book", 1961, "Imre Valdane", "Mystery"),
    ("Salt Harbour", "film", 1988, "Odile Ferrant", "Mystery"),
    ("Salt Harbour", "album", 2003, "Jorun Pell", "Folk"),
    ("The Ninth Lantern", "book", 1975, "Imre Valdane", "Science fiction"),
    ("The Ninth Lantern", "album", 1999, "Jorun Pell", "Folk"),
    ("Winter Ledger", "book", 1994, "Tamsin Okoro", "Solarpunk"),
    ("Copper Vows", "book", 2008, "Tamsin Okoro", "Mystery"),
    ("Marrow Lane", "film", 2011, "Odile Ferrant", "Science fiction"),
    ("Quiet Engines", "film", 2016, "Bastian Quill", "Solarpunk"),
    ("Tin Cathedral", "album", 1984, "Jorun Pell", "Folk"),
]
# The works that the catalogue lists, and a book whose only namesake in the graph is an album.
LISTED = [0, 1, 3, 5, 6, 7, 8]
CATALOGUE = [(WORKS[at][0], WORKS[at][2]) for at in LISTED] + [("Tin Cathedral", 1932)]
MAKER = {"book": "author", "film": "director", "album": "artist"}


def edge(subject, predicate, value):
    return subject, predicate, value, False, None


def text(subject, predicate, value, language=None):
    return subject, predicate, str(value), True, language


def page_name(title, kind):
    return name_iri(f"{title} ({kind})" if sum(work[0] == title for work in WORKS) > 1 else title)


def plain_names(at, title, kind, year, maker, genre):
    node = page_name(title, kind)
    yield edge(node, relation_iri(MAKER[kind]), name_iri(maker))
    yield edge(node, relation_iri("has_genre"), name_iri(genre))
    yield text(node, relation_iri("first seen"), year)


def items_as_tails(at, title, kind, year, maker, genre):
    node = page_name(title, kind)
    yield edge(
        name_iri(maker), relation_iri({"book": "wrote", "film": "directed", "album": "cut"}[kind]), node
    )
    yield edge(name_iri(genre), relation_iri("genre of"), node)
    yield text(node, relation_iri("year"), year)


def codes_with_titles(at, title, kind, year, maker, genre):
    node = name_iri(f"w{at}")
    yield edge(node, relation_iri("title"), name_iri(title))
    yield edge(node, relation_iri("type"), name_iri(kind))
    yield edge(node, relation_iri("by"), name_iri(maker))
    yield edge(node, relation_iri("genre"), name_iri(genre))
    yield text(node, relation_iri("released"), f"{year}-05-01")


def catalogue_ids(at, title, kind, year, maker, genre):
    node = name_iri(str(LISTED.index(at) + 1 if at in LISTED else 100 + at))
    yield edge(node, relation_iri("createdBy"), name_iri(maker))
    yield edge(node, relation_iri("genre"), name_iri(genre))


def own_vocabulary(at, title, kind, year, maker, genre):
    ex = "http://example.org/"
    node, person, style = (
        f"{ex}w{at}",
        f"{ex}p{len(maker)}{ord(maker[0])}",
        f"{ex}g{ord(genre[1])}{len(genre)}",
    )
    yield text(node, ex + "calledAs", title)
    yield from (edge(node, expand_iri("rdf:type"), ex + name) for name in (kind.title(), "Thing"))
    yield text(node, ex + "issued", year)
    yield from (edge(node, ex + MAKER[kind], person), text(person, expand_iri("foaf:name"), maker))
    yield from (edge(node, ex + "genre", style), text(style, expand_iri("rdfs:label"), genre, "en"))


def wikidata(at, title, kind, year, maker, genre):
    label = expand_iri("rdfs:label")
    node, person, style = (
        f"{WD}Q{at}",
        f"{WD}Q7{len(maker)}{ord(maker[0])}",
        f"{WD}Q8{ord(genre[1])}{len(genre)}",
    )
    yield from (text(node, label, title, "mul" if at % 2 else "en"), text(node, label, f"Titel {at}", "de"))
    yield edge(node, WDT + "P31", WD + {"book": "Q571", "film": "Q11424", "album": "Q482994"}[kind])
    yield text(node, WDT + "P577", f"{year}-01-01T00:00:00Z")
    yield edge(node, WDT + {"book": "P50", "film": "P57", "album": "P175"}[kind], person)
    yield from (text(person, label, maker, "mul"), edge(node, WDT + "P136", style))
    yield text(style, label, f"{genre.lower()} {'film' if genre == 'Mystery' else ''}".strip(), "en")


def build(folder, triples, items, dialogs=(["hello"],), domain=None, facts=()):
    write_triples(triples_table(triples), folder / "triples" / "0.parquet")
    store = TripleStore(folder)
    store.facts = pa.Table.from_pylist(
        [dict(zip(FACTS.names, (*fact, False), strict=True)) for fact in facts], FACTS
    )
    rows = [{"item_id": str(n), "title": title, "year": year} for n, (title, year) in enumerate(items, 1)]
    return build_links(pa.Table.from_pylist(rows), messages_table(dialogs), store, domain)


def world(shape, works=WORKS):
    return [triple for at, work in enumerate(works) for triple in shape(at, *work)]


def node_of(shape, at):
    subject, _, value, *_ = next(shape(at, *WORKS[at]))
    return value if shape is items_as_tails else subject


def kinds(links, message):
    return {message[m.start : m.end]: m.kind for m in links.linker.link(message)}


@pytest.mark.parametrize(
    "shape", [plain_names, items_as_tails, codes_with_titles, catalogue_ids, own_vocabulary, wikidata]
)
def test_a_mixed_catalogue_needs_no_domain_file(tmp_path, shape):
    links = build(tmp_path, world(shape), CATALOGUE)
    assert list(links.linker.lexicon.item_iris.values()) == [*(node_of(shape, at) for at in LISTED), None]
    assert kinds(
        links, "any sci-fi, mysteries or solarpunk by tamsin okoro, like Winter Ledger? A book, please"
    ) == {
        **dict.fromkeys(("sci-fi", "mysteries", "solarpunk"), "genre"),
        "tamsin okoro": "person",
        "Winter Ledger": "item",
    }

    (tmp_path / "found.yaml").write_text(links.domain.as_yaml())
    again = build(tmp_path, world(shape), CATALOGUE, domain=read_domain(tmp_path / "found.yaml"))
    assert again.linker.lexicon.tables == links.linker.lexicon.tables


@pytest.mark.parametrize("shape", [plain_names, items_as_tails, codes_with_titles, own_vocabulary, wikidata])
def test_without_years_a_title_goes_to_the_kind_that_the_catalogue_is_of(tmp_path, shape):
    books = [at for at, work in enumerate(WORKS) if work[1] == "book"]
    links = build(tmp_path, world(shape), [(WORKS[at][0], None) for at in books])
    rows = links.linker.lexicon.tables["item_links"].to_pylist()
    assert [(row["iri"], row["status"]) for row in rows] == [(node_of(shape, at), "linked") for at in books]
    assert [row["year"] for row in rows] == [
        WORKS[at][2] if shape is not plain_names else None for at in books
    ]


@pytest.mark.parametrize(("talk", "at"), [("I want a book", 0), ("Any good films?", 1)])
def test_where_the_graph_cannot_tell_the_dialogs_do(tmp_path, talk, at):
    links = build(tmp_path, world(own_vocabulary, WORKS[:2]), [("Salt Harbour", None)], [[talk]])
    assert links.linker.lexicon.item_iris == {"1": node_of(own_vocabulary, at)}


def test_an_items_own_facts_tell_namesakes_apart(tmp_path):
    items = [(title, None) for title, _ in CATALOGUE[:-1]]
    links = build(
        tmp_path, world(plain_names), items, facts=[("1", "kind", "Book"), ("2", "by", "Odile Ferrant")]
    )
    assert [iri_label(links.linker.lexicon.item_iris[n]) for n in "12"] == [
        "Salt Harbour (book)",
        "Salt Harbour (film)",
    ]


def test_a_domain_file_corrects_one_key_and_the_rest_is_found(tmp_path):
    domain = Domain(items={"types": ["http://example.org/Album"]})
    links = build(
        tmp_path, world(own_vocabulary), [("Salt Harbour", None), ("Tin Cathedral", None)], domain=domain
    )
    assert list(links.linker.lexicon.item_iris.values()) == [node_of(own_vocabulary, at) for at in (2, 9)]
    assert kinds(links, "folk by Jorun Pell") == {"folk": "genre", "Jorun Pell": "person"}


def test_recipes_are_typed_in_lower_case_and_need_only_facts(tmp_path):
    dishes = {
        "Mushroom Risotto": "Arborio Rice",
        "Lentil Dhal": "Tomato",
        "Shakshuka": "Tomato",
        "Fish Pie": "Fish",
    }
    facts = [(str(n), "ingredients", value) for n, value in enumerate(dishes.values(), 1)]
    dialogs = [[f"Hi Sam, try the {dish.lower()} for {n} people"] for dish in dishes for n in range(10, 40)]
    links = build(tmp_path, [], [(dish, None) for dish in dishes], dialogs, facts=facts)
    assert kinds(
        links, "no tomatoes, so mushroom risotto, shakshuka or something with fish. I fish a lot"
    ) == {
        "tomatoes": "ingredients",
        "mushroom risotto": "item",
        "shakshuka": "item",
        "fish": "ingredients",
    }


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    films = {
        "长河落日": "林远舟",
        "后来": "安娜·玛丽·科瓦奇",
        "山人": "林远舟",
        "夜航船2：归途": "苏青禾",
        "家": "苏青禾",
    }
    triples = [edge(name_iri(title), relation_iri("导演"), name_iri(who)) for title, who in films.items()]
    triples += [edge(name_iri(title), relation_iri("类型"), name_iri("喜剧")) for title in films]
    triples += [
        edge(name_iri(who), relation_iri("职业"), name_iri("导演")) for who in ("林远舟", "苏青禾", "何映川")
    ]
    return build(
        tmp_path_factory.mktemp("zh"), triples, [(title, None) for title in films], [["你好", "看过@1吗"]]
    )


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("我觉得长河落日不错，是林远舟拍的喜剧", {"长河落日": "item", "林远舟": "person", "喜剧": "genre"}),
        ("長河落日和@3都好", {"長河落日": "item", "@3": "item"}),
        ("后来我回家了，高山人很多", {}),
        ("你看过后来吗？还有《家》", {"后来": "item", "家": "item"}),
        ("《后来的事》呢", {}),
        ("夜航船2和夜航船二", {"夜航船2": "item", "夜航船二": "item"}),
        ("安娜科瓦奇，还是何映川？", {"安娜科瓦奇": "person", "何映川": "person"}),
    ],
)
def test_chinese_is_found_from_the_dialogs_and_linked(chinese, message, expected):
    assert kinds(chinese, message) == expected


def test_a_language_can_be_declared_and_gives_tokens(tmp_path):
    links = build(tmp_path, world(plain_names), CATALOGUE, domain=Domain(language="zh"))
    assert links.linker.language.tokenize("我喜欢@3这部电影，OK？") == ["我", "喜欢", "这部", "电影", "OK"]
    assert kinds(links, "我喜欢Winter Ledger这本书") == {"Winter Ledger": "item"}


def test_a_row_that_may_be_the_book_or_the_film_is_the_one_that_no_other_row_is(tmp_path):
    for undated, at in ((0, 1), (1, 0)):
        items = [(title, None if n == undated else year) for n, (title, year) in enumerate(CATALOGUE)]
        iris = build(tmp_path, world(items_as_tails), items).linker.lexicon.item_iris
        assert iris[str(undated + 1)] == node_of(items_as_tails, undated) != iris[str(at + 1)]


def test_a_column_in_the_shops_own_words_tells_a_book_from_its_film(tmp_path):
    works = [
        (f"Vessel {kind}{n}", kind, 1990, "Jorun Pell", "Mystery")
        for kind in ("book", "film")
        for n in range(6)
    ]
    for at, sold_as in enumerate(("paperback", "DVD")):
        items = [(title, None) for title, *_ in (*works, WORKS[0])]
        facts = [(str(n), "format", "paperback" if n <= 6 else "DVD") for n in range(1, 13)]
        links = build(
            tmp_path, world(wikidata, [*WORKS[:2], *works]), items, facts=[*facts, ("13", "format", sold_as)]
        )
        assert links.linker.lexicon.item_iris["13"] == node_of(wikidata, at)


def test_people_that_a_graph_gives_as_text_are_entities(tmp_path):
    def schema_org(at, title, kind, year, maker, genre):
        yield text(f"http://example.org/w{at}", expand_iri("schema:name"), title)
        yield text(f"http://example.org/w{at}", expand_iri("schema:author"), maker)

    links = build(tmp_path, world(schema_org, WORKS[5:7]), [("Winter Ledger", None), ("Copper Vows", None)])
    (mention,) = links.linker.link("anything by tamsin okoro?")
    assert (mention.kind, mention.iri) == ("person", name_iri("Tamsin Okoro"))
    assert links.facts["object"].to_pylist() == [mention.iri] * 2


def test_a_tables_other_works_are_linked_and_hide_the_titles_inside_them(tmp_path):
    works = [*WORKS, ("Beyond Marrow Lane", "film", 2015, "Odile Ferrant", "Mystery")]
    links = build(tmp_path, world(plain_names, works), CATALOGUE)
    assert kinds(links, "I saw Beyond Marrow Lane") == {"Beyond Marrow Lane": "entity"}


@pytest.mark.parametrize(
    ("relation", "names", "kind"),
    [
        ("supplier", ["Nakamura Farms", "Hamburg Traders", "Okafor Estates"], "supplier"),
        ("roasted by", ["Nakamura Farms", "Brandt GmbH", "Okafor Ltd."], "roasted by"),
        ("roasted by", ["Aiko Nakamura", "Ida Brandt", "Chidi Okafor"], "person"),
    ],
)
def test_companies_are_not_taken_for_people(tmp_path, relation, names, kind):
    items = [(f"Blend {letter}", None) for letter in "ABCDEF"]
    facts = [(str(number + 1), relation, names[number % 3]) for number in range(len(items))]
    assert [group.kind for group in build(tmp_path, [], items, facts=facts).domain.groups] == [kind]


def test_an_empty_catalogue_is_refused(tmp_path):
    with pytest.raises(InputError, match="catalogue has no items"):
        build(tmp_path, [], [])
