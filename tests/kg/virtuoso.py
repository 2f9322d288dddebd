"""Runs a real Virtuoso on loopback."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

needs_virtuoso = pytest.mark.skipif(
    not (shutil.which("virtuoso-t") and shutil.which("isql-vt")),
    reason="Virtuoso is not installed (on Debian: apt-get install virtuoso-opensource-7-bin)",
)

CONFIG = """\
[Database]
DatabaseFile = graph.db
ErrorLogFile = graph.log
TransactionFile = graph.trx
xa_persistent_file = graph.pxa
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = 10000
[HTTPServer]
ServerPort = 127.0.0.1:{http_port}
ServerThreads = 2
[SPARQL]
ResultSetMaxRows = {max_rows}
MaxQueryCostEstimationTime = {max_seconds}
DefaultGraph = urn:test
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


@contextmanager
def virtuoso(folder, ntriples: bytes, max_rows, max_seconds=0):
    """Yield the URL of an endpoint that holds the triples and cuts every answer off at `max_rows`.

    With `max_seconds`, it refuses a query that it expects to take longer.
    """
    sql_port, http_port = free_ports(2)
    (folder / "virtuoso.ini").write_text(
        CONFIG.format(sql_port=sql_port, http_port=http_port, max_rows=max_rows, max_seconds=max_seconds)
    )
    (folder / "data.nt").write_bytes(ntriples)
    log = folder / "output.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            ["virtuoso-t", "-f", "-c", "virtuoso.ini"], cwd=folder, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 180
        while "Server online at" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        # dba/dba is the login of every new Virtuoso database.
        load = "EXEC=DB.DBA.TTLP_MT(file_to_string_output('./data.nt'), '', 'urn:test', 0);"
        done = subprocess.run(
            ["isql-vt", f"127.0.0.1:{sql_port}", "dba", "dba", load], capture_output=True, text=True
        )
        assert "Done." in done.stdout and "Error" not in done.stderr, done.stdout + done.stderr
        yield f"http://127.0.0.1:{http_port}/sparql"
    finally:
        server.kill()
        server.wait()
