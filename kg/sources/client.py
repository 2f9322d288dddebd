"""Queries a SPARQL endpoint: paced, retried, kept on disk so that a run can resume, and never cut off."""

import gzip
import hashlib
import os
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urljoin, urlsplit

import requests
from pydantic import AliasPath, BaseModel, Field, ValidationError
from requests.auth import AuthBase, HTTPBasicAuth, HTTPDigestAuth
from requests.utils import get_netrc_auth
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from dialoom.core.errors import InputError
from kg.sources.settings import GraphSettings

MAX_WAIT_SECONDS = 900
MAX_ANSWER_BYTES = 2**28
MAX_REDIRECTS = 10
_HASH_DIGITS = 6
_HASHES = 16**_HASH_DIGITS
_PIECES = 4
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
    failure: str = Field("", exclude=True, description="What the server said, if it gave up with an error.")


class _Results(BaseModel):
    rows: list[Row] = Field(validation_alias=AliasPath("results", "bindings"))


class TooHeavyError(InputError):
    """The server gives up on a query, however it is split."""


class _TryAgain(Exception):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class _Login(AuthBase):
    """An endpoint's credentials, from the environment or else from .netrc. Without any, it adds nothing."""

    def __init__(self, url: str) -> None:
        self.token = os.environ.get("DIALOOM_ENDPOINT_TOKEN", "").strip()
        self.query = os.environ.get("DIALOOM_ENDPOINT_QUERY", "").strip()
        given = os.environ.get("DIALOOM_ENDPOINT_USER", ""), os.environ.get("DIALOOM_ENDPOINT_PASSWORD", "")
        self.user, self.password = given if any(given) else get_netrc_auth(url) or given
        self.scheme: AuthBase = HTTPBasicAuth(self.user.encode(), self.password.encode())
        if not (self.token.isascii() and self.token.isprintable()):
            raise InputError("DIALOOM_ENDPOINT_TOKEN: holds a character that no token has. Copy it again.")

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.prepare_url(request.url, self.query)
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        elif self.user or self.password:
            self.scheme(request)
        return request

    def switches_to_digest(self, response: requests.Response) -> bool:
        """Virtuoso refuses a Basic login without saying that it wants Digest. True if that is yet to try."""
        if response.status_code != 401 or not self.user or isinstance(self.scheme, HTTPDigestAuth):
            return False
        self.scheme = HTTPDigestAuth(self.user, self.password)
        return True

    def hide(self, text: str) -> str:
        """A server's words without the secrets, which it may repeat."""
        keys = [pair.partition("=")[2] for pair in self.query.split("&")]
        for secret in filter(None, [self.token, self.password, *keys]):
            text = text.replace(secret, "***")
        return text


