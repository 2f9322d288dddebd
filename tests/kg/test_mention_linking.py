import random
import sys

import numpy as np
import pyarrow as pa
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span

from dialoom.core.errors import InputError
from kg.iri import DBR
from kg.languages.chinese import CHINESE
from kg.languages.english import ENGLISH
from kg.languages.language import key_of
from kg.linking import corpus
from kg.linking.additions import add_names
from kg.linking.index import NameIndex
from kg.linking.linker import Linker
from kg.linking.marks import MarkFinder
from kg.linking.mentions import count_unknown_marks
from kg.linking.settings import LinkSettings
from kg.linking.usage import Usage
from tests.conftest import run
from tests.kg.film_world import film, make_linker, mentions_in, messages_table, page

FACTS = [
    *film("Up (2009 film)", "Ed Asner"),
    *film("Get Out", "Daniel Kaluuya"),
    *film("True Grit (1969 film)", "John Wayne"),
    *film("True Grit (2010 film)", "Matt Damon", "Hailee Steinfeld"),
    *film("Spider-Man (2002 film)", "Willem Dafoe"),
    *film("Rocky II", "Carl Weathers"),
    *film("Mad Max: Fury Road", "Charlize Theron", "Zoë Kravitz"),
    *film("Pan's Labyrinth", "Doug Jones"),
    *film("Jackie Brown", "Samuel L. Jackson", "Robert De Niro"),
    *film("King Kong (2005 film)", "Jack Black", "Naomi Watts"),
    *film("Lock, Stock & Barrel", "Vinnie Jones"),
    ("King Kong (2005 film)", "dbo:director", "Peter Jackson"),
    ("Get Out", "dbo:productionCompany", "Blumhouse Productions"),
    ("Get Out", "dbo:genre", "Horror fiction"),
    ("Charlize Theron", "rdfs:label", ("Charlize Theron", "en")),
    ("Edward Asner", "dbo:wikiPageRedirects", "Ed Asner"),
]
ITEMS = [
    *(("Up", 2009), ("Get Out", 2017), ("True Grit", 1969), ("True Grit", 2010), ("Spider-Man", 2002)),
    *(("Rocky II", 1979), ("Mad Max: Fury Road", 2015), ("Pan's Labyrinth", 2006), ("Jackie Brown", 1997)),
    *(("King Kong", 2005), ("Lock, Stock & Barrel", 1998), ("Unlisted Gem", 2020), ("Popcorn", 1991)),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    make_linker(folder, FACTS, ITEMS).lexicon.save(folder)
    return folder


@pytest.fixture(scope="module")
def linker(folder):
    return Linker.load(folder)


def found(linker, *dialog):
    """The last message's mentions, as what was typed and the page."""
    return {dialog[-1][m.start : m.end]: page(m.iri) for m in linker.link_dialog(dialog)[-1]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "anything with naomi watts or JACK BLACK?",
            {"naomi watts": "Naomi Watts", "JACK BLACK": "Jack Black"},
        ),
        ("zoe kravitz and robert deniro", {"zoe kravitz": "Zoë Kravitz", "robert deniro": "Robert De Niro"}),
        ("Samuel Jackson's best", {"Samuel Jackson": "Samuel L. Jackson"}),
        ("I like Edward Asner", {"Edward Asner": "Ed Asner"}),
        (
            "Charlise Theron, daniel kaluya",
            {"Charlise Theron": "Charlize Theron", "daniel kaluya": "Daniel Kaluuya"},
        ),
        ("that was Steinfeld again", {"Steinfeld": "Hailee Steinfeld"}),
        ("my friend Dave Steinfeld", {}),
        ("a rom-com or sci fi", {"rom-com": "Romantic comedy", "sci fi": "Science fiction film"}),
        ("a good comdey", {"comdey": "Comedy film"}),
        ("scary movies", {"scary": "Horror fiction"}),
        ("the war was scary, and I was thrilled", {}),
        ("all by Blumhouse or pixar", {"Blumhouse": "Blumhouse Productions", "pixar": "Pixar"}),
        ("I loved Up", {"Up": "Up (2009 film)"}),
        ("Up next: I pick it up and get out. I SAW IT UP THERE", {}),
        ("up (2009) is sweet", {"up": "Up (2009 film)"}),
        ('is "get out" any good', {"get out": "Get Out"}),
        ("seen spiderman or rocky 2?", {"spiderman": "Spider-Man (2002 film)", "rocky 2": "Rocky II"}),
        ("Mad Max, I mean fury road", {"Mad Max": "Mad Max: Fury Road", "fury road": "Mad Max: Fury Road"}),
        ("pans labrinth", {"pans labrinth": "Pan's Labyrinth"}),
        ("😀 Lock, Stock &amp; Barrel!", {"Lock, Stock &amp; Barrel": "Lock, Stock & Barrel"}),
        ("that is true. grit matters", {}),
        ("King Kong 7", {}),
        ("I saw Jakie Brown", {"Jakie Brown": "Jackie Brown"}),
        ("Rocky two was fine", {"Rocky two": "Rocky II"}),
        ("at @1pm, or write to bob@12.com or bob@12x.org", {}),
        ("@1is good, @12 too, @99 is not", {"@1": "Up (2009 film)", "@12": None}),
    ],
)
def test_mentions(linker, text, expected):
    assert found(linker, text) == expected


