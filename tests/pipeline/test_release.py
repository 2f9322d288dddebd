import getpass
import hashlib
import json
import shutil
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from dialoom.core.errors import InputError
from dialoom.core.provenance import PROVENANCE, RECORDS, content_hash, read_provenance
from pipeline.commands import annotate_profiles, verify
from pipeline.execution.outputs import write_json
from pipeline.execution.running import run_stage
from pipeline.release.build import describe_table, freeze
from pipeline.release.diff import _changes, _flattened, diff
from pipeline.release.manifest import Credits, ReleaseSettings, manifest_id, problems, read_manifest
from pipeline.release.publish import opened_releases, publish
from pipeline.stages.table import BRANCHES
from tests.conftest import run

ROWS = st.lists(
    st.fixed_dictionaries({"a": st.none() | st.text(), "b": st.none() | st.lists(st.text(max_size=2))})
)
SCHEMA = pa.schema([("a", pa.string()), ("b", pa.list_(pa.string()))])


@pytest.fixture
def release(sample_workspace, tmp_path):
    return shutil.copytree(sample_workspace / "release/knowledge", tmp_path / "release/knowledge")


@pytest.fixture
def refreeze(sample_workspace, tmp_path):
    """Freezes a copy of the sample's knowledge artifacts, which a test may first change."""
    shutil.copytree(sample_workspace / "artifacts", tmp_path / "artifacts")

    def refrozen(name, licences=None, **settings):
        folders = [tmp_path / folder for folder in BRANCHES["knowledge"].freeze.reads]
        freeze(
            "knowledge",
            folders,
            tmp_path / name,
            ReleaseSettings(**settings),
            Credits(licences=licences or {}),
        )
        return tmp_path / name

    return refrozen


@given(ROWS, ROWS)
def test_the_content_hash_sees_rows_and_not_storage(tmp_path_factory, first, second):
    path = tmp_path_factory.getbasetemp() / "table.parquet"

    def content(rows, **storage):
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA), path, **storage)
        return describe_table(path).content_sha256

    assert content(first) == content(first, row_group_size=2, compression="gzip", use_dictionary=False)
    assert (content(first) == content(second)) == (first == second)


def test_verify_names_each_changed_missing_and_extra_file(release):
    assert "intact" in run("dialoom", "verify", release.parent).stdout
    with (release / "edges.parquet").open("ab") as file:
        file.write(b"x")
    (release / "catalogue.parquet").unlink()
    (release / "notes.txt").touch()
    done = run("dialoom", "verify", release.parent, check=False)
    assert done.returncode == 1
    named = [line.removeprefix(f"{release}/") for line in done.stdout.splitlines()]
    assert named == ["catalogue.parquet: missing", "edges.parquet: changed", "notes.txt: extra"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"format": 99}, "format 99 is newer"),
        ({"version": "2"}, "changed since"),
        ({"format": "x"}, "damaged"),
    ],
)
def test_an_edited_manifest_is_refused(release, edit, cause):
    (release / "manifest.json").write_text(
        json.dumps(json.loads((release / "manifest.json").read_bytes()) | edit)
    )
    with pytest.raises(InputError, match=cause):
        problems(release)


def test_training_refuses_a_damaged_release(release, tmp_path):
    (release / "edges.parquet").write_bytes(b"")
    with pytest.raises(InputError, match=r"edges\.parquet: changed"):
        run_stage("train-recommender", tmp_path)
    assert not (tmp_path / "models/recommender").exists()


def test_a_release_names_no_local_path_or_user(sample_workspace):
    for path in (sample_workspace / "release").glob("*/*"):
        content = path.read_bytes()
        if path.suffix == ".parquet":  # compression would hide a cell's text
            content += str(pq.read_table(path).to_pydict()).encode()
        for private in (str(sample_workspace.parent), "site-packages", f"/{getpass.getuser()}/"):
            assert private.encode() not in content, path


