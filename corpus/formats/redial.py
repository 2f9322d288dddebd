"""ReDial as published: messages by worker id, the films' titles, and both workers' forms."""

from collections.abc import Iterator
from typing import Any

from corpus.formats.conversation import Conversation, Extras, mostly
from dialoom.core.formats import Format
from dialoom.core.records import Records

_OPINIONS = {0: False, 1: True}  # 2 is "did not say"


def _fits(records: Records) -> bool:
    return mostly(records, lambda record: isinstance(record, dict) and "respondentWorkerId" in record)


def _read(records: Records) -> Iterator[Conversation]:
    for place, record in records.values():
        try:
            yield _conversation(place, record)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            records.skip(place, f"not a whole ReDial dialog ({cause})")


def _conversation(place: int, record: dict[str, Any]) -> Conversation:
    roles = {record["initiatorWorkerId"]: "seeker", record["respondentWorkerId"]: "recommender"}
    # An empty form is [] and not {}. The seeker's own answers win over the recommender's view of them.
    answers = (record.get("respondentQuestions") or {}) | (record.get("initiatorQuestions") or {})
    extras = Extras(
        liked={
            item: _OPINIONS[answer["liked"]]
            for item, answer in answers.items()
            if answer.get("liked") in _OPINIONS
        },
        titles={item: str(title) for item, title in (record["movieMentions"] or {}).items() if title},
        age_rank=int(record["conversationId"]),
    )
    texts = [str(message["text"] or "") for message in record["messages"]]
    speakers = [roles[message["senderWorkerId"]] for message in record["messages"]]
    return Conversation(place, texts, speakers, str(record["conversationId"]), extras=extras)


REDIAL = Format("redial", "ReDial's keys, such as respondentWorkerId", _fits, _read, wins_over=("turns",))
