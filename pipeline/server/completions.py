"""OpenAI's models and chat completions, over `chat kbrd` and `chat profile`."""

import json
import re
import time
from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal
from uuid import uuid4

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from pipeline.server.errors import RefusalError
from pipeline.server.text_commands import Service

MODELS = {"kbrd": "chat kbrd", "profile": "chat profile"}
MOST_MESSAGES = 1_000
# Stands for a token: a Chinese character or a word, with the space before it.
PIECE = re.compile(r"\s*(?:[\u3000-\u9fff]|[^\s\u3000-\u9fff]+)|\s+")


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[TextPart] | str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content)
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionRequest(BaseModel):
    """Other fields, such as `temperature`, and the messages of other roles are accepted and have no effect."""

    model: str = Field(description="kbrd or profile.")
    messages: list[ChatMessage] = Field(min_length=1, max_length=MOST_MESSAGES)
    profile: dict[str, Any] | None = Field(None, description="Replaces the profile bot's default profile.")
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None

    @property
    def spoken(self) -> list[ChatMessage]:
        """A message that only called a tool has no content."""
        return [m for m in self.messages if m.role in ("user", "assistant") and m.content is not None]


def completion_routes(services: dict[str, Service]) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["OpenAI"])

    def service_of(model: str) -> Service:
        if model not in MODELS:
            raise RefusalError(
                404, f"There is no model {model!r:.60}. Ask for kbrd or profile.", "model_not_found"
            )
        return services[MODELS[model]]

    @router.get("/models")
    def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [get_model(name) for name in MODELS if not service_of(name).lack()]}

    @router.get("/models/{model}")
    def get_model(model: str) -> dict[str, Any]:
        service = service_of(model)
        trained = service.site.folder(*service.command.parts).stat().st_mtime
        return {"id": model, "object": "model", "created": int(trained), "owned_by": "dialoom"}

    @router.post("/chat/completions")
    async def complete_chat(request: CompletionRequest) -> Response:
        """The command's whole answer, with its items or its key, is under `dialoom`."""
        service, line = service_of(request.model), json.dumps(_as_command(request), ensure_ascii=False)
        _, answer = await service.ask(line.encode(errors="backslashreplace"))
        if isinstance(answer, str):
            raise RefusalError(400, answer)
        head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": request.model}
        if request.stream:
            events = [
                json.dumps(head | {"object": "chat.completion.chunk"} | c) for c in _chunks(request, answer)
            ]
            return Response(
                "".join(f"data: {data}\n\n" for data in [*events, "[DONE]"]), media_type="text/event-stream"
            )
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": answer["reply"]},
            "finish_reason": "stop",
        }
        body = {"object": "chat.completion", "choices": [choice], "usage": _usage(request, answer)}
        return JSONResponse(head | body | {"dialoom": answer})

    return router


def _as_command(request: CompletionRequest) -> dict[str, Any]:
    spoken = request.spoken
    if not spoken or spoken[-1].role != "user":
        raise RefusalError(400, "messages: the last one must be the user's.")
    # One speaker's messages in a row are one turn, so the guard sees all that is unanswered.
    turns = [(role, "\n".join(m.text for m in run)) for role, run in groupby(spoken, lambda m: m.role)]
    if request.model == "kbrd":
        roles = {"user": "seeker", "assistant": "recommender"}
        return {"turns": [{"role": roles[role], "text": text} for role, text in turns]}
    # The bot's history alternates, from the user's.
    texts = [text for _, text in turns]
    *history, post = texts if spoken[0].role == "user" else ["", *texts]
    return {"post": post, "history": history, "profile": request.profile}


def _chunks(request: CompletionRequest, answer: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The guard must see a reply whole, so it is cut up only once it is chosen."""
    pieces = [{"content": piece} for piece in PIECE.findall(answer["reply"])]
    for delta in [{"role": "assistant", "content": ""}, *pieces]:
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "dialoom": answer}
    if request.stream_options and request.stream_options.include_usage:
        yield {"choices": [], "usage": _usage(request, answer)}


def _usage(request: CompletionRequest, answer: dict[str, Any]) -> dict[str, int]:
    read = sum(len(PIECE.findall(message.text)) for message in request.spoken)
    written = len(PIECE.findall(answer["reply"]))
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
