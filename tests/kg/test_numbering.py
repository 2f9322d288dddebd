import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.numbering import ranked, sorted_distinct


@settings(max_examples=30)
@given(st.lists(st.lists(st.text("aZé中😀", max_size=2), max_size=5), min_size=1, max_size=3))
def test_ranks_stand_for_the_texts_in_pythons_order(columns):
    texts, ranks = ranked(*(pa.chunked_array([column[:2], column[2:]], pa.string()) for column in columns))
    assert texts.to_pylist() == sorted(set().union(*columns))
    assert [texts.take(column).to_pylist() for column in ranks] == columns


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2**31 - 1])] * 4), min_size=1, max_size=20))
def test_rows_sort_rightly_where_their_keys_would_overflow(rows):
    firsts = sorted_distinct(*np.array(rows, np.int32).T)
    assert firsts.tolist() == [rows.index(row) for row in sorted(set(rows))]