class Client:
    def __init__(self, url: str, settings: GraphSettings, cache: Path) -> None:
        self.url, self.settings, self.cache = url, settings, cache
        self._login = _Login(url)
        # Wikidata asks who is calling. An address is personal, so it is no parameter.
        contact = quote(os.environ.get("DIALOOM_ENDPOINT_CONTACT", ""), safe="@:/+ ")
        self._agent = f"dialoom ({contact})" if contact else "dialoom"
        self._session = requests.Session()
        self._next_start = 0.0

    def ask(self, query: str) -> Answer:
        # Who asks may change the answer. The key tells them apart, but is made from no secret.
        asker = "token" if self._login.token or self._login.query else self._login.user
        name = hashlib.sha256(f"{self.url}{asker and ' as '}{asker}\n{query}".encode()).hexdigest()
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
        for failures in range(tries):
            try:
                return self._ask_once(query)
            except _TryAgain as error:
                cause = str(error)
                if failures + 1 < tries:
                    time.sleep(min(2**failures, 60) if error.wait is None else error.wait)
        raise InputError(
            f"{self.url}: {cause} (tries: {tries}). Run again to resume; "
            "if the queries are too heavy, lower import_graph.endpoint_batch."
        )

    def _ask_once(self, query: str) -> Answer:
        time.sleep(max(0.0, self._next_start - time.monotonic()))
        self._next_start = time.monotonic() + self.settings.endpoint_pause
        try:
            with self._post(query) as response:
                if response.status_code == 500:  # how Virtuoso and Wikidata refuse or end a heavy query
                    return Answer(rows=[], interrupted=True, row_cap=False, failure=self._cause(response))
                if response.status_code not in (200, 206):
                    raise self._refusal(response)
                return self._read(response)
        except requests.Timeout:
            raise _TryAgain("no answer (timed out)") from None
        except (requests.RequestException, HTTPError) as error:
            # The error's own words may hold the URL with its key.
            raise _TryAgain(f"no answer ({type(error).__name__})") from None

    def _post(self, query: str) -> requests.Response:
        """Redirects are followed here, since requests would go on with a GET and lose the query."""
        url = self.url
        for _ in range(MAX_REDIRECTS):
            is_own = not self._session.should_strip_auth(self.url, url)
            response = self._session.post(
                url,
                {"query": query},
                headers={"Accept": "application/sparql-results+json", "User-Agent": self._agent},
                auth=self._login if is_own else lambda request: request,
                timeout=self.settings.endpoint_timeout,
                allow_redirects=False,
                stream=True,
            )
            if response.is_redirect:
                url = urljoin(url, response.headers["Location"])
            elif not (is_own and self._login.switches_to_digest(response)):
                return response
            response.close()
        raise InputError(f"{self.url}: redirects without end. Check the endpoint's URL.")

    def _read(self, response: requests.Response) -> Answer:
        body = response.raw.read(MAX_ANSWER_BYTES, decode_content=True)
        if len(body) == MAX_ANSWER_BYTES:
            raise InputError(
                f"{self.url}: an answer is over {MAX_ANSWER_BYTES >> 20} MB. "
                "Lower import_graph.endpoint_row_limit."
            )
        interrupted = response.status_code == 206 or "X-SQL-State" in response.headers
        try:
            rows = _Results.model_validate_json(body).rows
        except ValidationError:
            if interrupted:
                return Answer(rows=[], interrupted=True, row_cap=False)
            # Often a maintenance page or a broken transfer, so worth another try.
            kind = "a web page" if _is_page(response) else "something incomplete or unknown"
            raise _TryAgain(f"the server sent {kind}, not SPARQL results; check the URL") from None
        return Answer(rows=rows, interrupted=interrupted, row_cap="X-SPARQL-MaxRows" in response.headers)

    def _cause(self, response: requests.Response) -> str:
        words = response.raw.read(2**16, decode_content=True).decode(errors="replace")
        words = "" if _is_page(response) else " ".join(self._login.hide(words).split())[:200]
        return f"the server answered {response.status_code}" + (f" ({words})" if words else "")

    def _refusal(self, response: requests.Response) -> Exception:
        status, cause = response.status_code, self._cause(response)
        if status in (401, 403):
            if (host := urlsplit(response.url).netloc) != urlsplit(self.url).netloc:
                return InputError(f"{self.url}: leads to {host}, which wants a login. Give its URL there.")
            return InputError(
                f"{self.url}: {cause}. Give or correct the login: in .netrc, in DIALOOM_ENDPOINT_USER and "
                "DIALOOM_ENDPOINT_PASSWORD, or in DIALOOM_ENDPOINT_TOKEN."
            )
        if status not in _PASSING_STATUSES:
            return InputError(f"{self.url}: {cause}. Check that this is the URL of a SPARQL 1.1 endpoint.")
        try:
            wait = Retry().parse_retry_after(response.headers.get("Retry-After", ""))
        except InvalidHeader:
            return _TryAgain(cause)
        if wait > MAX_WAIT_SECONDS:
            return InputError(
                f"{self.url}: {cause} and asks for {wait:,.0f} s of rest. Run again then, to resume."
            )
        return _TryAgain(cause, wait)


def _is_page(response: requests.Response) -> bool:
    return response.headers.get("Content-Type", "").startswith("text/html")


