import re

import pytest

OTHERS_DEPRECATION = re.compile(r"site-packages.*DeprecationWarning")


def test_a_run_prints_no_warning_and_uses_nothing_deprecated(sample_workspace):
    log = sample_workspace.parent / "repro.log"
    if not log.exists():
        pytest.skip("the workspace was built beforehand")
    lines = log.read_text("utf-8").splitlines()
    noise = [line for line in lines if re.search("Warning:|nanobind|Traceback", line)]
    assert "Running stage 'report':" in lines
    assert not [line for line in noise if not OTHERS_DEPRECATION.search(line)]