def test_licences_are_stated_or_unknown_and_dbpedias_terms_are_carried(refreeze):
    release = refreeze("credited", {"train_*": "CC-BY-4.0"})
    manifest, _ = read_manifest(release)
    licences = {source.name: source.licence for source in manifest.sources}
    assert licences.pop("train_data.jsonl") == "cc-by-4.0"
    assert set(licences.values()) == {"unknown"}
    assert manifest.licences == ["cc-by-4.0", "cc-by-sa-3.0", "unknown"]
    assert "share this release and works adapted from it" in (release / "README.md").read_text()


def test_users_text_stays_text_in_the_card(refreeze):
    card = (refreeze("marked", creator="<img src=x>\n# [a](b)") / "README.md").read_text()
    assert r"Creator: \<img src=x\> \# \[a\](b)." in card


@pytest.mark.parametrize("name", BRANCHES)
def test_datasets_loads_every_table(sample_workspace, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    release = shutil.copytree(sample_workspace / "release" / name, tmp_path / name)
    filled = [table for table, described in read_manifest(release)[0].tables.items() if described.rows]
    assert datasets.get_dataset_config_names(str(release), cache_dir=str(tmp_path / "cache")) == filled
    for table in filled:
        loaded = datasets.load_dataset(str(release), table, split="train", cache_dir=str(tmp_path / "cache"))
        assert loaded.to_list() == pq.read_table(release / f"{table}.parquet").to_pylist()


@pytest.mark.parametrize("name", BRANCHES)
def test_mlcroissant_validates_and_loads_every_table(sample_workspace, name):
    import mlcroissant

    release = sample_workspace / "release" / name
    required = {"conformsTo", "name", "description", "license", "url", "creator", "datePublished"}
    assert required <= json.loads((release / "croissant.json").read_bytes()).keys()
    dataset = mlcroissant.Dataset(release / "croissant.json")
    assert not dataset.metadata.ctx.issues.errors
    for table, described in read_manifest(release)[0].tables.items():
        records = list(dataset.records(table))
        assert len(records) == described.rows
        first = pq.read_table(release / f"{table}.parquet").select([0]).to_pydict()
        [(column, values)] = first.items()
        expected = [value.encode() if isinstance(value, str) else value for value in values]
        assert [record[f"{table}/{column}"] for record in records] == expected


@pytest.mark.parametrize("archive", [False, True])
@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_publish_never_overwrites_a_version(refreeze, tmp_path, archive, scheme):
    first, destination = refreeze("first"), f"{scheme}{tmp_path}/published"
    [place] = publish([first], destination, archive)
    assert place == destination + ("/1.0.0.zip" if archive else "/1.0.0/knowledge")
    assert publish([first], destination, archive) == [place]
    with pytest.raises(InputError, match="already published with other content"):
        publish([refreeze("second", creator="another lab")], destination, archive)
    publish([refreeze("third", creator="another lab", version="1.1.0")], destination, archive)
    with opened_releases(place) as [copy]:
        assert not problems(copy)
        assert read_manifest(copy) == read_manifest(first)


def test_publish_finishes_a_copy_that_stopped(release, tmp_path):
    publish([release], str(tmp_path / "out"))
    for name in ("manifest.json", "edges.parquet"):
        (tmp_path / "out/1.0.0/knowledge" / name).unlink()
    publish([release], str(tmp_path / "out"))
    assert not problems(tmp_path / "out/1.0.0/knowledge")


def test_an_archive_member_cannot_land_outside(tmp_path):
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo(str(tmp_path / "outside.txt")), "x")
    with pytest.raises(InputError, match="leaves the archive"), opened_releases(tmp_path / "release.zip"):
        pass
    assert not (tmp_path / "outside.txt").exists()


def record_anew(folder):
    """Make an edited folder pass for its stage's output."""
    edited = read_provenance(folder)
    write_json(folder / PROVENANCE, edited | {"content": content_hash(folder, edited["files"])})
    for path in folder.parent.glob(f"*/{PROVENANCE}"):
        write_json(path, read_provenance(path.parent) | {"made_from": {}})