def test_a_typed_title_resolves_to_its_item_even_if_the_graph_lacks_it(linker):
    assert [mention[:6] for mention in linker.link("try unlisted gem")] == [
        (4, 16, None, "12", "item", False)
    ]


@pytest.mark.parametrize(
    ("typed", "item_id"),
    [
        ("The Keeper of the Salt Marsh", "1"),
        ("Keeper of Salt Marsh", "1"),
        ("Le Gardien des salines", "1"),
        ("Tom Quill and the Amber Key", "2"),
        ("Tom Quill Amber Key", "2"),
        ("Night Ferry 1", "3"),
        ("Night Ferry 2", "4"),
        ("Paper Moons 3", "5"),
        ("Paper Moons Chapter Three", "5"),
        ("Ash v Cedar", "6"),
    ],
)
def test_titles_as_catalogues_and_speakers_write_them(written_titles, typed, item_id):
    assert [(m.start, m.end, m.item_id) for m in written_titles.link(f"I saw {typed}")] == [
        (6, 6 + len(typed), item_id)
    ]


@pytest.fixture(scope="module")
def written_titles(tmp_path_factory):
    items = [
        ("Keeper of the Salt Marsh, The (Gardien des salines, Le)", 1990),
        ("Tom Quill and the Secret Amber Key", 2001),
        *(("Night Ferry", 2004), ("Night Ferry: Last Crossing", 2008)),
        *(("Paper Moons: Chapter 3 - Eclipse", 2019), ("Ash vs. Cedar", 2016)),
    ]
    facts = film("Le Gardien des salines") + film("Night Ferry")
    linker = make_linker(tmp_path_factory.mktemp("titles"), facts, items)
    assert page(linker.lexicon.item_iris["1"]) == "Le Gardien des salines"
    return linker


def test_a_guess_has_its_confidence_and_the_other_items_of_its_title(linker):
    mark, title, doubtful = linker.link("@1, True Grit, or I loved Up")
    assert (mark.source, mark.confidence, title.source) == ("mark", 1, "linker")
    assert (title.item_id, title.alternatives) == ("4", ("3",))
    assert 0.5 < doubtful.confidence < title.confidence


