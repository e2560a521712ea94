"""Observation windows for early detection."""

import re

import numpy as np

from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.ragged import Array

_SECONDS_PER_UNIT = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_RESOLUTIONS = {"d": "1 day", "h": "1 hour", "m": "1 minute"}
_MIN_ROUNDED_FRACTION = 0.25  # by chance, 1 in 24 hours is midnight and 1 in 60 minutes is a whole hour


def parse_window(window: str) -> tuple[str, float]:
    """Parse `window` into a unit and a limit: ("posts", 10) for "10", or ("seconds", 3600) for "1h"."""
    if re.fullmatch(r"[1-9]\d*", window):
        return "posts", int(window)
    if match := re.fullmatch(r"(\d+(?:\.\d+)?)(s|m|min|h|d)", window):
        return "seconds", float(match[1]) * _SECONDS_PER_UNIT[match[2]]
    raise RumorbenchError(f"invalid observe={window!r}: expected a post count (10) or a duration (30m, 1h, 2d)")


def check_time_resolution(window: str, source_times: Array, delays: Array, dataset_name: str) -> None:
    """Raise an error if the duration `window` is finer than the timestamps, so that it would admit later replies.

    Args:
        window: A duration, such as "1h".
        source_times: The Unix time of each reply's source post, in seconds.
        delays: The delay of each reply after its source post, in seconds.
        dataset_name: The name for the error message.
    """
    limit = parse_window(window)[1]
    for unit, resolution in _RESOLUTIONS.items():
        seconds = _SECONDS_PER_UNIT[unit]
        # Delays cover any time zone. Timestamps cover a dataset in which only some posts lack a clock time.
        rounded_fraction = np.mean((source_times + delays) % seconds == 0)
        is_rounded = (delays % seconds == 0).all() or rounded_fraction >= _MIN_ROUNDED_FRACTION
        # Clock times can be whole hours or minutes and still exact, so they matter only if the window has a reply.
        if limit < seconds and is_rounded and (unit == "d" or (delays <= limit).any()):
            raise RumorbenchError(
                f"observe={window!r} is finer than the timestamps of {dataset_name}, which have a resolution of "
                f"{resolution}. Use a window of at least 1{unit}, or a post count"
            )
