from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.linking.linker import Linker
from train.turns import Mention, Message, Turn, link_turns, merge_turns, read_dialogs, read_rows


@given(st.lists(st.tuples(st.sampled_from(["seeker", "recommender"]), st.text(), st.text(min_size=1))))
def test_merging_alternates_the_speakers_and_keeps_each_mention_on_its_text(rows):
    turns = merge_turns(
        Turn(role, before + name, (Mention(len(before), len(before + name), name, None, False),))
        for role, before, name in rows
    )
    assert all(turn.role != following.role for turn, following in pairwise(turns))
    found = [(turn.role, turn.text[m.start : m.end]) for turn in turns for m in turn.mentions]
    assert found == [(role, name) for role, _, name in rows]


def test_new_text_gives_the_turns_that_the_release_has(sample_workspace):
    release = sample_workspace / "release/knowledge"
    linker, rows = (
        Linker.load(release),
        list(read_rows(release / "messages.parquet", "dialog_id", "role", "text")),
    )
    for dialog in read_dialogs(release)[::20]:
        messages = [
            Message(role=role, text=text) for dialog_id, role, text in rows if dialog_id == dialog.dialog_id
        ]
        assert link_turns(linker, [messages]) == [dialog.turns]


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        # However many titles the linker finds beside them, annotations are the targets.
        (
            [["annotation", "linker", "linker"], ["mark", "correction"], ["linker"]],
            [["annotation"], ["mark", "correction"], []],
        ),
        (
            [["linker"], ["linker", "correction"], ["annotation", "linker"]],
            [["linker"], ["linker", "correction"], ["annotation"]],
        ),
    ],
)
def test_targets_are_the_corpuss_own_where_it_has_them(tmp_path, sources, expected):
    mentions = [
        {
            "dialog_id": str(dialog),
            "position": 0,
            **Mention(0, 0, None, str(item), source == "mark", source)._asdict(),
        }
        for dialog, found in enumerate(sources)
        for item, source in enumerate(found)
    ]
    messages = [{"dialog_id": n, "split": "test", "position": 0, "role": "seeker", "text": ""} for n in "012"]
    opinions = [{"dialog_id": "1", "item_id": item, "liked": item == "0"} for item in "01"]
    for name, rows in {"mentions": mentions, "messages": messages, "opinions": opinions}.items():
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"{name}.parquet")
    dialogs = read_dialogs(tmp_path)
    assert [list(dialog.targets(dialog.turns[0]).values()) for dialog in dialogs] == expected
    assert [dialog.disliked for dialog in dialogs] == [set(), {"1"}, set()]
