"""Which of a table's columns, or of a record's keys, hold the pair."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dialoom.core.delimited import match_names
from dialoom.core.errors import InputError

_PLAIN = {
    "post": ("question", "query", "prompt", "q", "问题", "提问", "问句", "问", "帖子", "微博"),
    "response": ("resp", "reply", "answer", "a", "回答", "回复", "答案", "答句", "答", "评论"),
}
# Beside a plain name, these are something else, such as the site that a row came from.
_VAGUE = {
    "post": ("instruction", "input", "source", "src", "prev", "context", "原文", "上文"),
    "response": ("output", "target", "tgt", "next", "comment", "下文"),
}
COLUMNS = {name: _PLAIN[name] + _VAGUE[name] for name in _PLAIN} | {
    "dialog_id": ("dialogue_id", "conversation_id", "session_id", "thread_id"),
    "dialog": ("dialogue", "conversation", "conversations", "turns", "utterances", "messages"),
}


class _RivalsError(InputError):
    pass


@contextmanager
def naming_file(file: object) -> Iterator[None]:
    """Puts the file in front of what `find_columns` refuses, which sees only names."""
    try:
        yield
    except _RivalsError as error:
        raise InputError(f"{file}: {error}") from None


def find_columns(header: Sequence[str]) -> dict[str, int]:
    """Where each of COLUMNS stands. Two names that fit the post or the response equally are refused."""
    columns = match_names(header, COLUMNS)
    for name in _PLAIN if columns.keys() >= _PLAIN.keys() else ():
        for first, *others in ((name,), _PLAIN[name], _VAGUE[name]):
            rivals = [cell for cell in header if match_names([cell], {first: others})]
            if len(rivals) > 1:
                raise _RivalsError(
                    f"both {rivals[0]!r} and {rivals[1]!r} could be the {name}. Name only the right one {name}."
                )
            if rivals:
                break
    return columns
