import os
import signal
import subprocess
import sys

import dask
import pytest
from filelock import FileLock

from dialoom.core.errors import InputError
from pipeline.execution.cluster import CAN_FORK, local_scheduler

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="workers are threads on this system")


def twice(task):
    with local_scheduler(2, True, lambda **_: None):
        return dask.compute(*(dask.delayed(task, pure=False)() for _ in range(2)))


def test_python_bound_tasks_run_in_other_processes():
    assert os.getpid() not in twice(os.getpid)


def test_a_workers_error_arrives_as_it_was_raised():
    def refuse():
        raise InputError("a.csv, line 3: wrong.")

    with pytest.raises(InputError) as raised:
        twice(refuse)
    assert str(raised.value) == "a.csv, line 3: wrong."


def test_a_killed_worker_is_named():
    with pytest.raises(InputError, match="worker process was killed"):
        twice(lambda: os.kill(os.getpid(), signal.SIGKILL))


def test_workers_do_not_outlive_a_killed_stage(tmp_path):
    script = """
import os, pathlib, time, dask
from pipeline.execution.cluster import local_scheduler
from dialoom.core.writing import replacing_folder
def work():
    os.write(1, b"working\\n")
    time.sleep(600)
with replacing_folder(pathlib.Path("out"), set), local_scheduler(2, True, lambda **_: None):
    dask.compute(*(dask.delayed(work, pure=False)() for _ in range(2)))
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as stage:
        assert stage.stdout.readline() == b"working\n"
        stage.kill()
        stage.communicate(timeout=60)  # the pipe closes with the last worker
    with FileLock(tmp_path / ".out.lock", timeout=60) as lock:
        assert lock.is_locked
