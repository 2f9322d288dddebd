"""The five text commands as endpoints. Each runs the code of its command's --jsonl."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any, Literal, NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from pipeline.cli import COMMANDS
from pipeline.execution.serving import Answer, answer_each, parse_line
from pipeline.server.errors import RefusalError
from pipeline.server.site import Current, Part, Site

MOST_WAITING = 512
PAUSE_SECONDS = 0.003
# Two threads that import one large library at once can see it half made.
IMPORTING = Lock()


class Described(BaseModel, extra="allow"):
    """The keys that an answer always has. It may have more."""


class Mention(Described):
    start: int = Field(description="Counted in Unicode code points.")
    end: int
    iri: str | None
    item_id: str | None


class Mentions(Described):
    mentions: list[Mention]


class ProfileValue(Described):
    key: str | None
    start: int | None
    end: int | None


class ProfileLabel(ProfileValue):
    statement: ProfileValue | None = Field(None, description="A value that nobody asked for.")


class Item(Described):
    id: str
    title: str
    score: float


class Recommendations(Described):
    items: list[Item] = Field(description="Best first.")


class KbrdReply(Recommendations):
    reply: str
    guard: Literal["crisis", "bot"] | None


class ProfileReply(Described):
    reply: str
    key: str | None
    guard: Literal["crisis", "bot"] | None


class Command(NamedTuple):
    parts: tuple[Part, ...]  # it runs on the first of these that is built
    answer: type[Described]
    config_files: tuple[str, ...] = ()
    batch: int = 64


# A bot answers one request at a time: a batch would make each wait for all, and save little.
TEXT_COMMANDS = {
    "recommend": Command(("recommender",), Recommendations),
    "chat kbrd": Command(("responder",), KbrdReply, ("guard",), batch=1),
    "chat profile": Command(("profile",), ProfileReply, ("guard", "profile"), batch=1),
    "annotate entities": Command(("knowledge", "recommender"), Mentions),
    "annotate profiles": Command(("profiles",), ProfileLabel),
}


class Outcome(NamedTuple):
    echoed: Answer
    answer: Answer | str  # or the reason why the request is refused


class Service:
    """Answers one command's requests in a thread, those that are waiting as one batch."""

    def __init__(self, name: str, site: Site) -> None:
        self.name, self.site, self.command = name, site, TEXT_COMMANDS[name]
        self.module = import_module(COMMANDS[name])
        self.path = "/" + name.replace(" ", "/")
        self._answerer = Current(self._load)
        self._waiting: deque[tuple[bytes, asyncio.Future[Outcome]]] = deque()
        self._worker: asyncio.Task[None] | None = None

    def lack(self) -> str | None:
        return self.site.lack(*self.command.parts)

    def answerer(self) -> Callable[[Sequence[Any]], Sequence[Answer]]:
        files = map(self.site.config_file, self.command.config_files)
        return self._answerer.of(self.site.folder(*self.command.parts), *files)

    async def ask(self, body: bytes) -> Outcome:
        if len(self._waiting) >= MOST_WAITING:
            raise RefusalError(429, f"{MOST_WAITING} requests are waiting. Try again.", "rate_limit_exceeded")
        outcome: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((body, outcome))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await outcome

    async def _work(self) -> None:
        while self._waiting:
            await self._let_batch_fill()
            batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), self.command.batch))]
            try:
                results: list[Any] = await asyncio.to_thread(self._answer, [body for body, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, outcome), result in zip(batch, results, strict=True):
                if outcome.cancelled():
                    continue
                if isinstance(result, Exception):
                    outcome.set_exception(result)
                else:
                    outcome.set_result(result)

    async def _let_batch_fill(self) -> None:
        """Wait while requests keep coming. A batch has a fixed cost of several requests' worth."""
        seen = 0
        while seen < len(self._waiting) < self.command.batch:
            seen = len(self._waiting)
            await asyncio.sleep(PAUSE_SECONDS)

    def _answer(self, bodies: list[bytes]) -> list[Outcome]:
        answer, model = self.answerer(), self.module.request_model()
        parsed = [parse_line(model, body) for body in bodies]
        answers = iter(
            answer_each(answer, [request for _, request in parsed if not isinstance(request, str)])
        )
        return [
            Outcome(echoed, request if isinstance(request, str) else next(answers))
            for echoed, request in parsed
        ]

    def _load(self, folder: Path, *files: Path | None) -> Callable[[Sequence[Any]], Sequence[Answer]]:
        options: dict[str, Any] = dict(zip(self.command.config_files, files, strict=True))
        with IMPORTING:
            if "guard" in options:
                from train.guard.guard import Guard

                options["guard"] = Guard(options["guard"])
            return self.module.load_answerer(folder, **options)


class Refused(BaseModel):
    error: str


def text_routes(services: dict[str, Service]) -> APIRouter:
    router = APIRouter(tags=["Text commands"])
    for service in services.values():
        router.add_api_route(
            service.path,
            _endpoint(service),
            methods=["POST"],
            name=service.name,
            description=service.module.run.__doc__.partition("\n")[0],
            responses={200: {"model": service.command.answer}, "4XX": {"model": Refused}},
        )
    return router


def _endpoint(service: Service) -> Callable[[Request], Any]:
    async def answer(request: Request) -> JSONResponse:
        echoed, result = await service.ask(await request.body())
        if isinstance(result, str):
            return JSONResponse(echoed | {"error": result}, 400)
        return JSONResponse(echoed | result)

    return answer


def describe_requests(document: dict[str, Any], services: dict[str, Service]) -> None:
    """Add the request models to an OpenAPI document. Their modules import torch, so the routes don't name them."""
    for service in services.values():
        prefix = service.name.title().replace(" ", "")
        reference = f"#/components/schemas/{prefix}"
        with IMPORTING:
            schema = service.module.request_model().model_json_schema(ref_template=reference + "{model}")
        schema["properties"]["id"] = {"description": "Copied to the answer."}
        parts = schema.pop("$defs", {}) | {"Request": schema}
        document["components"]["schemas"] |= {prefix + name: part for name, part in parts.items()}
        content = {"application/json": {"schema": {"$ref": reference + "Request"}}}
        document["paths"][service.path]["post"]["requestBody"] = {"required": True, "content": content}
