"""The endpoint client against a mock: pyoxigraph answers the queries, and each test spoils the answers."""

import base64
import gzip
import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

import pyoxigraph as ox
import pytest

from dialoom.core.errors import InputError
from kg.sources.client import Client, WholeAnswers
from kg.sources.settings import GraphSettings
from tests.loopback import serving

PAIRS = {("urn:big", str(n)) for n in range(45)} | {(f"urn:s{n}", str(k)) for n in range(9) for k in range(3)}
STORE = ox.Store()
STORE.load("".join(f'<{s}> <urn:p> "{o}" .\n' for s, o in PAIRS), ox.RdfFormat.N_TRIPLES)
JSON = {"Content-Type": "application/sparql-results+json"}
PAGE = (200, {"Content-Type": "text/html"}, b"<html>Down for maintenance</html>")


def honest(body, cap=None, status=200, headers=None):
    query = parse_qs(body.decode())["query"][0]
    results = json.loads(STORE.query(query).serialize(format=ox.QueryResultsFormat.JSON))
    rows = results["results"]["bindings"]
    if cap is None or len(rows) <= cap:
        status, headers = 200, None
    del rows[len(rows) if cap is None else cap :]
    return status, JSON | (headers or {}), json.dumps(results).encode()


def fetch(url, cache, **settings):
    client = Client(url, GraphSettings(**{"endpoint_pause": 0, "endpoint_batch": 4} | settings), cache)
    terms = sorted({f"<{subject}>" for subject, _ in PAIRS})
    rows = WholeAnswers(client, lambda: None).select_each("?s ?o", "?s", terms, "?s ?p ?o .")
    return sorted((row["s"].value, row["o"].value) for row in rows)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and asked.append(seconds))
    return asked


@pytest.mark.parametrize(
    ("status", "headers"),
    [(200, {"X-SPARQL-MaxRows": 7}), (200, {"X-SQL-State": "S1TAT"}), (206, {}), (200, {})],
    ids=["row cap", "time limit", "partial content", "no sign at all"],
)
def test_a_cut_off_answer_is_never_taken_as_whole(tmp_path, status, headers):
    with serving(lambda _, body: honest(body, 7, status, headers)) as url:
        assert fetch(url, tmp_path) == sorted(PAIRS)


def test_a_query_that_fails_with_500_is_split_without_waiting(tmp_path, waits):
    def answer(_, body):
        is_heavy = body.count(b"%3Curn") > 1
        return (500, {}, b"The estimated execution time exceeds the limit") if is_heavy else honest(body)

    with serving(answer) as url:
        assert fetch(url, tmp_path) == sorted(PAIRS)
    assert not waits


def test_our_own_row_limit_is_not_taken_as_the_end(tmp_path):
    with serving(lambda _, body: honest(body)) as url:
        assert fetch(url, tmp_path, endpoint_row_limit=5) == sorted(PAIRS)


def test_passing_faults_are_retried_and_retry_after_is_honoured(tmp_path, waits):
    faults = [
        (429, {"Retry-After": 17}, b""),
        (503, {"Retry-After": formatdate(time.time() + 600, usegmt=True)}, b""),
        (503, {}, b""),
        PAGE,
        (200, JSON, b'{"results": {"bindings": [{"s'),
        None,
    ]
    with serving(lambda _, body: faults.pop(0) if faults else honest(body)) as url:
        assert fetch(url, tmp_path) == sorted(PAIRS)
    assert waits == [17, pytest.approx(600, abs=120), 4, 8, 16, 32]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (PAGE, "sent a web page"),
        ((429, {}, b""), "answered 429"),
        ((503, {"Retry-After": 7200}, b""), "7,200 s of rest"),
        ((500, {}, b"Transaction\ntimed out"), "answered 500.*Transaction.*smallest query"),
        ((403, {}, b""), "answered 403"),
        ((404, {}, b""), "answered 404"),
        ((200, JSON, b'{"results": {"bindings": [{}]}}'), "does not fit the query"),
        ((206, JSON, b'{"results": {"bindings": []}}'), "cuts off even the smallest query"),
    ],
)
def test_a_lasting_fault_is_one_line(tmp_path, reply, message):
    with serving(lambda *_: reply) as url, pytest.raises(InputError, match=message) as caught:
        fetch(url, tmp_path, endpoint_retries=1)
    assert str(caught.value).startswith(url) and "\n" not in str(caught.value)


