import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from dialoom.core.errors import InputError
from pipeline.execution.serving import MAX_LINE_BYTES, serve_jsonl, typed_lines


class Request(BaseModel):
    text: str


def echo(requests):
    if any(request.text == "refuse" for request in requests):
        raise InputError("refused")
    return [{"text": request.text} for request in requests]


def serve(data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        patch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO()))
        serve_jsonl(Request, echo)
        return [json.loads(line) for line in sys.stdout.buffer.getvalue().split(b"\n")[:-1]]


@given(st.lists(st.text().filter(lambda text: text != "refuse")), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_every_request_is_answered_in_order(texts, line_end):
    lines = line_end.join(json.dumps({"text": text}, ensure_ascii=False) for text in texts)
    assert serve(lines.encode("utf-8-sig" if texts else "utf-8")) == [{"text": text} for text in texts]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "Invalid JSON"),
        (b'{"txt": "a"}', "txt: unknown field; did you mean 'text'?"),
        (b'{"text": "a", "colour": 1}', "colour: unknown field; remove it"),
        (b"{}", "text: Field required"),
        (b"[]", "expected a JSON object"),
        (b'{"text": "\xff"}', "Invalid JSON"),
        (b'{"text": "refuse"}', "refused"),
        (b"[" * 100_000, "Invalid JSON"),
        (b'{"text": "' + b"a" * 10_001 + b'"}', "limit of 10,000"),
        (b"a" * 3 * MAX_LINE_BYTES, "limit of 1,048,576 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_gets_an_error_and_later_lines_are_answered(line, cause):
    first, bad, last = serve(b'{"text": "a"}\n' + line + b'\n{"text": "b"}\n')
    assert (first, last) == ({"text": "a"}, {"text": "b"})
    assert bad["error"].startswith("standard input, line 2: ")
    assert cause in bad["error"]


def test_typed_text_has_the_same_limit():
    with pytest.raises(InputError, match="limit of 10,000"):
        list(typed_lines("a" * 10_001))


@pytest.mark.parametrize("name", [7, "a-1", None, 2**70, {"user": 3}])
def test_an_id_comes_back_with_answers_and_with_errors(name):
    lines = [{"id": name, "text": "a"}, {"id": name, "txt": "a"}, {"id": name, "text": "refuse"}]
    good, *bad = serve("\n".join(map(json.dumps, lines)).encode())
    assert good == {"id": name, "text": "a"}
    assert [(answer["id"], "error" in answer) for answer in bad] == [(name, True)] * 2
