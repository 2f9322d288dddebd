"""Gets every row of a graph pattern from an endpoint that cuts its answers off.

A cut-off query is split until each piece comes back whole: first its list of values is halved, then the rows
of a single value are divided by their MD5. OFFSET is no use, as Virtuoso refuses large sorted offsets.
"""

from collections.abc import Callable, Sequence

from dialoom.core.errors import InputError
from kg.sources.client import Client, Row

_HASH_DIGITS = 6
_HASHES = 16**_HASH_DIGITS
_PIECES = 4


class WholeAnswers:
    def __init__(self, client: Client, on_query: Callable[[], None]) -> None:
        self.client, self.on_query = client, on_query
        self.limit = client.settings.endpoint_row_limit
        self._longest = 0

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
                raise InputError(
                    f"{self.client.url}: cuts off even the smallest query. Run again later, or use a dump."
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
        size = len(answer.rows)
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