def test_added_names_are_found_at_once(tmp_path, linker):
    linker.lexicon.save(tmp_path)
    entities = [("urn:x:ida", "Ida Thorsen", DBR + "Matt_Damon"), ("urn:x:no", "Nobody Known", None)]
    add_names(tmp_path, [("N-1", "The Glass Orchard", 2026, None), ("N-2", "Home", 2026, None)], entities)
    mentions = Linker.load(tmp_path).link(
        "at home: @N-2, glass orchard, ida thorsen, Nobody Known, King Kong"
    )
    assert [m.item_id or m.iri for m in mentions] == ["N-2", "N-1", "urn:x:ida", "10"]


def test_the_tail_of_a_mark_is_no_title(tmp_path):
    linker = make_linker(tmp_path, FACTS, ITEMS)
    linker.lexicon.save(tmp_path)
    add_names(tmp_path, [("a-king-kong", "Another", None, None)])
    assert [m.item_id for m in Linker.load(tmp_path).link("see @a-king-kong")] == ["a-king-kong"]


def test_a_title_before_its_year_wins_over_any_other_meaning(tmp_path):
    items = [
        ("M", 1931),
        ("Western", 2017),
        ("Matt Damon", 2020),
        ("Startup.com", 2001),
        ("Us", 2019),
        *ITEMS,
    ]
    linker = make_linker(tmp_path, FACTS, items)
    for number, (title, year) in enumerate(items, 1):
        assert [m.item_id for m in linker.link(f"tell us about {title} ({year})?")] == [str(number)]
    assert [m.kind for m in linker.link("I'm after a western (1960) for us (2 people)")] == ["genre"]


def test_a_surname_is_the_person_whom_the_dialog_named_last(linker):
    assert found(linker, "was jackson good?") == {}
    assert found(linker, "Peter Jackson made it", "was jackson good?") == {"jackson": "Peter Jackson"}
    assert found(linker, "Peter Jackson", "samuel l jackson", "Jackson!") == {"Jackson": "Samuel L. Jackson"}
    assert found(linker, "Peter Jackson", "not Janet Jackson") == {}
    assert found(linker, "Jack Black", "I wear black") == {}


def test_namesakes_follow_the_year_then_the_dialog(linker):
    assert found(linker, "True Grit") == {"True Grit": "True Grit (2010 film)"}
    assert found(linker, "@3", "True Grit") == {"True Grit": "True Grit (1969 film)"}
    assert found(linker, "@3", "True Grit (2010)") == {"True Grit": "True Grit (2010 film)"}


def test_everyday_words_are_learnt_from_the_training_split_only(tmp_path):
    snacks = [[f"I like popcorn with {n} friends", f"Ask Bob for popcorn {n}"] for n in range(60)]
    for split, expected in (("test", {"popcorn": None}), ("train", {})):
        messages = pa.concat_tables([messages_table([["Hi Bob"]]), messages_table(snacks, split)])
        assert found(make_linker(tmp_path, FACTS, ITEMS, messages), "I watched popcorn") == expected


def test_dialogs_all_in_lower_case_do_not_turn_names_into_everyday_words(tmp_path):
    messages = messages_table([[f"naomi watts was in king kong {n} times"] for n in range(10, 60)])
    linker = make_linker(tmp_path, FACTS, ITEMS, messages)
    assert list(found(linker, "naomi watts in king kong")) == ["naomi watts", "king kong"]


def test_settings_make_the_linker_stricter(tmp_path):
    linker = make_linker(
        tmp_path, FACTS, ITEMS, settings=LinkSettings(misspellings=False, min_confidence=0.99)
    )
    assert found(linker, "I loved Up, daniel kaluya and Matt Damon") == {"Matt Damon": "Matt Damon"}


NOISE = st.text(
    st.sampled_from("😀İßﬁ\u0301\u037a你 \n'’\"&;#@(x1") | st.characters(exclude_categories=["Cs"]),
    max_size=12,
)


