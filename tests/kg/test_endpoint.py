"""The sample's graph, with some awkward additions, read from a real Virtuoso and from a dump."""

import json
import shutil
from contextlib import chdir

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dialoom.core.errors import InputError
from kg.iri import DBO, DBR, RDF_TYPE, RDFS_LABEL
from kg.sources.client import Client, WholeAnswers
from kg.sources.facts import open_graph
from kg.sources.settings import GraphSettings
from kg.sources.store import TripleStore
from pipeline.execution.outputs import write_json
from pipeline.stages import build_adjacency, import_dialogs, import_graph, link_entities
from pipeline.workspace import layout
from tests.kg.virtuoso import needs_virtuoso, virtuoso
from tests.loopback import serving

pytestmark = needs_virtuoso

ROW_CAP = 100
QUERY_LIKE = 'Say "Hi" \\ } . ?s ?p ?o # > \\u0022'
ITEMS = {
    "crowd": ("Crowd Scene", DBR + "Crowd_Scene"),
    "query": (QUERY_LIKE, "http://example.org/opaque/1"),
    "folded": ("ete a zurich", DBR + "Été_à_Zürich_(Swiss_film)"),
    "renamed": ("Working Title", DBR + "Final_Cut%3F"),
}
ADDED = [
    *(f"<{DBR}Crowd_Scene> <{DBO}starring> <{DBR}Extra_Nº{n}>" for n in range(3 * ROW_CAP)),
    f'<{DBR}Extra_Nº1> <{RDFS_LABEL}> "路人甲"@zh',
    f"<{DBR}Extra_Nº1> <{DBO}birthPlace> <{DBR}Old_Name>",
    f"<{DBR}Old_Name> <{DBO}wikiPageRedirects> <{DBR}New_Name>",
    f'<{DBR}New_Name> <{RDFS_LABEL}> "Le Nouveau Nom é"@en',
    f"<{DBR}Crowd_Scene> <{DBO}wikiPageWikiLink> <{DBR}Unrelated>",
    f"<{DBR}Crowd_Scene> <{DBO}producer> _:someone",
    f"<{DBR}Unrelated> <{DBO}starring> <{DBR}Nobody>",
    f'<http://example.org/opaque/1> <{RDFS_LABEL}> "Say \\"Hi\\" \\\\ }} . ?s ?p ?o # > \\\\u0022"@en',
    f"<http://example.org/opaque/1> <{DBO}writer> <{DBR}Extra_Nº2>",
    f"<{DBR}%C3%89t%C3%A9_%C3%A0_Z%C3%BCrich_%28Swiss_film%29> <{DBO}director> <{DBR}Extra_Nº3>",
    f"<{DBR}WORKING_title> <{DBO}wikiPageRedirects> <{DBR}Final_Cut%3F>",
    f"<{DBR}Final_Cut%3F> <{RDF_TYPE}> <{DBO}Film>",
]
WAYS = {"every-name": 200_000, "works-and-guesses": 10}


