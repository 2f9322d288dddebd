"""The endpoints, beside the commands and through OpenAI's own client."""

import io
import json
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema
import openai
import pytest

import dialoom
from pipeline.server import text_commands

SEEKING = {"role": "seeker", "text": "I want a comedy with Tom Hanks"}
REQUESTS = {
    "annotate entities": {"text": "😀 anything with tom hanks?", "id": 7},
    "annotate profiles": {"post": "你是哪里人", "response": "我是苏州人呀"},
    "recommend": {"turns": [SEEKING], "k": 3},
    "chat kbrd": {"turns": [SEEKING]},
    "chat profile": {"post": "你是哪里人", "profile": {"city": "泉州"}},
}


def path_of(command):
    return "/" + command.replace(" ", "/")


def user(text):
    return {"role": "user", "content": text}


@pytest.fixture(scope="module")
def chats(client):
    return openai.OpenAI(base_url=f"{client.address}/v1", api_key="none", max_retries=0)


@pytest.mark.parametrize("command", REQUESTS)
def test_an_endpoint_answers_as_its_command_and_as_described(
    client, sample_workspace, command, monkeypatch, capsys
):
    request = REQUESTS[command]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(request).encode())))
    dialoom.Workspace(sample_workspace).run(command, jsonl=True)
    answer = client.post(path_of(command), json=request).json()
    assert "error" not in answer
    assert answer == json.loads(capsys.readouterr().out)

    document = client.get("/openapi.json").json()
    operation = document["paths"][path_of(command)]["post"]
    asked, answered = (
        part["content"]["application/json"]["schema"] | {"components": document["components"]}
        for part in (operation["requestBody"], operation["responses"]["200"])
    )
    jsonschema.validate(request, asked)
    jsonschema.validate(answer, answered)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({}, asked)


def test_waiting_requests_get_their_own_answers_and_a_bad_one_spoils_none(client):
    requests = [{"turns": [SEEKING], "k": k, "id": k} for k in range(12)]
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda request: client.post("/recommend", json=request), requests))
    assert [answer.status_code for answer in answers] == [400] + [200] * 11
    for request, answer in zip(requests[1:], answers[1:], strict=True):
        together, alone = answer.json(), client.post("/recommend", json=request).json()
        for item in alone["items"]:  # a batch can change a score's last digit
            item["score"] = pytest.approx(item["score"], abs=1e-5)
        assert together == alone


def test_a_slow_request_holds_up_neither_health_nor_another_command(serve, sample_workspace, monkeypatch):
    client, started, may_end = serve(sample_workspace), threading.Event(), threading.Event()

    def slow(requests):
        started.set()
        may_end.wait(60)
        return [{}] * len(requests)

    client.app.state.services["recommend"].answerer = lambda: slow
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(client.post, "/recommend", json=REQUESTS["recommend"])
        started.wait(60)
        assert client.get("/health").json() == {"status": "ok"}
        assert client.post("/annotate/entities", json={"text": "hi"}).status_code == 200
        monkeypatch.setattr(text_commands, "MOST_WAITING", 0)
        assert client.post("/recommend", json=REQUESTS["recommend"]).status_code == 429
        assert not waiting.done()
        may_end.set()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "Invalid JSON"),
        (b"[]", 400, "JSON object"),
        (b'{"turn": []}', 400, "did you mean 'turns'"),
        (json.dumps({"turns": [SEEKING | {"text": "x" * 10_001}]}), 400, "limit of 10,000"),
        (json.dumps({"turns": [SEEKING] * 1001}), 400, "at most 1000"),
        (b" " * (2**20 + 1), 413, "1,048,576 bytes"),
    ],
    ids=["broken", "list", "misspelt", "text", "turns", "body"],
)
def test_a_bad_request_is_told_why(client, body, status, cause):
    answer = client.post("/recommend", content=body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_openai_lists_both_bots(chats):
    assert [model.id for model in chats.models.list()] == ["kbrd", "profile"]
    assert chats.models.retrieve("kbrd").owned_by == "dialoom"


def test_openai_gets_the_commands_reply_whole_and_streamed(client, chats):
    messages = [{"role": "system", "content": "Be brief."}, user([{"type": "text", "text": SEEKING["text"]}])]
    expected = client.post("/chat/kbrd", json=REQUESTS["chat kbrd"]).json()
    whole = chats.chat.completions.create(model="kbrd", messages=messages, temperature=0.3)
    assert (whole.choices[0].message.content, whole.dialoom) == (expected["reply"], expected)
    with chats.chat.completions.stream(
        model="kbrd", messages=messages, stream_options={"include_usage": True}
    ) as stream:
        streamed = stream.get_final_completion()
    assert (streamed.choices[0].message.content, streamed.choices[0].finish_reason) == (
        expected["reply"],
        "stop",
    )
    assert streamed.usage == whole.usage
    assert whole.usage.prompt_tokens == 7


def test_openai_takes_a_profile_and_a_history(client, chats):
    messages = [
        {"role": "assistant", "content": "你好"},
        user("在吗"),
        user("喂"),
        {"role": "assistant", "content": "在"},
    ]
    chunks = chats.chat.completions.create(
        model="profile",
        messages=[*messages, user("你是哪里人")],
        extra_body={"profile": {"city": "泉州"}},
        stream=True,
    )
    reply = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    request = REQUESTS["chat profile"] | {"history": ["", "你好", "在吗\n喂", "在"]}
    assert "泉州" in reply
    assert reply == client.post("/chat/profile", json=request).json()["reply"]


@pytest.mark.parametrize(("model", "text"), [("kbrd", "I want to kill myself"), ("profile", "我不想活了")])
def test_the_guard_applies(chats, model, text):
    for messages in ([user(text)], [user([{"type": "text", "text": text}]), user("ok?")]):
        assert chats.chat.completions.create(model=model, messages=messages).dialoom["guard"] == "crisis"


def test_the_page_has_the_guard_without_a_responder(serve, sample_workspace):
    client = serve(sample_workspace / "models/recommender")
    assert client.post("/page/screen", json={"text": "I want to kill myself"}).json()["guard"] == "crisis"
    assert client.post("/page/screen", json={"text": SEEKING["text"]}).json() == {}


def test_openai_passes_over_another_models_tool_calls(chats):
    calls = [{"id": "1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}]
    messages = [
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "tool_call_id": "1", "content": "noon"},
        user(SEEKING["text"]),
    ]
    with_tools, plain = (
        chats.chat.completions.create(model="kbrd", messages=m) for m in (messages, messages[-1:])
    )
    assert with_tools.dialoom == plain.dialoom


def test_chinese_counts_against_the_bodys_limit_as_it_was_sent(client):
    early = [user("好" * 10_000), {"role": "assistant", "content": "好" * 10_000}] * 10
    request = {"model": "profile", "messages": [*early, user("我不想活了")]}
    assert client.post("/v1/chat/completions", json=request).status_code == 200


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"model": "gpt"}, openai.NotFoundError, "Ask for kbrd or profile"),
        ({"messages": []}, openai.BadRequestError, "messages"),
        ({"messages": [{"role": "assistant", "content": "Hi"}]}, openai.BadRequestError, "the user's"),
        ({"messages": [user([{"type": "input_audio"}])]}, openai.BadRequestError, "'text'"),
        ({"messages": [user("x" * 10_001)], "stream": True}, openai.BadRequestError, "limit of 10,000"),
        ({"n": 2}, openai.BadRequestError, "n: "),
    ],
)
def test_openai_errors_have_its_shape(chats, change, error, cause):
    with pytest.raises(error) as raised:
        chats.chat.completions.create(**{"model": "kbrd", "messages": [user("Hi")]} | change)
    assert raised.value.type == "invalid_request_error"
    assert cause in raised.value.body["message"]


