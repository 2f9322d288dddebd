"""Copies stay in one split, and personal details stay out."""

import json
import random

import pytest

from corpus.dialogs.importer import import_dialogs
from corpus.dialogs.records import DialogSettings
from corpus.pairs.reading import find_pair_sources, read_pairs
from tests.corpus.test_dialogs import dialog, read, rows

SHARES = DialogSettings(valid_share=0.2, test_share=0.2)


def chats(count):
    rng = random.Random(0)
    return [[" ".join(f"w{rng.randrange(500)}" for _ in range(9)) for _ in range(4)] for _ in range(count)]


def splits_by_id(corpus):
    return dict(rows(corpus.messages, "dialog_id", "split"))


def test_near_copies_share_the_split_of_their_originals(tmp_path):
    edits = [
        lambda texts: [text.upper() + "!" for text in texts],
        lambda texts: texts[:2],
        lambda texts: ["hello", *texts, "bye"],
        lambda texts: [texts[0].replace("w", "typo", 1), *texts[1:]],
    ]
    first = "".join(dialog(f"a{n}", *texts) for n, texts in enumerate(chats(20)))
    second = "".join(dialog(f"b{n}", *edits[n % 4](texts)) for n, texts in enumerate(chats(20)))
    corpus = read(tmp_path, {"a.jsonl": first, "b.jsonl": second}, SHARES)
    expected = ["train"] * 12 + ["valid"] * 4 + ["test"] * 4
    assert splits_by_id(corpus) == {f"{file}{n}": expected[n] for file in "ab" for n in range(20)}
    assert corpus.copies == 20


def test_a_shared_script_makes_no_copies(tmp_path):
    script = "Thank you for calling the film shop, how may I help you on this fine day?"
    lines = "".join(dialog(n, script, f"I loved @{n}", f"Then try @{n + 50}") for n in range(30))
    assert read(tmp_path, {"a.jsonl": lines}).copies == 0


def test_a_given_test_split_stays_whole(tmp_path):
    talks = chats(4)
    files = {
        "train.jsonl": "".join(dialog(n, *texts) for n, texts in enumerate(talks)),
        "test.jsonl": dialog("t", *talks[1][:3]) + dialog("u", *talks[1]),
    }
    corpus = read(tmp_path, files)
    assert splits_by_id(corpus) == {"0": "train", "2": "train", "3": "train", "t": "test", "u": "test"}
    assert len(corpus.dropped["copy_of_held_out"]) == 4


def test_a_file_without_ids_that_was_saved_twice_is_read_once(tmp_path):
    lines = "".join(dialog(None, *texts) for texts in chats(10))
    corpus = read(tmp_path, {"a.jsonl": lines, "a (1).jsonl": lines}, SHARES)
    assert (len(corpus.messages), len(corpus.dropped["repeated_dialog"]), corpus.copies) == (40, 40, 10)


def test_details_go_and_marks_and_titles_stay(tmp_path):
    catalogue = "item_id,title\n9780141439587,Emma\n415-555-0100,867-5309\n3,2001\n"
    said = "Loved @9780141439587, @415-555-0100, 867-5309 and 2001. Card 4111 2001 7733 1298, mail jo@example.org"
    lines = (
        dialog("jo@example.org", said, "")
        + dialog("+44 20 7946 0958", "Hi")
        + dialog("123456789012345678", "Hey")
    )
    corpus = read(tmp_path, {"catalogue.csv": catalogue, "a.jsonl": lines})
    assert rows(corpus.messages, "dialog_id", "text") == [
        ("dialog-1", "Loved @9780141439587, @415-555-0100, 867-5309 and 2001. Card [number], mail [email]"),
        ("dialog-2", "Hi"),
        ("123456789012345678", "Hey"),
    ]
    assert "example.org" not in json.dumps(corpus.dropped)
    assert corpus.redacted == {"dialog_ids": 2, "messages": 1}


@pytest.mark.parametrize(
    "unspoken",
    [
        {"role": "tool_result", "content": "hidden"},
        {"role": "function-response", "content": "hidden"},
        {"role": "system_prompt", "content": "hidden"},
        {"role": "系统", "content": "hidden"},
        {"role": "user", "content": "<tool_response>\nhidden\n</tool_response>"},
        {"role": "assistant", "content": "<think>hidden</think><tool_call>hidden</tool_call>"},
        {"role": "assistant", "channel": "analysis", "content": "hidden"},
    ],
)
def test_tool_traffic_and_thoughts_are_no_turns_however_they_are_written(tmp_path, unspoken):
    reply = {"role": "assistant", "content": "<think>hidden</think>Try @1"}
    messages = [{"role": "user", "content": "Hi"}, unspoken, reply]
    (tmp_path / "chats.jsonl").write_text(json.dumps({"messages": messages}))
    (source,) = find_pair_sources([tmp_path])
    assert [pair[1:3] for pair in read_pairs(source)] == [("Hi", "Try @1")]
    (tmp_path / "items.csv").write_text("item_id,title\n1,Heat\n")
    assert import_dialogs([tmp_path]).messages["text"].to_pylist() == ["Hi", "Try @1"]
