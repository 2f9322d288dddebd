import json
import sys
from pathlib import Path

import nbformat
import pyarrow.parquet as pq
import pytest
from nbclient import NotebookClient

import dialoom
from tests.conftest import run

TOUR = Path(__file__).parents[2] / "examples/tour.ipynb"


def test_the_import_loads_no_heavy_library():
    loaded = run(sys.executable, "-c", "import sys, dialoom; print(*sys.modules)").stdout.split()
    assert not {"torch", "dask", "pyarrow", "pydantic", "spacy"} & set(loaded)


@pytest.mark.parametrize("own", ["train.py", "corpus/__init__.py"])
def test_a_users_file_that_hides_a_package_is_named_and_not_run(own, tmp_path):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("print('ran')")
    done = run(sys.executable, "-c", "import dialoom; dialoom.load('x')", cwd=tmp_path, check=False)
    hider = tmp_path / Path(own).parts[0]
    assert f"{hider}: hides dialoom's own package" in done.stderr.splitlines()[-1]
    assert not done.stdout


def test_a_folder_of_data_named_corpus_hides_nothing(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/chats.csv").write_text("post,response\n吃了吗,刚吃完\n", "utf-8")
    script = "import dialoom; dialoom.run('import-pairs', pairs='corpus', out='pairs')"
    run(sys.executable, "-c", script, cwd=tmp_path)
    assert pq.read_table(tmp_path / "pairs/pairs.parquet")["response"].to_pylist() == ["刚吃完"]


def test_faults_share_a_base_class(tmp_path):
    with pytest.raises(dialoom.DialoomError, match="no release or model"):
        dialoom.load(tmp_path)
    with pytest.raises(dialoom.DialoomError, match="no such stage"):
        dialoom.run("import-everything")
    with pytest.raises(dialoom.DialoomError, match="not a workspace"):
        dialoom.Workspace(tmp_path).build()


def test_a_workspace_is_made_and_built_from_python(tmp_path):
    (tmp_path / "chats.csv").write_text("post,response\n吃了吗,刚吃完\n", "utf-8")
    workspace = dialoom.init(tmp_path / "mine", pairs=tmp_path / "chats.csv").build("import-pairs")
    assert len(pq.read_table(workspace / "artifacts/pairs/pairs.parquet")) == 1


def test_a_release_is_a_mapping_of_tables(sample_workspace):
    release = dialoom.load(str(sample_workspace / "release/knowledge"))
    assert release["messages"] == pq.read_table(sample_workspace / "release/knowledge/messages.parquet")
    assert release.get("pairs") is None
    assert f"messages ({len(release['messages']):,})" in repr(release)
    with pytest.raises(dialoom.InputError, match="Load a profiles release"):
        release.annotate("你是哪里人", "我是苏州人")
    with pytest.raises(dialoom.InputError, match=r"such as .*knowledge"):
        dialoom.load(sample_workspace / "release")


def test_python_and_the_command_recommend_the_same(sample_workspace):
    turns = [{"role": "seeker", "text": "I loved Alien"}]
    line = json.dumps({"turns": turns, "k": 3})
    answer = json.loads(run("dialoom", "recommend", "--jsonl", cwd=sample_workspace, stdin=line).stdout)
    recommender = dialoom.load(sample_workspace / "models/recommender")
    for conversation in ("I loved Alien", turns):
        items = recommender.recommend(conversation, k=3)
        assert [item.id for item in items] == [item["id"] for item in answer["items"]]


def test_a_bot_takes_its_workspaces_guard_texts(sample_workspace, tmp_path):
    for name in ("models", "dvc.yaml", "params.yaml"):
        (tmp_path / name).symlink_to(sample_workspace / name)
    texts = (sample_workspace / "config/guard.yaml").read_text("utf-8")
    (tmp_path / "config").mkdir()
    (tmp_path / "config/guard.yaml").write_text(texts.replace("988", "116 123"), "utf-8")
    assert "116 123" in dialoom.load(tmp_path / "models/responder").reply("I want to end my life").text


def test_the_example_notebook_runs(sample_workspace, tmp_path):
    (tmp_path / "demo").symlink_to(sample_workspace)
    notebook = nbformat.read(TOUR, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = json.dumps([cell.get("outputs") for cell in notebook.cells], ensure_ascii=False)
    assert "<caption>knowledge release" in shown and "Tom_Hanks" in shown and "泉州" in shown
