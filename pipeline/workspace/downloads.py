"""Downloads each source URL once."""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pooch
import requests
from requests.auth import HTTPBasicAuth

from dialoom.core.errors import InputError
from pipeline.execution.console import say
from pipeline.execution.outputs import shareable, watch_path
from pipeline.workspace import layout

BUSY, REFUSED = (429, 502, 503, 504), (401, 403)
PAUSES = (0, 1, 2)  # seconds before each further try
WEB_PAGE = re.compile(rb"<(!doctype html|html[\s>])", re.IGNORECASE)

Credentials = Callable[[requests.PreparedRequest], requests.PreparedRequest]


def fetch_all(urls: Mapping[str, str | None], folder: Path = layout.DOWNLOADS) -> list[Path]:
    """The local copy of each URL. `urls` maps a URL to the SHA-256 that its file must have, or to None."""
    pooch.get_logger().setLevel("ERROR")  # it would print each URL whole
    for url, digest in sorted(urls.items()):
        try:
            _fetch(url, digest and digest.strip().lower(), local_copy(url, folder))
        except (InputError, requests.RequestException) as error:
            raise InputError(f"{shareable(url)}: {_explain(error)}") from None
    return [watch_path(local_copy(url, folder)) for url in sorted(urls)]


def local_copy(url: str, folder: Path = layout.DOWNLOADS) -> Path:
    """Where a URL's file is kept. It keeps its name, by which readers know its format."""
    name = re.sub(r"[^\w.=+-]", "_", unquote(urlsplit(url).path.rpartition("/")[2])).lstrip(".")
    return folder / hashlib.sha256(url.encode()).hexdigest()[:16] / (name[-100:] or "download")


def _fetch(url: str, digest: str | None, path: Path) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("not an http or https URL. Put a local file in the input folder.")
    if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise InputError(f"'{digest}' is not a SHA-256. Give 64 hexadecimal digits, or null.")

    def download(url: str, draft: str, _: object) -> None:
        say(f"Downloading {shareable(url)}")
        _download(url, draft)
        with Path(draft).open("rb") as file:
            if WEB_PAGE.search(file.read(512)):
                raise InputError(
                    "the server sent a web page, not the file. The link may be dead or need a sign-in: download the "
                    "file in a browser, put it in the input folder, and take the URL out of params.yaml."
                )
        if digest and (found := pooch.file_hash(draft)) != digest:
            raise InputError(
                f"the file's SHA-256 is {found}, not {digest}. If it is the right file, put its hash in params.yaml."
            )

    pooch.retrieve(url, digest, path.name, path.parent, downloader=download)


def _download(url: str, target: str) -> None:
    """requests reads .netrc itself. The environment's secret goes only to a server that asks for one."""
    credentials, pauses = None, list(PAUSES)
    options = {"timeout": 60, "chunk_size": 2**20, "headers": {"Accept-Encoding": "identity"}}
    while True:
        try:
            pooch.HTTPDownloader(sys.stderr.isatty(), auth=credentials, **options)(url, target, None)
            return
        except requests.HTTPError as error:
            if error.response.status_code in BUSY and pauses:
                time.sleep(pauses.pop(0))
            elif error.response.status_code in REFUSED and not credentials and _credentials():
                credentials = _credentials()
            else:
                raise


def _credentials() -> Credentials | None:
    def with_token(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    user, password, token = (
        os.getenv(f"DIALOOM_DOWNLOAD_{name}", "") for name in ("USER", "PASSWORD", "TOKEN")
    )
    if token:
        return with_token
    return HTTPBasicAuth(user.encode(), password.encode()) if user else None


def _explain(error: Exception) -> str:
    match error:
        case InputError():
            return str(error)
        case requests.HTTPError(response=response) if response.status_code in REFUSED:
            return (
                f"the server answered {response.status_code} {response.reason}. Put your user and password in "
                "~/.netrc, or set DIALOOM_DOWNLOAD_USER and DIALOOM_DOWNLOAD_PASSWORD, or DIALOOM_DOWNLOAD_TOKEN."
            )
        case requests.HTTPError(response=response):
            return (
                f"the server answered {response.status_code} {response.reason}. Check the URL and try again."
            )
        case requests.exceptions.ChunkedEncodingError():
            return "the download was cut off. Try again."
    return f"the server could not be reached ({type(error).__name__}). Check the URL and try again."
