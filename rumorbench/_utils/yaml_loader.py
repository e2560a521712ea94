"""YAML parsing with size limits, and validation against typed structs."""

import re
from pathlib import Path
from typing import Any

import msgspec
import yaml

from rumorbench._utils.errors import RumorbenchError

MAX_YAML_BYTES = 1_000_000
MAX_YAML_NESTING = 30
MAX_YAML_VALUES = 2_000_000
_NON_STRING_PATTERN = re.compile(
    r"""[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?|[Tt]rue|[Ff]alse|null|[\[{].*|".*"|'.*'""", re.DOTALL
)


class _StrictLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        names = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in names:  # PyYAML would silently keep the last value
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            names.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1, which PyYAML follows, parses 5e-4 and 1.0e5 as strings.
_StrictLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def parse_yaml(path: Path) -> Any:
    """Return the content of the YAML file at `path`."""
    with path.open("rb") as file:
        content = file.read(MAX_YAML_BYTES + 1)
    try:
        return _parse_within_limits(content, str(path))
    except (yaml.YAMLError, ValueError) as error:  # an impossible date is a ValueError
        raise RumorbenchError(f"{path}: not valid YAML in UTF-8: {error}") from None


def parse_setting_value(text: str) -> Any:
    """Parse a `--set` value: a number, true, false, null, a list, a mapping or quoted text. Anything else is a string.

    So `no`, `12:30` and `Rumor: yes # or no` stay as typed, though a YAML file would read them otherwise.
    """
    if not _NON_STRING_PATTERN.fullmatch(text.strip()):
        return text
    try:
        return _parse_within_limits(text.encode(), "the value")
    except yaml.YAMLError, ValueError:
        return text


def _parse_within_limits(content: bytes, location: str) -> Any:
    if len(content) > MAX_YAML_BYTES:
        raise RumorbenchError(f"{location}: larger than the limit of {MAX_YAML_BYTES:,} bytes")
    value_count = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(content, _StrictLoader):
        # Count an alias at its expanded size. Otherwise a few lines could expand to billions of values.
        if isinstance(event, yaml.AliasEvent):
            is_recursive = any(anchor == event.anchor for anchor, _ in open_collections)
            value_count += MAX_YAML_VALUES if is_recursive else anchor_sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, value_count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, count_at_start = open_collections.pop()
            anchor_sizes[anchor] = value_count - count_at_start
        value_count += 1
        if len(open_collections) > MAX_YAML_NESTING:
            raise RumorbenchError(f"{location}: nested deeper than the limit of {MAX_YAML_NESTING}")
        if value_count > MAX_YAML_VALUES:
            raise RumorbenchError(f"{location}: its aliases expand past the limit of {MAX_YAML_VALUES:,} values")
    return yaml.load(content, _StrictLoader)


def convert_to_type[T](value: Any, target_type: type[T], location: str) -> T:
    """Convert `value` to `target_type`. An error message starts with `location`."""
    try:
        return msgspec.convert(value, target_type, strict=False)
    except msgspec.ValidationError as error:
        raise RumorbenchError(f"{location}: {error}") from None


def read_yaml_entries[T](path: Path, target_type: type[T]) -> dict[str, T]:
    """Read a YAML mapping from names to entries of `target_type`."""
    entries = parse_yaml(path)
    if not isinstance(entries, dict):
        raise RumorbenchError(f"{path}: expected a mapping from names to their settings")
    return {
        str(name): convert_to_type(entry, target_type, f"{path}, entry {name!r}") for name, entry in entries.items()
    }
