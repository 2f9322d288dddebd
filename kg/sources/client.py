"""Sends single queries to a SPARQL endpoint: paced, retried, and kept on disk so that a run can resume."""

import gzip
import hashlib
import http.client
import time
import uuid
from pathlib import Path
from typing import Any, Literal
from urllib.error import HTTPError

import tenacity
from pydantic import BaseModel, Field, ValidationError
from SPARQLWrapper import JSON, POST, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import EndPointInternalError, SPARQLWrapperException
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from dialoom.core.errors import InputError
from kg.sources.settings import GraphSettings

MAX_WAIT_SECONDS = 900
MAX_ANSWER_BYTES = 2**28
_PASSING_STATUSES = (408, 429, 502, 503, 504)


class Term(BaseModel, frozen=True):
    type: Literal["uri", "bnode", "literal", "typed-literal"]
    value: str
    language: str | None = Field(None, alias="xml:lang")


Row = dict[str, Term]


class Answer(BaseModel):
    rows: list[Row]
    interrupted: bool = Field(description="The server says that it stopped early.")
    row_cap: bool = Field(description="The server mentions a limit on rows.")


class _Bindings(BaseModel):
    bindings: list[Row]


class _Results(BaseModel):
    results: _Bindings


class _TryAgain(Exception):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class Client:
    def __init__(self, url: str, settings: GraphSettings, cache: Path) -> None:
        self.url, self.settings, self.cache = url, settings, cache
        self._next_start = 0.0

    def ask(self, query: str) -> Answer:
        name = hashlib.sha256(f"{self.url}\n{query}".encode()).hexdigest()
        path = self.cache / f"{name}.json.gz"
        if path.exists():
            return Answer.model_validate_json(gzip.decompress(path.read_bytes()))
        answer = self._ask_patiently(query)
        # An interruption says how busy the server was, so it is not kept.
        if not answer.interrupted:
            self.cache.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{uuid.uuid4().hex}")
            draft.write_bytes(gzip.compress(answer.model_dump_json(by_alias=True).encode(), compresslevel=1))
            draft.replace(path)
        return answer

    def _ask_patiently(self, query: str) -> Answer:
        tries = self.settings.endpoint_retries + 1
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TryAgain),
            stop=tenacity.stop_after_attempt(tries),
            wait=_wait,
            reraise=True,
        )
        try:
            return retrying(self._ask_once, query)
        except _TryAgain as error:
            raise InputError(
                f"{self.url}: {error} (tries: {tries}). Run again to resume; "
                "if the queries are too heavy, lower import_graph.endpoint_batch."
            ) from None

    def _ask_once(self, query: str) -> Answer:
        time.sleep(max(0.0, self._next_start - time.monotonic()))
        self._next_start = time.monotonic() + self.settings.endpoint_pause
        wrapper = SPARQLWrapper(self.url, returnFormat=JSON, agent="dialoom")
        wrapper.setMethod(POST)
        wrapper.setTimeout(self.settings.endpoint_timeout)
        wrapper.setQuery(query)
        try:
            with wrapper.query().response as response:
                return self._read(response)
        except HTTPError as error:
            raise self._refusal(error) from None
        except EndPointInternalError as error:
            raise _TryAgain(f"the server failed ({_server_message(error)})") from None
        except SPARQLWrapperException as error:
            raise InputError(
                f"{self.url}: {type(error).__name__} ({_server_message(error)}). "
                "Check that this is an open SPARQL 1.1 endpoint."
            ) from None
        except (OSError, http.client.HTTPException) as error:
            raise _TryAgain(f"no answer ({getattr(error, 'reason', error)})") from None

    def _read(self, response: Any) -> Answer:
        body = response.read(MAX_ANSWER_BYTES)
        if len(body) == MAX_ANSWER_BYTES:
            raise InputError(
                f"{self.url}: an answer is over {MAX_ANSWER_BYTES >> 20} MB. "
                "Lower import_graph.endpoint_row_limit."
            )
        interrupted = response.status == 206 or "X-SQL-State" in response.headers
        try:
            rows = _Results.model_validate_json(body).results.bindings
        except ValidationError:
            if interrupted:
                return Answer(rows=[], interrupted=True, row_cap=False)
            # Often a maintenance page or a broken transfer, so worth another try.
            is_page = response.headers.get_content_type() == "text/html"
            kind = "a web page" if is_page else "something incomplete or unknown"
            raise _TryAgain(f"the server sent {kind}, not SPARQL results; check the URL") from None
        return Answer(rows=rows, interrupted=interrupted, row_cap="X-SPARQL-MaxRows" in response.headers)

    def _refusal(self, error: HTTPError) -> Exception:
        cause = f"the server answered {error.code} {error.reason}"
        if error.code not in _PASSING_STATUSES:
            moved = f" It points to {error.headers['Location']}." if "Location" in error.headers else ""
            return InputError(f"{self.url}: {cause}.{moved} Check the endpoint's URL.")
        try:
            wait = Retry().parse_retry_after(error.headers.get("Retry-After", ""))
        except InvalidHeader:
            return _TryAgain(cause)
        if wait > MAX_WAIT_SECONDS:
            return InputError(
                f"{self.url}: {cause} and asks for {wait:,.0f} s of rest. Run again then, to resume."
            )
        return _TryAgain(cause, wait)


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.wait if isinstance(error, _TryAgain) else None
    return tenacity.wait_exponential(max=60)(state) if asked is None else asked


def _server_message(error: SPARQLWrapperException) -> str:
    return " ".join(str(error).partition("Response:")[2].split())[:200] or "no message"
