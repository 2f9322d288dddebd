import threading
from contextlib import ExitStack, contextmanager

import httpx2
import pytest

from pipeline.server.app import create_app, listen, server_for
from tests.pipeline.workspaces import copy_workspace


@contextmanager
def serving(folder, token=None):
    """A client of a real server on a free port of this machine."""
    app = create_app(folder, token)
    server = server_for(app)
    with listen("127.0.0.1", 0, token) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
                client.app, client.address = app, address
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda folder, token=None: servers.enter_context(serving(folder, token))


@pytest.fixture(scope="session")
def client(sample_workspace):
    """For tests that save nothing."""
    with serving(sample_workspace) as client:
        yield client


@pytest.fixture
def workspace(sample_workspace, tmp_path):
    return copy_workspace(sample_workspace, tmp_path / "my 工作区")
