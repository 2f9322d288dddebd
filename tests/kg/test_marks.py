import pytest

from kg.linking.marks import MarkFinder

FINDER = MarkFinder(["3", "3-1", "8", "40", "77001", "BK-9", "tt_04", "a.b", "C++"])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("@3, @8. (@40) @3's @8was @40!", ["3", "8", "40", "3", "8", "40"]),
        ("@3-1 @BK-9 @tt_04 @a.b @C++.", ["3-1", "BK-9", "tt_04", "a.b", "C++"]),
        ("@3/@8,@40@3", ["3", "8", "40", "3"]),
        ("I liked @8.It was good", ["8"]),
        ("@3 and @8 each have a twist", ["3", "8"]),
        ("try@77001", ["77001"]),
        ("我推荐@40很好看", ["40"]),
        ("@400 @3-2 @3-1b @BK-90 @BK-9-x @8_b @40k @3rd @770011", []),
        ("ann@40.fr ann@77001.io 张三@40.cn root@8 ann @40.com", []),
        ("@8:15 @8pm @8 PM @8 p.m. @8 o'clock @8h30 @8点", []),
        ("@40.99 @3,500 @8,50 2@40 @40$ @40 dollars @8% @40/hr @40元 @8 each", []),
    ],
)
def test_a_mark_is_a_whole_id_and_no_address_time_or_price(text, ids):
    marks = FINDER.find(text)
    assert [mark.item_id for mark in marks] == ids
    assert [text[mark.start : mark.end] for mark in marks] == [f"@{item_id}" for item_id in ids]
