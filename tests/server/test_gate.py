"""Who may use the server. Every request here goes to the test's own server; only its headers vary."""

import openai
import pytest

import dialoom
from dialoom import InputError
from pipeline.server.app import listen

TOKEN = "a-secret-of-enough-letters"
SEARCH = "/page/browse/dialogs"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example:8000", "Origin": "http://localhost.other.example:8000"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
    ],
)
def test_only_our_own_page_and_programs_are_let_in(client, headers, status):
    assert client.get(SEARCH, headers=headers).status_code == status
    saving = client.put("/page/review/catalogue", headers=headers, json={})
    assert saving.status_code == (403 if status == 403 else 400)


def test_the_page_may_load_nothing_from_elsewhere_and_is_never_framed(client):
    policy = client.get("/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
    assert client.get("/static/app.py").status_code == client.get("/docs").status_code == 404


def test_a_token_guards_all_data(serve, sample_workspace):
    client = serve(sample_workspace, TOKEN)
    assert [client.get(path).status_code for path in ("/", "/health", SEARCH, "/page/site")] == [
        200,
        200,
        401,
        401,
    ]
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "my-laptop:8000"}
    assert client.get(SEARCH, headers=right).status_code == 200
    assert client.get(SEARCH, headers=right | {"Origin": "https://other.example"}).status_code == 403
    assert openai.OpenAI(base_url=f"{client.address}/v1", api_key=TOKEN).models.list().data
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{client.address}/v1", api_key=TOKEN + "x").models.list()


def test_a_body_without_a_stated_length_has_the_same_limit(client):
    assert client.post("/recommend", content=iter([b" " * 2**18] * 5)).status_code == 413


def test_a_fault_of_ours_logs_no_text(serve, sample_workspace, capsys):
    def fail(requests):
        raise KeyError(requests[0].text)

    client, private = serve(sample_workspace), "my private words"
    client.app.state.services["annotate entities"].answerer = lambda: fail
    assert client.post("/annotate/entities", json={"text": private}).status_code == 500
    logged = capsys.readouterr().err
    assert "KeyError" in logged and private not in logged


def test_it_refuses_to_start_unsafely_or_in_vain(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no workspace, release or model"):
        dialoom.run("serve", folder=tmp_path)
    with listen("127.0.0.1", 0, None) as taken, pytest.raises(InputError, match="another --port"):
        listen("127.0.0.1", taken.getsockname()[1], None)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    for host in ("0.0.0.0", "", "::", "my-laptop"):
        with pytest.raises(InputError, match="DIALOOM_TOKEN"):
            listen(host, 0, None)
    with pytest.raises(InputError, match="16 or more"):
        listen("0.0.0.0", 0, "1234")
