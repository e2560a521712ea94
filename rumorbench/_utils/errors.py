"""Errors caused by user input. The command line prints them without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class RumorbenchError(Exception):
    """Bad input, with a message that names the file, the location in it and the cause.

    Args:
        message: The message for the user. The command line prints it without a traceback, and exits with 1.

    Example:
        ```python
        raise RumorbenchError(f"{path}, line {line_number}: the label is empty")
        ```
    """


class Unavailable(RumorbenchError):  # noqa: N818 (a public name)
    """Raised by a detector or featurizer that cannot run on this machine. Its row is skipped, with the message.

    Args:
        message: What is missing, and how to get it.
    """


def build_unknown_name_error(category: str, name: str, known_names: Iterable[str]) -> RumorbenchError:
    """Return the error for an unknown `name`, which suggests the closest of `known_names`."""
    choices = sorted(known_names)
    if matches := get_close_matches(name.lower(), choices, n=1):
        return RumorbenchError(f"unknown {category} {name!r}. Did you mean {matches[0]!r}?")
    return RumorbenchError(f"unknown {category} {name!r}. Choose from: {', '.join(choices) or '(none)'}.")


def format_truncated(values: Sequence[object], max_count: int = 5) -> str:
    """Return the first `max_count` of `values`, and the number of the others."""
    joined_values = ", ".join(map(str, values[:max_count]))
    return joined_values if len(values) <= max_count else f"{joined_values} and {len(values) - max_count:,} more"


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return a phrase such as "1 fold" or "1,200 folds". `plural` gives an irregular plural."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