@given(
    NOISE | st.sampled_from(["&amp;", "&quot;&#39;"]), NOISE, st.sampled_from(["naomi watts", "@7", "sci-fi"])
)
def test_offsets_index_the_text_as_given(linker, before, after, name):
    text = f"{before} . {name} . {after}"
    spans = [(mention.start, mention.end) for mention in linker.link(text)]
    assert (len(before) + 3, len(before) + 3 + len(name)) in spans
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)


def test_partitions_keep_dialogs_whole(linker, monkeypatch):
    messages = messages_table([["Peter Jackson", "hm", "jackson and @2"], ["jackson"], ["no", "horror"]])
    whole = mentions_in(linker, messages)
    monkeypatch.setattr(corpus, "PART_BYTES", 1)
    assert mentions_in(linker, messages) == whole
    assert [(row["dialog_id"], row["position"], row["start"], row["kind"]) for row in whole.to_pylist()] == [
        ("train0", 0, 0, "person"),
        ("train0", 2, 0, "person"),
        ("train0", 2, 12, "item"),
        ("train2", 1, 0, "genre"),
    ]


def test_partitions_do_not_change_what_is_learnt(monkeypatch):
    messages = messages_table([["I like @1 and Heat", "see @1"], ["see @1"], ["the heat", "In Heat, see @2"]])
    for size in (1, 100):
        monkeypatch.setattr(corpus, "PART_BYTES", size)
        learnt = Usage(corpus.read_corpus(messages, ENGLISH, MarkFinder({"1"})), ENGLISH)
        assert (learnt.marks, learnt.before_mark) == ({"1": 2}, {"like": 1, "see": 1})
        assert (learnt.counts["heat"], learnt.shapes(["heat"])) == (3, {"heat": [1, 0, 2]})


def test_marks_outside_the_catalogue_are_counted(linker):
    messages = messages_table([["@1 and @77", "@bob, @88 or horror @77.50"], ["@1 and @77"]])
    assert count_unknown_marks(linker, corpus.read_corpus(messages, ENGLISH, linker.marks)) == 3


def test_the_order_of_the_triples_does_not_reach_the_files(tmp_path, folder):
    make_linker(tmp_path, FACTS[::-1] + FACTS[:5], ITEMS).lexicon.save(tmp_path)
    for name in Linker.FILES:
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


def test_annotate_answers_each_line_and_stays_light(folder):
    script = (
        "import sys; from pathlib import Path; from pipeline.commands.annotate_entities import run;"
        "run(links=Path(sys.argv[1]), jsonl=True);"
        "print({'spacy', 'dask', 'rdflib', 'pandas', 'polars'} & set(sys.modules))"
    )
    lines = '{"text": "@12"}\n{}\n{"text": "Jackson", "context": ["Peter Jackson"]}\n'
    first, bad, last, heavy = run(sys.executable, "-c", script, folder, stdin=lines).stdout.splitlines()
    assert '"start": 0, "end": 3, "iri": null' in first
    assert '"error"' in bad
    assert "Peter_Jackson" in last
    assert heavy == "set()"


def test_a_folder_without_a_linker_is_named(tmp_path):
    with pytest.raises(InputError, match=r"linker\.json: no such file"):
        Linker.load(tmp_path)


def test_the_spacy_component_keeps_other_entities_and_travels_with_its_pipeline(tmp_path, linker):
    (tmp_path / "links").mkdir()
    linker.lexicon.save(tmp_path / "links")
    nlp = spacy.blank("en")
    nlp.add_pipe("dialoom_linker", config={"folder": str(tmp_path / "links")})
    nlp.to_disk(tmp_path / "model")
    (tmp_path / "links").rename(tmp_path / "gone")
    nlp = spacy.load(tmp_path / "model")
    doc = nlp.make_doc("In Oslo I saw @2 with Matt Damon")
    doc.ents = [Span(doc, 1, 2, "GPE"), Span(doc, 6, 7, "ORG")]
    assert [(ent.text, ent.label_, page(ent.kb_id_), ent.id_) for ent in nlp(doc).ents] == [
        ("Oslo", "GPE", "", ""),
        ("@2", "ITEM", "Get Out", "2"),
        ("Matt Damon", "PERSON", "Matt Damon", ""),
    ]


