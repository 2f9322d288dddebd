import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dialoom.core.errors import InputError
from pipeline.workspace.downloads import fetch_all
from tests.loopback import serving

CONTENT = b"<urn:a> <urn:b> <urn:c> .\n"
DIGEST = hashlib.sha256(CONTENT).hexdigest()


def test_a_file_is_downloaded_once_and_keeps_its_name(tmp_path):
    asked = []
    with serving(lambda path, _: asked.append(path) or (200, {}, CONTENT)) as server:
        url = f"{server}/dumps/..%2Fobjects_lang=en.ttl?raw=1"
        (first,) = fetch_all({url: None}, tmp_path)
        assert fetch_all({url: DIGEST.upper()}, tmp_path) == [first]
        assert len(asked) == 1
        first.write_bytes(b"damaged")
        assert fetch_all({url: DIGEST}, tmp_path)[0].read_bytes() == CONTENT
    assert first.name.endswith("objects_lang=en.ttl") and first.resolve().is_relative_to(tmp_path)


def test_a_busy_server_is_asked_again_and_a_redirect_followed(tmp_path):
    replies = [(503, {}, b""), (302, {"Location": "/moved"}, b""), (200, {}, CONTENT)]
    with serving(lambda *_: replies.pop(0)) as server:
        assert fetch_all({f"{server}/a.nt": DIGEST}, tmp_path)[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, {}, b"\n<!DOCTYPE html><title>Sign in</title>"), "sent a web page, not the file"),
        ((200, {}, b"other"), f"SHA-256 is {hashlib.sha256(b'other').hexdigest()}, not {DIGEST}"),
        ((200, {"Content-Length": 999}, CONTENT), "cut off"),
        ((404, {}, b"<html>"), "answered 404"),
    ],
)
def test_a_failed_download_is_explained_and_leaves_no_file(tmp_path, reply, message):
    with serving(lambda *_: reply) as server, pytest.raises(InputError, match=message):
        fetch_all({f"{server}/a.nt": DIGEST}, tmp_path)
    assert not list(tmp_path.rglob("a.nt"))


@pytest.fixture
def guarded(tmp_path, monkeypatch):
    """A server's URL, and the credentials that it was sent. Only /open.nt needs none."""
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append(self.headers["Authorization"])
            allowed = sent[-1] in ("Basic YW5uOnB3", "Bearer t0k") or self.path == "/open.nt"  # ann:pw
            self.send_response(200 if allowed else 401)
            self.end_headers()
            self.wfile.write(CONTENT)

    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()


@pytest.mark.parametrize("variables", [{}, {"USER": "ann", "PASSWORD": "pw"}, {"TOKEN": "t0k"}])
def test_the_advice_after_a_refusal(guarded, tmp_path, monkeypatch, variables):
    server, _ = guarded
    with pytest.raises(InputError, match=r"401 .*\.netrc.*DIALOOM_DOWNLOAD_USER"):
        fetch_all({f"{server}/a.nt": None}, tmp_path)
    for name, value in variables.items():
        monkeypatch.setenv(f"DIALOOM_DOWNLOAD_{name}", value)
    if not variables:
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password pw")
    assert fetch_all({f"{server}/a.nt": None}, tmp_path)[0].read_bytes() == CONTENT


def test_a_secret_goes_neither_to_a_server_that_asks_for_none_nor_into_an_error(
    guarded, tmp_path, monkeypatch
):
    server, sent = guarded
    monkeypatch.setenv("DIALOOM_DOWNLOAD_TOKEN", "wrong")
    fetch_all({f"{server}/open.nt": None}, tmp_path)
    assert sent == [None]
    with pytest.raises(InputError) as refusal:
        fetch_all({f"{server.replace('//', '//bob:s3cret@')}/a.nt": None}, tmp_path)
    assert "s3cret" not in str(refusal.value)