class WholeAnswers:
    """Gets every row of a graph pattern from an endpoint that cuts its answers off.

    A cut-off query is split until each piece comes back whole: first its list of values is halved, then the rows
    of a single value are divided by their MD5. OFFSET is no use, as Virtuoso refuses large sorted offsets.
    """

    def __init__(self, client: Client, on_query: Callable[[], None]) -> None:
        self.client, self.on_query = client, on_query
        self.limit = client.settings.endpoint_row_limit
        self._longest = 0
        self._failure = ""

    def select(self, variables: str, pattern: str) -> list[Row]:
        """The distinct bindings of `variables`, such as "?s ?o", in no set order."""
        rows = self._if_whole(variables, pattern)
        return self._in_pieces(variables, pattern) if rows is None else rows

    def select_each(self, variables: str, key: str, terms: Sequence[str], pattern: str) -> list[Row]:
        """Like `select`, with the variable `key` taking each of `terms`, which are in SPARQL's syntax."""
        size = self.client.settings.endpoint_batch
        batches = [terms[start : start + size] for start in range(0, len(terms), size)]
        found = []
        while batches:
            batch = batches.pop()
            bound = f"VALUES {key} {{ {' '.join(batch)} }} {pattern}"
            if (rows := self._if_whole(variables, bound)) is not None:
                found += rows
            elif len(batch) > 1:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            else:
                found += self._in_pieces(variables, bound)
        return found

    def at_most(self, rows: int, variables: str, pattern: str) -> bool:
        """Whether `select` would give no more than `rows`. The server need count no further than that."""
        count = self._count(variables, pattern, f"LIMIT {rows + 1}")
        return count is not None and count <= rows

    def _in_pieces(self, variables: str, pattern: str) -> list[Row]:
        digest = f"MD5(CONCAT({', '.join(f'STR({name})' for name in variables.split())}))"
        found, crowded = [], [range(_HASHES)]
        while crowded:
            hashes = crowded.pop()
            if len(hashes) < _PIECES:
                cause = f"{self._failure} to" if self._failure else "cuts off"
                raise TooHeavyError(
                    f"{self.client.url}: {cause} even the smallest query. Run again later, or use a dump."
                )
            step = len(hashes) // _PIECES
            for low in hashes[::step]:
                # "g" sorts after every hexadecimal digit.
                bounds = (
                    f'{digest} >= "{low:0{_HASH_DIGITS}x}" && {digest} < "{low + step - 1:0{_HASH_DIGITS}x}g"'
                )
                if (rows := self._if_whole(variables, f"{pattern} FILTER({bounds})")) is None:
                    crowded.append(range(low, low + step))
                else:
                    found += rows
        expected = self._count(variables, pattern)
        if expected is not None and len(found) < expected:
            raise InputError(
                f"{self.client.url}: gave {len(found):,} of a query's {expected:,} rows, even in pieces. "
                "If its data has changed, delete the endpoint cache; otherwise use a dump."
            )
        return found

    def _if_whole(self, variables: str, pattern: str) -> list[Row] | None:
        self.on_query()
        answer = self.client.ask(f"SELECT DISTINCT {variables} WHERE {{ {pattern} }} LIMIT {self.limit}")
        names = set(variables.replace("?", "").split())
        if not all(names <= row.keys() for row in answer.rows):
            raise InputError(
                f"{self.client.url}: its answer does not fit the query. Check the endpoint's URL."
            )
        size, self._failure = len(answer.rows), answer.failure
        # A server may cap its answers without a word, but not below a length that it has already sent.
        suspect = answer.row_cap or 0 < size >= self._longest
        self._longest = max(self._longest, size)
        if answer.interrupted or size >= self.limit or (suspect and self._count(variables, pattern) != size):
            return None
        return answer.rows

    def _count(self, variables: str, pattern: str, limit: str = "") -> int | None:
        """The number of rows, unless the server gave up counting."""
        answer = self.client.ask(
            f"SELECT (COUNT(*) AS ?rows) WHERE {{ SELECT DISTINCT {variables} WHERE {{ {pattern} }} {limit} }}"
        )
        count = answer.rows[0].get("rows") if answer.rows else None
        return int(count.value) if count and count.value.isdecimal() and not answer.interrupted else None
