"""Downloads each source URL once."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry
from requests.auth import HTTPBasicAuth

from dialoom.core.errors import InputError
from dialoom.core.writing import replacing_file
from pipeline.execution.console import progress
from pipeline.execution.outputs import sha256, shareable
from pipeline.execution.watch import watch_path
from pipeline.workspace import layout

TIMEOUT_SECONDS = 60
_SCHEMES = ("http://", "https://")
_RETRY = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 502, 503, 504), raise_on_status=False)
_REFUSALS = (401, 403)
_WEB_PAGE = re.compile(rb"<(!doctype html|html[\s>])", re.IGNORECASE)


def fetch_all(urls: Mapping[str, str | None], folder: Path = layout.DOWNLOADS) -> list[Path]:
    """The local copy of each URL. `urls` maps a URL to the SHA-256 that its file must have, or to None."""
    copies = [_fetch(url, digest and digest.strip().lower(), folder) for url, digest in sorted(urls.items())]
    return list(map(watch_path, copies))


def local_copy(url: str, folder: Path = layout.DOWNLOADS) -> Path:
    """Where a URL's file is kept. It keeps its name, by which readers know its format."""
    name = re.sub(r"[^\w.=+-]", "_", unquote(urlsplit(url).path.rpartition("/")[2])).lstrip(".")
    return folder / hashlib.sha256(url.encode()).hexdigest()[:16] / (name[-100:] or "download")


def _fetch(url: str, digest: str | None, folder: Path) -> Path:
    if not url.startswith(_SCHEMES):
        raise InputError(f"{shareable(url)}: not an http or https URL. Put a local file in the input folder.")
    if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise InputError(
            f"{shareable(url)}: '{digest}' is not a SHA-256. Give 64 hexadecimal digits, or null."
        )
    path = local_copy(url, folder)
    if path.exists() and (not digest or sha256(path) == digest):
        return path
    with replacing_file(path) as draft:
        try:
            _download(url, draft)
        except requests.RequestException as error:
            raise InputError(f"{shareable(url)}: {_explain(error)}") from None
        if digest and (found := sha256(draft)) != digest:
            raise InputError(
                f"{shareable(url)}: the file's SHA-256 is {found}, not {digest}. "
                "If the file is the right one, put its hash in params.yaml."
            )
    return path


def _download(url: str, path: Path) -> None:
    with requests.Session() as session, progress(path.name, "B") as on_progress, path.open("wb") as file:
        for scheme in _SCHEMES:
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        headers = {"Accept-Encoding": "identity"}
        response = session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
        # requests reads .netrc itself. The environment's secret goes only to a server that asks for one.
        if response.status_code in _REFUSALS and (credentials := _credentials()):
            response = session.get(
                url, headers=headers, auth=credentials, stream=True, timeout=TIMEOUT_SECONDS
            )
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        for chunk in response.iter_content(2**20):
            if not file.tell() and _WEB_PAGE.search(chunk[:512]):
                raise InputError(
                    f"{shareable(url)}: the server sent a web page, not the file. The link may be dead or need a "
                    "sign-in: download the file in a browser, put it in the input folder, "
                    "and take the URL out of params.yaml."
                )
            file.write(chunk)
            on_progress(file.tell(), size)


def _credentials() -> Callable[[requests.PreparedRequest], requests.PreparedRequest] | None:
    user, password, token = (
        os.environ.get(f"DIALOOM_DOWNLOAD_{name}") for name in ("USER", "PASSWORD", "TOKEN")
    )

    def with_token(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    return with_token if token else HTTPBasicAuth(user.encode(), (password or "").encode()) if user else None


def _explain(error: requests.RequestException) -> str:
    if (response := error.response) is not None:
        fix = "Check the URL and try again."
        if response.status_code in _REFUSALS:
            fix = (
                "Put your user and password in ~/.netrc, or set DIALOOM_DOWNLOAD_USER and "
                "DIALOOM_DOWNLOAD_PASSWORD, or DIALOOM_DOWNLOAD_TOKEN."
            )
        return f"the server answered {response.status_code} {response.reason}. {fix}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off. Try again."
    return f"the server could not be reached ({type(error).__name__}). Check the URL and try again."