@pytest.mark.parametrize("language", [ENGLISH, CHINESE])
def test_messages_read_together_have_the_words_and_gaps_that_each_has_alone(language):
    rng = random.Random(0)
    messages = ["".join(rng.choices("aB7'@_  .-\"é你\n\0", k=rng.randrange(9))) for _ in range(1_000)]
    words = language.read_all(messages)
    at = words.ids.nonzero()[0]
    numbers, starts, ends = words.spans(at, at + 1)
    found = zip(numbers, starts, ends, words.joined(at, at + 1, ""), words.adjoins[at], strict=True)
    assert list(found) == [
        (number, *text.offsets()[2 * place : 2 * place + 2], word, text.adjoins(place))
        for number, text in enumerate(map(language.read, messages))
        for place, word in enumerate(text.words)
    ]
    texts = [(text, place) for text in map(language.read, messages) for place in range(len(text.words))]
    assert words.shapes(at, at + 1).tolist() == [text.shape(place, place + 1) for text, place in texts]
    assert words.are_quoted(at, at + 1).tolist() == [
        text.is_quoted(place, place + 1) for text, place in texts
    ]


def test_no_messages_and_empty_ones_have_no_mentions(linker):
    assert linker.link_dialogs([[], ["", " "]]) == [[], [[], []]]
    assert linker.spotter.read(ENGLISH.read_all([])) == ({}, {})
    assert [mention.start for mention in linker.link("\ud800 horror")] == [2]


def test_the_index_finds_what_trying_every_run_finds():
    rng = random.Random(0)
    vocabulary = ["a", "b", "ab", "ba", "你"]
    names = [" ".join(rng.choices(vocabulary, k=rng.randint(1, 4))) for _ in range(40)]
    messages = [rng.choices(vocabulary, k=rng.randrange(8)) for _ in range(200)]
    keys, words = list(map(key_of, names)), ENGLISH.read_all(list(map(" ".join, messages)))
    index = NameIndex(names, np.ones(len(names), bool))
    runs = index.runs(words)
    for key in {"".join(message[:3]) for message in messages if message}:
        assert index.rows_of(key) == [row for row, own in enumerate(keys) if own == key]
        assert index.begins_name(key) == any(own.startswith(key) for own in keys)
    flat = [word for message in messages for word in (*message, "|")]
    assert sorted(zip(*runs, strict=True)) == [
        (start, end, keys.index(key))
        for start in range(len(flat))
        for end in range(start + 1, min(start + 9, len(flat)))
        if (key := "".join(flat[start:end])) in keys
    ]


def test_a_dialog_has_the_same_mentions_among_others_as_alone(folder):
    rng = random.Random(0)
    phrases = [
        "Peter Jackson",
        "jackson",
        "Jack",
        "Black",
        "UP",
        "Up",
        "true",
        "Grit",
        "(1969)",
        "@3",
        ".",
        '"',
    ]
    phrases += ["scary", "movies", "Charlise Theron", "I", "saw", "Jakie Brown", "", "True Grit", "@7"]
    dialogs = [[" ".join(rng.choices(phrases, k=rng.randrange(5))) for _ in range(4)] for _ in range(150)]
    together = Linker.load(folder).link_dialogs(dialogs)
    assert together == list(map(Linker.load(folder).link_dialog, dialogs))
    assert sum(len(mentions) for dialog in together for mentions in dialog) > 200
    table = mentions_in(Linker.load(folder), messages_table(dialogs))
    assert [tuple(row.values())[:9] for row in table.to_pylist()] == [
        (f"train{number}", position, *mention[:7])
        for number, dialog in enumerate(together)
        for position, mentions in enumerate(dialog)
        for mention in mentions
    ]
