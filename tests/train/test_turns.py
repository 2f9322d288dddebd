from itertools import pairwise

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
        assert link_turns(linker, messages) == dialog.turns
