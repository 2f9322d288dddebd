"""The sample's graph, with some awkward additions, read from a real Virtuoso and from a dump."""

import shutil
from contextlib import chdir

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kg.iri import DBO, DBR, RDF_TYPE, RDFS_LABEL
from kg.sources.store import TripleStore
from pipeline import workspace
from pipeline.outputs import PROVENANCE, read_json
from pipeline.stages import build_adjacency, import_dialogs, import_graph, link_entities
from tests.kg.virtuoso import needs_virtuoso, virtuoso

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


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The artifacts from the dump, and those from the endpoint."""
    server, dump, live = (tmp_path_factory.mktemp(name) for name in ("server", "dump", "live"))
    content = b"".join(path.read_bytes() for path in sorted((workspace.SAMPLE / "graph").glob("*.nt")))
    content += "".join(f"{triple} .\n" for triple in ADDED).encode()

    import_dialogs.run([workspace.SAMPLE / "dialogs"], out=dump / workspace.DIALOGS)
    path = dump / workspace.DIALOGS / "catalogue.parquet"
    catalogue = pq.read_table(path)
    added = [{"item_id": item, "title": title} for item, (title, _) in ITEMS.items()]
    pq.write_table(pa.Table.from_pylist(catalogue.to_pylist() + added, catalogue.schema), path)
    shutil.copytree(dump / workspace.DIALOGS, live / workspace.DIALOGS)

    (dump / "graph.nt").write_bytes(content)
    import_graph.run([dump / "graph.nt"], out=dump / workspace.GRAPH)
    (live / "params.yaml").write_text("import_graph: {endpoint_pause: 0}")
    with virtuoso(server, content, ROW_CAP) as url, chdir(live):
        import_graph.run(endpoint=url)
    for folder in dump, live:
        with chdir(folder):
            link_entities.run()
            build_adjacency.run()
    return dump, live


@pytest.mark.parametrize("stage", [workspace.LINKS, workspace.ADJACENCY], ids=str)
def test_endpoint_and_dump_give_the_same_tables(built, stage):
    dump, live = (
        {path.name: pq.read_table(path) for path in (top / stage).glob("*.parquet")} for top in built
    )
    assert len(dump) > 1 and dump.keys() == live.keys()
    for name in dump:
        assert live[name].to_pylist() == dump[name].to_pylist(), name


def test_awkward_titles_are_found(built):
    links = pq.read_table(built[1] / workspace.LINKS / "item_links.parquet").to_pylist()
    assert {row["item_id"]: row["iri"] for row in links if row["item_id"] in ITEMS} == {
        item: iri for item, (_, iri) in ITEMS.items()
    }


def test_a_subject_with_more_rows_than_the_cap_is_whole_and_the_rest_is_left(built):
    store = TripleStore(built[1] / workspace.GRAPH)
    assert len(store.select([DBR + "Crowd_Scene"])) == 3 * ROW_CAP
    assert len(store.select([DBR + "Unrelated"])) == 0


def test_the_cache_gives_the_same_bytes_once_the_server_is_gone(built):
    live = built[1]
    url = read_json(live / workspace.GRAPH / PROVENANCE)["parameters"]["endpoint"]
    with chdir(live):
        import_graph.run(endpoint=url, out=live / "again")
    first, again = (TripleStore(folder).parts for folder in (live / workspace.GRAPH, live / "again"))
    assert [part.read_bytes() for part in first] == [part.read_bytes() for part in again]
