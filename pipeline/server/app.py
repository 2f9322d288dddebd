"""Puts the endpoints and the page together, and runs them."""

import json
import os
import socket
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import Annotated, Any

import uvicorn
from fastapi import APIRouter, Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from starlette.exceptions import HTTPException

from dialoom.core.errors import DialoomError, InputError
from pipeline.execution.serving import MAX_TEXT_CHARACTERS
from pipeline.server.browse import browse_routes
from pipeline.server.completions import completion_routes
from pipeline.server.errors import RefusalError
from pipeline.server.gate import Gate, is_loopback
from pipeline.server.reruns import Reruns
from pipeline.server.review import Reviewer, review_routes
from pipeline.server.site import PLACES, Site
from pipeline.server.tables import Releases
from pipeline.server.text_commands import IMPORTING, TEXT_COMMANDS, Service, describe_requests, text_routes

STATIC = Path(__file__).with_name("static")
# Stated, because Windows takes them from a registry that other programs change.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
SHORTEST_TOKEN = 16


def create_app(folder: Path, token: str | None = None) -> FastAPI:
    site = Site(folder)
    services = {name: Service(name, site) for name in TEXT_COMMANDS}
    # FastAPI's own pages about the API load their scripts from another site.
    app = FastAPI(title="dialoom", version=version("dialoom"), openapi_url=None)
    app.state.services = services
    app.add_middleware(Gate, token=token)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_exception_handler(HTTPException, _refuse)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/openapi.json", include_in_schema=False)
    def describe() -> dict[str, Any]:
        describe_requests(document := app.openapi(), services)
        return document

    app.include_router(text_routes(services))
    app.include_router(completion_routes(services))
    app.include_router(_page_routes(site), include_in_schema=False)
    return app


def _page_routes(site: Site) -> APIRouter:
    router, releases = APIRouter(), Releases(site)
    files = {path.name: path for path in STATIC.iterdir() if path.suffix in MEDIA_TYPES}

    @router.get("/")
    @router.get("/static/{name}")
    def static_file(name: str = "index.html") -> FileResponse:
        if name not in files:
            raise HTTPException(404)
        return FileResponse(files[name], media_type=MEDIA_TYPES[files[name].suffix])

    @router.get("/page/site")
    def what_is_served() -> dict[str, Any]:
        return {"name": site.root.resolve().name, "lacks": {part: site.lack(part) for part in PLACES}}

    @router.get("/page/profile")
    def default_profile() -> dict[str, Any]:
        from train.profile.profiles import read_profile

        keys = json.loads((site.folder("profile") / "config.json").read_bytes())["keys"]
        return dict.fromkeys(keys, "") | read_profile(site.config_file("profile"), [], keys)

    @router.post("/page/screen")
    def screen(text: Annotated[str, Body(embed=True, max_length=MAX_TEXT_CHARACTERS)]) -> dict[str, str]:
        """The guard's reply, if any, for a chat with a recommender that has no responder."""
        with IMPORTING:
            from train.guard.guard import Guard

        screened = Guard(site.config_file("guard")).screen(text)
        return {"reply": screened.reply, "guard": screened.kind} if screened else {}

    router.include_router(browse_routes(releases), prefix="/page")
    router.include_router(review_routes(Reviewer(releases, Reruns(site))), prefix="/page")
    return router


async def _refuse(request: Request, error: Exception) -> Response:
    """The gate gives FastAPI's own refusals the shape of ours."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid" or len(first["loc"]) == 1:
            raise RefusalError(400, "Expected a JSON object, sent with 'Content-Type: application/json'.")
        raise RefusalError(400, f"{'.'.join(map(str, first['loc'][1:])):.80}: {first['msg']}")
    assert isinstance(error, HTTPException)
    raise RefusalError(error.status_code, f"{error.detail}. /openapi.json lists the endpoints.")


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """Opened here and not by uvicorn, to give a plain error, and to know the port that 0 became."""
    if token and not (
        len(token) >= SHORTEST_TOKEN and token.isascii() and token.isprintable() and " " not in token
    ):
        raise InputError(
            f"The token is easy to guess or hard to send. Use {SHORTEST_TOKEN} or more letters and digits."
        )
    if not token and not is_loopback(host):
        raise InputError(
            f"--host {host}: other machines could read and change this workspace. "
            f"Set DIALOOM_TOKEN to a secret of {SHORTEST_TOKEN} or more letters and digits, or leave --host out."
        )
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"{host}, port {port}: {cause}. Choose another --port or --host.") from None


def server_for(app: FastAPI) -> uvicorn.Server:
    """No access log, since a search is part of its address."""
    return uvicorn.Server(
        uvicorn.Config(app, access_log=False, log_level="error", ws="none", timeout_graceful_shutdown=5)
    )


def load_first_model(app: FastAPI) -> None:
    """In the background. The others load when first asked, and then find torch imported."""

    def load() -> None:
        with suppress(DialoomError, OSError):  # the first request reports it
            for service in app.state.services.values():
                if not service.lack():
                    service.answerer()
                    return

    Thread(target=load, daemon=True).start()
