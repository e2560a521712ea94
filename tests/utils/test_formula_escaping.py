"""Escaping of CSV cells that a spreadsheet would evaluate."""

from hypothesis import given
from hypothesis import strategies as st

from rumorbench._utils.csv_escaping import escape_formula, unescape_formula


@given(st.text("'=+-@ 1a.", max_size=5))
def test_formula_escaping_round_trips(text):
    assert unescape_formula(escape_formula(text)) == text
    assert escape_formula(text).lstrip()[:1] not in ("=", "+", "@")
