"""Downloads each source URL once."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from dialoom.core.errors import InputError
from dialoom.core.writing import replacing_file
from pipeline.execution.console import progress
from pipeline.execution.outputs import sha256
from pipeline.workspace import layout

TIMEOUT_SECONDS = 60
_SCHEMES = ("http://", "https://")
_RETRY = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 502, 503, 504), raise_on_status=False)
_WEB_PAGE = re.compile(rb"<(!doctype html|html[\s>])", re.IGNORECASE)


def fetch_all(urls: Mapping[str, str | None], folder: Path = layout.DOWNLOADS) -> list[Path]:
    """The local copy of each URL. `urls` maps a URL to the SHA-256 that its file must have, or to None."""
    return [_fetch(url, digest and digest.strip().lower(), folder) for url, digest in sorted(urls.items())]


def local_copy(url: str, folder: Path = layout.DOWNLOADS) -> Path:
    """Where a URL's file is kept. It keeps its name, by which readers know its format."""
    name = re.sub(r"[^\w.=+-]", "_", unquote(urlsplit(url).path.rpartition("/")[2])).lstrip(".")
    return folder / hashlib.sha256(url.encode()).hexdigest()[:16] / (name[-100:] or "download")


def _fetch(url: str, digest: str | None, folder: Path) -> Path:
    if not url.startswith(_SCHEMES):
        raise InputError(f"{url}: not an http or https URL. Put local files in the input folder.")
    if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise InputError(f"{url}: '{digest}' is not a SHA-256. Give 64 hexadecimal digits, or null.")
    path = local_copy(url, folder)
    if path.exists() and (not digest or sha256(path) == digest):
        return path
    with replacing_file(path) as draft:
        try:
            _download(url, draft)
        except requests.RequestException as error:
            raise InputError(f"{url}: {_cause(error)}. Check the URL and try again.") from None
        if digest and (found := sha256(draft)) != digest:
            raise InputError(f"{url}: the file's SHA-256 is {found}, not {digest}. Check both.")
    return path


def _download(url: str, path: Path) -> None:
    with requests.Session() as session, progress(path.name, "B") as on_progress, path.open("wb") as file:
        for scheme in _SCHEMES:
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        headers = {"Accept-Encoding": "identity"}
        response = session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        for chunk in response.iter_content(2**20):
            if not file.tell() and _WEB_PAGE.search(chunk[:512]):
                raise InputError(
                    f"{url}: the server sent a web page, not the file. The link may be dead or need a "
                    "sign-in: download the file in a browser and put it in the input folder."
                )
            file.write(chunk)
            on_progress(file.tell(), size)


def _cause(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off"
    return f"the server could not be reached ({type(error).__name__})"
