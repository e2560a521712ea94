"""The interface between the dispatch loop and the processes that run jobs."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from rumorbench.executors.fork_server import JobRequest
from rumorbench.executors.job_report import JobReport


class Worker(NamedTuple):
    """Capacity for one job. Workers with the same `host` share its devices."""

    host: str
    process_index: int


class Backend[Handle: Hashable](Protocol):
    """Runs job requests in other processes. A `Handle` identifies a submitted request."""

    def list_workers(self) -> Sequence[Worker]:
        """Return one worker for each job that may be in flight now."""

    def submit_job(self, worker: Worker, request: JobRequest, corpus_directory: Path) -> Handle:
        """Start `request` without blocking. The job reads its dataset from `corpus_directory`."""

    def poll_completed(self, handles: Collection[Handle]) -> Iterable[Handle]:
        """Block briefly, and return the completed ones among `handles`, which may be none."""

    def fetch_report(self, handle: Handle) -> JobReport:
        """Return the report of the completed job `handle`."""

    def cancel_job(self, worker: Worker, handle: Handle) -> None:
        """Stop the job `handle`, and leave `worker` usable."""

    def close(self) -> None:
        """Stop all jobs and release the backend's resources."""
