"""Ragged arrays against nested lists."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rumorbench import Ragged


@given(st.lists(st.lists(st.integers(0, 9), max_size=4), min_size=1, max_size=6), st.integers(0, 3))
def test_ragged_operations_match_nested_lists(lists, count):
    ragged = Ragged.of(np.array([value for values in lists for value in values], int), list(map(len, lists)))
    assert [values.tolist() for values in ragged.take(np.arange(len(lists))[::-1]).head(count)] == [
        values[:count] for values in lists[::-1]
    ]
    assert ragged.map(lambda table: table[:, None]).sum()[:, 0].tolist() == list(map(sum, lists))
