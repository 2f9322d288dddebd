import hashlib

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
