"""Both branches on a real Dask scheduler with two worker processes, all on loopback."""

import os
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, chdir, contextmanager
from importlib import import_module
from pathlib import Path

import dask
import pytest
from distributed import Client, WorkerPlugin

from dialoom.core.errors import InputError
from pipeline.execution import cluster
from pipeline.execution.cluster import dask_scheduler
from pipeline.stages import import_dialogs
from pipeline.workspace import layout
from pipeline.workspace.params import Params

PARTITIONED_STAGES = [
    "import_graph",
    "link_entities",
    "build_adjacency",
    "import_pairs",
    "embed_words",
    "mine_profiles",
    "label_positions",
]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def started(folder, *arguments):
    command = ["dask", *arguments, *LOOPBACK, "--scheduler-file", folder / "scheduler.json"]
    environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with (
        started(folder, "scheduler", "--port", "0"),
        started(folder, "worker", "--nworkers", "2", "--nthreads", "1"),
        Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False, timeout=120) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        yield client


def params(folder, text):
    (folder / "params.yaml").write_text(text)
    return Params(folder / "params.yaml")


def build(folder, execution, before_stage=lambda: None):
    """The bytes of every file that the data stages write for the sample."""
    (folder / "data").symlink_to(layout.SAMPLE)
    params(folder, execution)
    with chdir(folder):
        import_dialogs.run()
        for stage in PARTITIONED_STAGES:
            before_stage()
            import_module(f"pipeline.stages.{stage}").run()
        return {path: path.read_bytes() for path in Path("artifacts").glob("*/**/*") if path.is_file()}


@pytest.fixture(scope="module")
def local_files(tmp_path_factory):
    return build(tmp_path_factory.mktemp("local"), "workers: 1")


def test_a_cluster_writes_the_same_bytes(client, local_files, tmp_path):
    assert build(tmp_path, f"scheduler: {client.scheduler.address}") == local_files
    assert {Path("artifacts/adjacency/edges.parquet"), Path("artifacts/positions/positions.parquet")} < {
        *local_files
    }


def test_a_worker_killed_in_every_stage_changes_nothing(client, local_files, tmp_path):
    order = tmp_path / "kill one worker"

    class Killer(WorkerPlugin):
        """Kills the worker that takes the order, after a task has written its files and before it reports."""

        def transition(self, key, start, finish, **_):
            if (start, finish) == ("executing", "memory"):
                try:
                    order.unlink()
                except FileNotFoundError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    def give_order():
        client.wait_for_workers(2, timeout=120)
        order.touch(exist_ok=False)  # fails if the stage before killed no worker

    client.register_plugin(Killer())
    assert build(tmp_path, f"scheduler: {client.scheduler.address}", give_order) == local_files
    assert not order.exists()


def test_a_file_that_workers_cannot_see_points_to_shared_storage(client, tmp_path):
    with (
        pytest.raises(InputError, match="storage that every worker sees"),
        dask_scheduler(params(tmp_path, f"scheduler: {client.scheduler.address}"), "test"),
    ):
        dask.delayed(Path.read_text)(tmp_path / "absent").compute()


def test_other_package_versions_are_refused(client, tmp_path, monkeypatch):
    (tmp_path / "only_here-1.0.dist-info").mkdir()
    (tmp_path / "only_here-1.0.dist-info/METADATA").write_text("Name: only-here\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(cluster, "MATCHED_PACKAGES", ("only-here",))
    with (
        pytest.raises(InputError, match=r"only-here is missing on the worker .* and 1\.0 here"),
        dask_scheduler(params(tmp_path, f"scheduler: {client.scheduler.address}"), "test"),
    ):
        pass


def test_a_cluster_without_workers_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 0)
    with (
        started(tmp_path, "scheduler", "--port", "0"),
        Client(scheduler_file=str(tmp_path / "scheduler.json"), set_as_default=False, timeout=120) as empty,
        pytest.raises(InputError, match="has no workers"),
        dask_scheduler(params(tmp_path, f"scheduler: {empty.scheduler.address}"), "test"),
    ):
        pass


def test_a_lost_scheduler_is_named(tmp_path):
    with ExitStack() as cluster:
        cluster.enter_context(started(tmp_path, "scheduler", "--port", "0"))
        cluster.enter_context(started(tmp_path, "worker", "--nthreads", "1", "--no-nanny"))
        with Client(
            scheduler_file=str(tmp_path / "scheduler.json"), set_as_default=False, timeout=120
        ) as probe:
            address = probe.scheduler.address
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
            pytest.raises(InputError, match=f"lost the cluster at {address}"),
            dask_scheduler(params(tmp_path, f"scheduler: {address}"), "test"),
        ):
            cluster.close()
            dask.delayed(abs)(-1).compute()


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed_port.getsockname()[1]}"
        with (
            pytest.raises(InputError, match=f"no Dask scheduler answers at {address}"),
            dask_scheduler(params(tmp_path, f"scheduler: {address}"), "test"),
        ):
            pass


def test_local_processes_write_the_same_bytes(local_files, tmp_path):
    assert build(tmp_path, "workers: 3") == local_files


def test_workers_sets_how_many_tasks_run_at_once(tmp_path):
    barrier = threading.Barrier(5, timeout=60)
    with dask_scheduler(params(tmp_path, "workers: 5"), "test"):
        arrivals = dask.compute(*(dask.delayed(lambda: barrier.wait())() for _ in range(5)))
    assert sorted(arrivals) == list(range(5))