def test_a_silent_server_times_out(tmp_path):
    released = threading.Event()
    with serving(lambda *_: released.wait() and None) as url:
        try:
            with pytest.raises(InputError, match="timed out"):
                fetch(url, tmp_path, endpoint_timeout=1, endpoint_retries=0)
        finally:
            released.set()


def test_a_failed_run_resumes_without_asking_twice(tmp_path):
    answered, broken = [], True

    def answer(_, body):
        if broken and len(answered) == 3:
            return 503, {}, b""
        answered.append(body)
        return honest(body, 7, headers={"X-SPARQL-MaxRows": 7})

    with serving(answer) as url:
        with pytest.raises(InputError, match="Run again to resume"):
            fetch(url, tmp_path, endpoint_retries=0)
        broken = False
        assert fetch(url, tmp_path) == sorted(PAIRS)
    assert len(answered) == len(set(answered)) > 3


def test_queries_are_paced(tmp_path, waits):
    queries = []
    with serving(lambda _, body: queries.append(body) or honest(body)) as url:
        fetch(url, tmp_path, endpoint_pause=1000)
    assert waits == [pytest.approx(1000, abs=100)] * (len(queries) - 1)


SECRET = "sésame-4711"
BASIC = "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()
LOGINS = {
    "password": ({"USER": "ann", "PASSWORD": SECRET}, ("/", BASIC)),
    "netrc": ({}, ("/", BASIC)),
    "token": ({"TOKEN": "t-4711\n"}, ("/", "Bearer t-4711")),
    "key": ({"QUERY": "apikey=k-4711"}, ("/?apikey=k-4711", None)),
}


@pytest.fixture(params=LOGINS)
def login(request, tmp_path, monkeypatch):
    """Sets one kind of credentials. Gives the path and Authorization header that they should lead to."""
    variables, sent = LOGINS[request.param]
    for name, value in variables.items():
        monkeypatch.setenv(f"DIALOOM_ENDPOINT_{name}", value)
    netrc = "" if variables else f"machine 127.0.0.1 login ann password {SECRET}"
    (tmp_path / "netrc").write_text(netrc, "utf-8")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    return sent


@pytest.fixture
def heard(monkeypatch):
    """The port, path and Authorization header of each request that a server answers."""
    requests, respond = [], BaseHTTPRequestHandler.send_response

    def record(self, status):
        requests.append((self.server.server_port, self.path, self.headers["Authorization"]))
        respond(self, status)

    monkeypatch.setattr(BaseHTTPRequestHandler, "send_response", record)
    return requests


def test_credentials_are_sent_and_not_kept(tmp_path, login, heard):
    with serving(lambda _, body: honest(body)) as url:
        assert fetch(url, tmp_path / "cache") == sorted(PAIRS)
    assert {request[1:] for request in heard} == {login}
    assert not any(b"4711" in gzip.decompress(path.read_bytes()) for path in (tmp_path / "cache").iterdir())


def test_an_error_repeats_no_credentials(tmp_path, login, heard):
    def echo(path, _):
        secret = SECRET if login[1] == BASIC else login[1]
        return 401, {}, f"Refused {path} with {secret}".encode()

    with serving(echo) as url, pytest.raises(InputError, match=r"Refused.*correct the login") as caught:
        fetch(url, tmp_path)
    assert "-4711" not in str(caught.value)


@pytest.mark.parametrize("status", [301, 303, 307])
def test_a_redirect_keeps_the_query_and_takes_no_credentials_to_another_server(
    tmp_path, login, heard, status
):
    with (
        serving(lambda _, body: honest(body)) as new,
        serving(lambda *_: (status, {"Location": new}, b"")) as old,
    ):
        assert fetch(old, tmp_path, endpoint_batch=50) == sorted(PAIRS)
    assert {request[1:] for request in heard if new.endswith(f":{request[0]}")} == {("/", None)}


@pytest.mark.parametrize(
    "url", ["http://ann:k-4711@127.0.0.1/sparql", "http://127.0.0.1/sparql?api_key=k-4711"]
)
def test_a_secret_in_the_url_is_refused(url):
    with pytest.raises(ValueError, match="DIALOOM_ENDPOINT_"):
        GraphSettings(endpoint=url)
