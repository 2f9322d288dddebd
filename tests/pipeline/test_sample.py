from pipeline.workspace.layout import SAMPLE
from sample_source.__main__ import sample_files


def test_the_bundled_sample_is_what_its_source_composes():
    for name, text in sample_files().items():
        assert (SAMPLE / name).read_text("utf-8") == text, f"{name}: run `python -m sample_source`"


def test_the_sample_is_under_one_megabyte():
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*") if path.is_file()) < 1_000_000