def test_diff_names_sources_parameters_rows_and_links(refreeze, tmp_path):
    old = refreeze("old")
    assert diff([old], [refreeze("same")]) == []
    path = tmp_path / "artifacts/links/item_links.parquet"
    links = pq.read_table(path)
    rows = [row for row in links.to_pylist() if row["iri"]]
    item, was = rows[0]["item_id"], rows[0]["iri"]
    rows[0]["iri"] = "http://example.org/other"
    pq.write_table(pa.Table.from_pylist(rows, links.schema), path)
    record_anew(path.parent)
    record = json.loads((path := tmp_path / "artifacts/adjacency/provenance.json").read_bytes())
    hops = record["parameters"]["hops"]
    record["parameters"]["hops"] = 7
    record["sources"] = [{"name": "more.nt", "sha256": "ab" * 32, "bytes": 1}]
    path.write_text(json.dumps(record))

    lines = diff([old], [refreeze("new")])
    gone = len(links) - len(rows) + 1
    assert f"knowledge: parameter build-adjacency.hops: {hops} -> 7" in lines
    assert "knowledge: source more.nt: added (abababababab)" in lines
    assert f"knowledge: rows of item_links: {len(links)} -> {len(rows)} (1 new, {gone} gone)" in lines
    assert f"knowledge: link of item {item}: {was} -> http://example.org/other" in lines


def rewrite_manifest(release, change):
    fields = json.loads((release / "manifest.json").read_bytes())
    change(fields)
    (release / "manifest.json").write_text(json.dumps(fields | {"id": manifest_id(fields)}))


def test_diff_tells_sources_of_one_name_apart(refreeze, tmp_path):
    path = tmp_path / "artifacts/graph/provenance.json"
    releases = []
    for first in ("aa", "bb"):
        sources = [{"name": "part.nt", "sha256": digest * 32, "bytes": 1} for digest in (first, "cc")]
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"sources": sources}))
        releases.append([refreeze(first)])
    assert f"knowledge: source part.nt: {'a' * 12}, {'c' * 12} -> {'b' * 12}, {'c' * 12}" in diff(*releases)


def test_freeze_keeps_another_data_set_and_mends_its_own(refreeze, tmp_path):
    (tmp_path / "theirs").mkdir()
    for name in ("croissant.json", "manifest.json"):
        (tmp_path / "theirs" / name).write_text('{"name": "birds"}')
    with pytest.raises(InputError, match="did not write"):
        refreeze("theirs")
    for name in ("croissant.json", "manifest.json"):
        (refreeze("ours") / name).unlink()
        assert not problems(refreeze("ours"))
    (refreeze("ours") / "LICENSE").write_text("mine")
    with pytest.raises(InputError, match="such as LICENSE"):
        refreeze("ours")


@pytest.mark.parametrize("archive", [False, True])
def test_a_version_is_one_content_as_a_folder_and_as_an_archive(refreeze, tmp_path, archive):
    first, shelf = refreeze("first"), str(tmp_path / "shelf")
    publish([first], shelf, archive)
    with pytest.raises(InputError, match="already published with other content"):
        publish([refreeze("second", creator="another lab")], shelf, not archive)
    publish([first], shelf, not archive)
    assert sorted(path.name for path in (tmp_path / "shelf").iterdir()) == ["1.0.0", "1.0.0.zip"]


def test_a_file_managers_file_is_no_other_content(release, tmp_path):
    places = publish([release], str(tmp_path / "shelf"))
    (tmp_path / "shelf/1.0.0/knowledge/.DS_Store").touch()
    assert publish([release], str(tmp_path / "shelf")) == places


