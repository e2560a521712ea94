"""The outcome of a job that produced no result."""

from typing import NamedTuple


class JobFailure(NamedTuple):
    """The reason why a job failed."""

    reason: str
    """One line, for the leaderboard."""
    details: str = ""
    """A traceback, for the terminal."""
    is_unavailable: bool = False
    """Whether the detector raised `Unavailable`: it cannot run on this machine."""
