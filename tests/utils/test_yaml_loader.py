from pathlib import Path

import pytest

from rumorbench import RumorbenchError
from rumorbench._utils.yaml_loader import parse_setting_value, parse_yaml

ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{depth + 1}: &a{depth + 1} [*a{depth}, *a{depth}]\n" for depth in range(40))


@pytest.mark.parametrize(
    ("text", "expected_value"),
    [("5e-4", 0.0005), ("-3", -3), ("true", True), ("null", None), ('{"a": [1e3, b]}', {"a": [1000.0, "b"]})]
    + [(text, text) for text in ("no", "12:30", "007", "Rumor: yes # or no", "{unclosed", "2021-03-09", "")],
)
def test_setting_value_parses_as_number_collection_or_literal_text(text, expected_value):
    assert repr(parse_setting_value(text)) == repr(expected_value)


def test_unquoted_exponent_parses_as_float():
    (path := Path("suite.yaml")).write_text("rate: 5e-4\nname: '5e-4'\n")
    assert parse_yaml(path) == {"rate": 0.0005, "name": "5e-4"}


@pytest.mark.parametrize("text", [ALIAS_BOMB, "a: &a [*a]", "[" * 40 + "]" * 40], ids=["aliases", "cycle", "nesting"])
def test_yaml_over_size_limit_raises(text):
    (path := Path("suite.yaml")).write_text(text)
    with pytest.raises(RumorbenchError, match="the limit"):
        parse_yaml(path)