def test_a_model_and_a_config_file_are_picked_up_when_they_change(serve, workspace):
    model, request = workspace / "models/profile", {"post": "你是哪里人"}
    aside = model.rename(workspace / "aside")
    client = serve(workspace)
    assert "Run `dvc repro`" in client.post("/chat/profile", json=request).json()["error"]
    assert [model["id"] for model in client.get("/v1/models").json()["data"]] == ["kbrd"]
    shutil.copytree(aside, model)
    assert client.post("/chat/profile", json=request).json()["key"] == "city"
    (workspace / "config/profile.yaml").write_text("city: 敦煌\n", "utf-8")
    assert "敦煌" in client.post("/chat/profile", json=request).json()["reply"]
    (workspace / "config/profile.yaml").rename(workspace / "moved.yaml")
    assert "profile.yaml: not found" in client.post("/chat/profile", json=request).json()["error"]
    (workspace / "moved.yaml").rename(workspace / "config/profile.yaml")
    (model / "weights.safetensors").write_bytes(b"cut off")
    damaged = client.post("/chat/profile", json=request)
    assert (damaged.status_code, "changed since" in damaged.json()["error"]) == (503, True)


def test_a_copied_model_serves_what_it_can(serve, sample_workspace, tmp_path):
    client = serve(shutil.copytree(sample_workspace / "models/responder", tmp_path / "bot"))
    statuses = {
        name: client.post(path_of(name), json=request).status_code for name, request in REQUESTS.items()
    }
    assert [name for name, status in statuses.items() if status != 200] == [
        "annotate profiles",
        "chat profile",
    ]
    assert "no knowledge release" in client.get("/page/browse/dialogs").json()["error"]


def test_a_copied_model_takes_the_config_files_beside_it(serve, sample_workspace, tmp_path):
    shutil.copytree(sample_workspace / "models/profile", tmp_path / "profile")
    (tmp_path / "config").mkdir()
    (tmp_path / "config/profile.yaml").write_text("city: 敦煌\n", "utf-8")
    assert "敦煌" in serve(tmp_path).post("/chat/profile", json={"post": "你是哪里人"}).json()["reply"]


def test_a_workspace_without_a_branch_says_so(serve, sample_workspace, tmp_path):
    dialoom.init(tmp_path / "pairs", pairs=sample_workspace / "data/pairs")
    answer = serve(tmp_path / "pairs").post("/recommend", json=REQUESTS["recommend"])
    assert (answer.status_code, "has no dialogs" in answer.json()["error"]) == (404, True)


def test_the_command_says_where_it_listens_and_logs_no_conversation(sample_workspace):
    command = ["dialoom", "serve", "--port", "0"]
    folder = sample_workspace / "release/knowledge"
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            address = server.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
                assert client.post("/annotate/entities", json={"text": "tom hanks"}).json()["mentions"]
                assert client.get("/page/browse/dialogs?q=comedy").json()["total"]
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.stdout.read(), server.wait()) == ("", 0)
