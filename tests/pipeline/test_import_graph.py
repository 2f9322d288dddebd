import bz2
import io
import json
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow.parquet as pq
import pytest

from dialoom.core.errors import InputError
from pipeline.execution.outputs import read_json
from pipeline.stages import import_dialogs, import_graph
from pipeline.workspace import layout
from pipeline.workspace.params import Params
from pipeline.workspace.scaffold import PRESETS
from tests.loopback import serving

LINES = "".join(f"<urn:film:{n}> <urn:genre> <urn:comedy> .\n" for n in range(40))


@pytest.fixture(autouse=True)
def graph_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "graph", "dialogs":
        Path("data", name).mkdir(parents=True)
        Path("data", name, ".gitkeep").touch()
    return Path("data/graph")


def test_a_folder_is_imported_with_its_drops_recorded(graph_folder, capsys):
    (graph_folder / "films.nt").write_text(LINES + "<urn:cut")
    (graph_folder / "README.md").write_text("Films.")
    assert import_graph.describe(Params()) == [
        "data/graph/films.nt: N-Triples; 40 triples and 1 bad lines at its start",
        "data/graph/README.md: no graph, passed over",
    ]
    import_graph.run()
    metrics = read_json(layout.GRAPH / "metrics.json")
    assert metrics == {"rows_in": 41, "rows_out": 40, "dropped": {"bad_syntax": 1}, "sources": 1}
    assert read_json(layout.GRAPH / "drop_examples.json")["bad_syntax"][0].startswith("films.nt, line 41: ")
    assert "bad lines skipped: 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (".hidden", "", "no graph is here, and there are no facts"),
        ("films.nt", "# started\n", "no triples found"),
        ("films.nt", "", "no triples found"),
        ("edges.csv", "item_id,title,year\n1,Up,2009\n", "no triples found"),
    ],
)
def test_empty_input_is_explained_and_writes_nothing(graph_folder, name, content, message):
    (graph_folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        import_graph.run()
    assert not layout.GRAPH.exists()


def test_the_published_preset_with_its_hosts_replaced_by_loopback():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for path in (layout.SAMPLE / "dialogs").iterdir():
            members.write(path, path.name)

    def answer(path, _):
        return 200, {}, archive.getvalue() if path.endswith(".zip") else bz2.compress(LINES.encode())

    with serving(answer) as server:
        params = {
            stage: {
                "urls": {server + urlsplit(url).path: None for url in PRESETS["published"][stage]["urls"]}
            }
            for stage in ("import_dialogs", "import_graph")
        }
        layout.PARAMS.write_text(json.dumps(params))
        import_dialogs.run()
        import_graph.run()
    assert read_json(layout.DIALOGS / "metrics.json")["rows_out"] > 1000
    assert read_json(layout.GRAPH / "metrics.json")["rows_out"] == 40 * len(params["import_graph"]["urls"])


def test_a_table_of_facts_keeps_its_amounts_and_loses_its_contacts():
    Path("facts.csv").write_text("item_id,budget,seller,phone\n1,187436818,jo@example.org,4155550123\n")
    import_graph.run(facts=[Path("facts.csv")])
    cells = pq.read_table(layout.GRAPH / "item_facts.parquet").to_pylist()
    assert cells == [{"item_id": "1", "column": "budget", "value": "187436818"}]
