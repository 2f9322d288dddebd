"""Sorts what `init` was given into files, URLs and an endpoint."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urldefrag, urlsplit

from dialoom.core.errors import InputError
from pipeline.presets import PRESETS
from pipeline.scaffold import Sources


def gather_sources(
    dialogs: Sequence[str] = (),
    graph: Sequence[str] = (),
    pairs: Sequence[Path] = (),
    releases: Sequence[str] = (),
    preset: str | None = None,
) -> Sources:
    params: dict[str, dict[str, Any]] = dict(PRESETS[preset]) if preset else {}
    files = {"pairs": [Path(path) for path in pairs]}
    for name, given in (("dialogs", dialogs), ("graph", graph)):
        if given:  # in place of the preset's
            remote = [str(source) for source in given if str(source).startswith(("http://", "https://"))]
            files[name] = [Path(source) for source in given if str(source) not in remote]
            params[f"import_{name}"] = _remote_settings(remote, may_be_endpoint=name == "graph")
    return Sources(files, params, releases)


def _remote_settings(addresses: Sequence[str], may_be_endpoint: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for address in addresses:
        url, fragment = urldefrag(address)
        if may_be_endpoint and not PurePosixPath(urlsplit(url).path).suffix:
            if settings.setdefault("endpoint", url) != url:
                raise InputError(
                    f"{url}: a second SPARQL endpoint. Give one; a dump's URL ends in a file type."
                )
        else:
            settings.setdefault("urls", {})[url] = fragment.removeprefix("sha256=") or None
    return settings