def log_in(url, cache, user):
    """The number of rows that Virtuoso's protected endpoint gives this user, or its refusal."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIALOOM_ENDPOINT_USER", user)
        patch.setenv("DIALOOM_ENDPOINT_PASSWORD", "dba")
        try:
            return len(
                Client(f"{url}-auth", GraphSettings(), cache).ask("SELECT * { ?s ?p ?o } LIMIT 3").rows
            )
        except InputError as error:
            return str(error)


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    """Holds a workspace built from the dump, and one for each way of finding candidates at the endpoint."""
    top = tmp_path_factory.mktemp("workspaces")
    content = b"".join(path.read_bytes() for path in sorted((layout.SAMPLE / "graph").glob("*.nt")))
    content += "".join(f"{triple} .\n" for triple in ADDED).encode()
    (top / "graph.nt").write_bytes(content)
    import_graph.run([top / "graph.nt"], out=top / "dump" / layout.GRAPH)

    dialogs = top / "dump" / layout.DIALOGS
    import_dialogs.run([layout.SAMPLE / "dialogs"], out=dialogs)
    catalogue = pq.read_table(dialogs / "catalogue.parquet")
    items = catalogue.to_pylist() + [{"item_id": item, "title": title} for item, (title, _) in ITEMS.items()]
    pq.write_table(pa.Table.from_pylist(items, catalogue.schema), dialogs / "catalogue.parquet")
    (dialogs / "provenance.json").unlink()  # or the edit would be refused

    with virtuoso(tmp_path_factory.mktemp("server"), content, ROW_CAP) as url:
        (top / "login.json").write_text(json.dumps([log_in(url, top, name) for name in ("dba", "nobody")]))
        for way, list_all in WAYS.items():
            shutil.copytree(dialogs, top / way / layout.DIALOGS)
            settings = {"endpoint": url, "endpoint_pause": 0, "endpoint_list_all": list_all}
            write_json(top / way / layout.PARAMS, {"import_graph": settings})
            with chdir(top / way):
                import_graph.run()
    for name in "dump", *WAYS:
        with chdir(top / name):
            link_entities.run()
            build_adjacency.run()
    return top


@pytest.fixture(params=WAYS)
def live(top, request):
    return top / request.param


@pytest.mark.parametrize("stage", [layout.LINKS, layout.ADJACENCY], ids=str)
def test_endpoint_and_dump_give_the_same_tables(top, live, stage):
    tables = list((top / "dump" / stage).glob("*.parquet"))
    assert len(tables) > 1
    for path in tables:
        assert pq.read_table(live / stage / path.name).to_pylist() == pq.read_table(path).to_pylist(), (
            path.name
        )


def test_a_digest_login(top):
    rows, refusal = json.loads((top / "login.json").read_text())
    assert rows == 3 and "correct the login" in refusal


def test_awkward_titles_are_found(live):
    links = pq.read_table(live / layout.LINKS / "item_links.parquet").to_pylist()
    found = {row["item_id"]: row["iri"] for row in links if row["item_id"] in ITEMS}
    assert found == {item: iri for item, (_, iri) in ITEMS.items()}


def test_a_subject_with_more_rows_than_the_cap_is_whole_and_the_rest_is_left(live):
    store = TripleStore(live / layout.GRAPH)
    assert len(store.select([DBR + "Crowd_Scene"])) == 3 * ROW_CAP
    assert len(store.select([DBR + "Unrelated"])) == 0


def test_a_graph_that_was_fetched_for_another_catalogue_is_refused(live, tmp_path):
    catalogue = pq.read_table(live / layout.DIALOGS / "catalogue.parquet")
    pq.write_table(catalogue.slice(1), tmp_path / "catalogue.parquet")
    with pytest.raises(InputError, match="another catalogue"):
        open_graph(live / layout.GRAPH, tmp_path)


def test_the_cache_gives_the_same_bytes_once_the_server_is_gone(live):
    with chdir(live):
        import_graph.run(out=live / "again")
    first, again = (TripleStore(folder).parts for folder in (live / layout.GRAPH, live / "again"))
    assert [part.read_bytes() for part in first] == [part.read_bytes() for part in again]


def test_a_query_that_virtuoso_finds_too_heavy_is_split_behind_a_redirect(tmp_path):
    lines = [f"<urn:s{n}> <urn:p> <urn:o{k}> .\n" for n in range(64) for k in range(11)]
    lines += [f"<urn:t{n}> <urn:p> <urn:o{n}> .\n" for n in (0, 199)]
    # The estimate grows with the terms, though only two of them cost anything.
    terms = [f"<urn:t{n}>" for n in range(200)]
    pattern = "?s <urn:p> ?o . ?a <urn:p> ?b . ?c <urn:p> ?d . FILTER(STR(?c) > STR(?o) || STR(?a) = STR(?o))"
    with (
        virtuoso(tmp_path, "".join(lines).encode(), ROW_CAP, max_seconds=1) as url,
        serving(lambda *_: (301, {"Location": url}, b"")) as old_url,
    ):
        client = Client(old_url, GraphSettings(endpoint_pause=0), tmp_path / "cache")
        whole = client.ask(f"SELECT DISTINCT ?s ?o WHERE {{ VALUES ?s {{ {' '.join(terms)} }} {pattern} }}")
        rows = WholeAnswers(client, lambda: None).select_each("?s ?o", "?s", terms, pattern)
    assert "500 (Virtuoso 42000 Error The estimated execution time" in whole.failure
    assert sorted((row["s"].value, row["o"].value) for row in rows) == [
        ("urn:t0", "urn:o0"),
        ("urn:t199", "urn:o199"),
    ]
