from pathlib import Path

import pytest

from dialoom.core.errors import InputError
from dialoom.core.packages import ROOT
from pipeline.release.manifest import ReleaseSettings
from pipeline.stages import import_pairs
from pipeline.stages.table import SECTIONS
from pipeline.workspace.params import Params, params_text, section_model
from pipeline.workspace.scaffold import checkout_files
from train.loop_settings import LoopSettings


def params(tmp_path, text, encoding="utf-8"):
    (tmp_path / "params.yaml").write_bytes(text.encode(encoding))
    return Params(tmp_path / "params.yaml")


def test_the_written_file_reads_back_as_the_defaults(tmp_path):
    read = params(tmp_path, params_text(SECTIONS, {}))
    for name in SECTIONS:
        assert read.section(name, section_model(name)) == section_model(name)()


def test_the_checkout_has_the_files_that_init_writes():
    for name, text in checkout_files().items():
        assert (ROOT / name).read_text("utf-8") == text, "run `make workspace`"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_encodings_and_line_ends_read_alike(tmp_path, encoding):
    text = "release:\r\n  creator: 泉州大学对话实验室\r\n\r\ninputs:\r\n  pairs: 我的 数据\r\n"
    read = params(tmp_path, text, encoding)
    assert read.section("release", ReleaseSettings).creator == "泉州大学对话实验室"
    assert read.inputs.pairs == Path("我的 数据")


def test_an_exponent_is_a_number_as_it_is_for_dvc(tmp_path):
    read = params(tmp_path, "train_profile: {learning_rate: 3e-3}")
    assert read.section("train_profile", LoopSettings).learning_rate == 0.003


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train_profile: {Epochs: 3}", "train_profile.Epochs: unknown key; did you mean 'epochs'"),
        ("train_profil: {epochs: 3}", "train_profil: unknown key; did you mean 'train_profile'"),
        ("train_profile: {epochs: 0}", "train_profile.epochs: Input should be greater than or equal to 1"),
        ("train_profile:\n\tepochs: 3", "params.yaml, line 2"),
        ("workers: 1\nworkers: 2", "line 2: found duplicate key"),
        ("release: {date_published: 2027-13-45}", "params.yaml"),
        ("- a", "expected sections"),
        ("a: " + "[" * 5000, "params.yaml"),
    ],
    ids=range(8),
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        params(tmp_path, text).section("train_profile", LoopSettings)


def test_a_home_page_with_a_password_is_refused_without_repeating_it(tmp_path):
    with pytest.raises(InputError, match=r"release\.url: this is published") as refusal:
        params(tmp_path, "release: {url: 'https://me:pw1@example.org/d'}").section("release", ReleaseSettings)
    assert "pw1" not in str(refusal.value)


def test_a_version_that_yaml_reads_as_a_number_is_not_shortened(tmp_path):
    with pytest.raises(InputError, match=r"release\.version"):
        params(tmp_path, "release: {version: 1.10}").section("release", ReleaseSettings)


def test_a_stage_refuses_a_linked_folder_that_dvc_would_not_watch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/pairs").mkdir(parents=True)
    Path("data/pairs/more").symlink_to(ROOT / "pipeline/sample/pairs")
    with pytest.raises(InputError, match="DVC does not look into a linked folder"):
        import_pairs.run()