@pytest.mark.parametrize("edit", [{"name": "birds"}, {"version": "../elsewhere"}])
def test_a_manifests_name_and_version_cannot_be_paths(release, tmp_path, edit):
    rewrite_manifest(release, lambda fields: fields.update(edit))
    with pytest.raises(InputError, match="not a dialoom manifest"):
        publish([release], str(tmp_path / "shelf"))


def test_verify_names_an_archive_as_it_was_given(release, tmp_path, capsys):
    [archive] = publish([release], str(tmp_path / "shelf"), archive=True)
    verify.run(archive)
    assert capsys.readouterr().out == f"{archive}/knowledge: intact\n"
    with pytest.raises(InputError, match=r"Name one of its archives, such as .*1\.0\.0\.zip"):
        verify.run(str(tmp_path / "shelf"))


def test_a_release_labels_new_pairs_by_its_own_method(sample_workspace, tmp_path, monkeypatch, capsys):
    release = shutil.copytree(sample_workspace / "release/profiles", tmp_path / "release/profiles")
    monkeypatch.chdir(tmp_path)
    annotate_profiles.run("你是男的还是女的", "我是男生")
    rewrite_manifest(release, lambda m: m["stages"]["label-positions"]["parameters"].update(method="paper"))
    annotate_profiles.run("你是男的还是女的", "我是男生")
    guided, paper = capsys.readouterr().out.splitlines()
    assert "【男】生" in guided
    assert "【男】" not in paper  # the paper's method marks whole tokens


@pytest.mark.parametrize(
    ("written", "in_card", "in_croissant"),
    [
        ("CC BY-NC 4.0", "cc-by-nc-4.0", "https://spdx.org/licenses/CC-BY-NC-4.0.html"),
        ("Apache License 2.0", "apache-2.0", "https://spdx.org/licenses/Apache-2.0.html"),
        ("ODbL-1.0", "odbl", "https://spdx.org/licenses/ODbL-1.0.html"),
        ("https://example.org/Terms", "other", "https://example.org/Terms"),
        ("Research only", "other", {"@type": "sc:CreativeWork", "name": "Research only"}),
    ],
)
def test_each_format_gets_a_licence_that_it_accepts(refreeze, written, in_card, in_croissant):
    import mlcroissant

    release = refreeze("licensed", {"*": written}, date_published="2027-01-02")
    front_matter = YAML().load((release / "README.md").read_text("utf-8").split("---\n")[1])
    assert set(front_matter["license"]) == {in_card, "cc-by-sa-3.0"}
    assert in_croissant in json.loads((release / "croissant.json").read_bytes())["license"]
    assert len(mlcroissant.Dataset(release / "croissant.json").metadata.license) == 2


def test_the_checksums_cover_the_data_and_not_its_description(refreeze):
    first, second = refreeze("first"), refreeze("second", {"*": "mit"}, version="2.0.0")
    assert (first / "SHA256SUMS").read_text() == (second / "SHA256SUMS").read_text()
    data = {path.name: path for path in first.iterdir()}
    for name in ("manifest.json", "README.md", "croissant.json", "SHA256SUMS"):
        del data[name]
    expected = {f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}" for name, path in data.items()}
    assert set((first / "SHA256SUMS").read_text().splitlines()) == expected


@pytest.mark.parametrize("name", BRANCHES)
def test_no_stages_file_displaces_anothers_in_a_release(sample_workspace, name):
    for stage in BRANCHES[name].data:
        if stage.name != "import-graph":
            for file in set(read_provenance(sample_workspace / stage.out)["files"]) - set(RECORDS):
                frozen = sample_workspace / "release" / name / file
                assert frozen.read_bytes() == (sample_workspace / stage.out / file).read_bytes(), file


def test_a_diff_names_only_the_nested_setting_that_changed():
    before, after = (
        _flattened("parameter import", {"files": {"a.csv": {"format": None, "separator": separator}}})
        for separator in (",", ";")
    )
    assert list(_changes(before, after)) == ["parameter import.files.a.csv.separator: , -> ;"]
