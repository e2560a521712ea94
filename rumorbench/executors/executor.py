"""Executors: one runs jobs in this process, and one dispatches them to a local or dask backend."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import chdir, closing
from typing import Any

import psutil

from rumorbench._utils.logging import logger, redirect_stdout_to_stderr
from rumorbench.executors.backend import Backend
from rumorbench.executors.dask import DaskBackend
from rumorbench.executors.failure import JobFailure
from rumorbench.executors.job_report import JobReport
from rumorbench.executors.local import LocalBackend
from rumorbench.executors.scheduling import Assignment, JobScheduler
from rumorbench.executors.worker import ExecutableJob, build_job_request
from rumorbench.plugin.compute import count_cores
from rumorbench.user_code.import_hook import ModuleSource

MEMORY_BYTES_PER_JOB = 3 * 1024**3


class Executor(ABC):
    """Runs jobs and yields their outcomes."""

    is_isolated: bool
    """Whether each job starts from clean state."""

    @abstractmethod
    def iter_outcomes[Key](self, jobs: Iterable[tuple[Key, ExecutableJob]]) -> Iterator[tuple[Key, Any]]:
        """Yield each key with its job's return value or `Failure`, in completion order. Consume `jobs` lazily."""

    @abstractmethod
    def close(self) -> None:
        """Stop all running jobs and release the executor's resources."""


def open_executor(
    *,
    devices: Mapping[str, int],
    worker_count: int | None,
    thread_count: int,
    timeout: float | None,
    scheduler: str | None,
    sources: Mapping[str, ModuleSource],
) -> closing[Executor]:
    """Return an executor as a context manager. No process starts before the first job.

    Args:
        devices: The devices that jobs may use, each with its memory in bytes.
        worker_count: The number of concurrent jobs. None derives it from the machine; 0 runs jobs in this process.
        thread_count: The number of threads per job.
        timeout: The time limit per job, in seconds.
        scheduler: The address of a dask scheduler, to run jobs on its cluster.
        sources: The hashed sources of the user's modules, which jobs import.
    """
    if scheduler:
        dask_backend = DaskBackend(scheduler, thread_count, has_accelerator="cpu" not in devices)
        return closing(BackendExecutor(dask_backend, devices, timeout, sources))
    if worker_count == 0:
        return closing(InProcessExecutor(next(iter(devices))))
    backend = LocalBackend(worker_count or compute_default_worker_count(thread_count), thread_count)
    return closing(BackendExecutor(backend, devices, timeout, sources))


def compute_default_worker_count(thread_count: int) -> int:
    """Return the default number of concurrent jobs: as many as the cores and the host memory allow."""
    return max(1, min(count_cores() // thread_count, int(psutil.virtual_memory().total) // MEMORY_BYTES_PER_JOB))


class InProcessExecutor(Executor):
    """Runs jobs sequentially on `device`, in the calling process."""

    is_isolated = False

    def __init__(self, device: str) -> None:
        self._device = device

    def iter_outcomes[Key](self, jobs: Iterable[tuple[Key, ExecutableJob]]) -> Iterator[tuple[Key, Any]]:
        """Run `jobs` in order, and yield each key with its outcome."""
        for key, job in jobs:
            with redirect_stdout_to_stderr(), chdir("."):  # restores the working directory, which a job may change
                outcome = job.run(self._device)
            yield key, outcome

    def close(self) -> None:
        """Do nothing: this executor has no resources."""


class BackendExecutor[Handle: Hashable](Executor):
    """Dispatches jobs to `backend`. Each job has `timeout` seconds, and imports user modules from `sources`."""

    is_isolated = True

    def __init__(
        self,
        backend: Backend[Handle],
        devices: Mapping[str, int],
        timeout: float | None,
        sources: Mapping[str, ModuleSource],
    ) -> None:
        self._backend, self._devices, self._timeout, self._sources = backend, devices, timeout, sources
        self._peak_bytes: dict[str, int] = {}

    def iter_outcomes[Key](self, jobs: Iterable[tuple[Key, ExecutableJob]]) -> Iterator[tuple[Key, Any]]:
        """Submit `jobs` as resources become available, and yield each key with its outcome in completion order."""
        backend, scheduler = self._backend, JobScheduler(jobs, self._devices, self._peak_bytes)
        running_jobs: dict[Handle, Assignment[Key]] = {}
        try:
            while True:
                while assignment := scheduler.assign_next_job(backend.list_workers()):
                    job = assignment.queued_job.job
                    request = build_job_request(job, assignment.device, self._timeout, self._sources)
                    if isinstance(request, JobFailure):
                        scheduler.release_job(assignment, JobReport(None))
                        yield assignment.queued_job.key, request
                    else:
                        running_jobs[backend.submit_job(assignment.worker, request, job.corpus)] = assignment
                if not running_jobs:
                    return
                for handle in backend.poll_completed(list(running_jobs)):
                    assignment, report = running_jobs.pop(handle), backend.fetch_report(handle)
                    if scheduler.release_job(assignment, report):
                        yield assignment.queued_job.key, report.outcome
                    else:
                        logger.info(f"A job on {assignment.device} ran out of memory or died. Retrying it alone.")
        finally:
            for handle, assignment in running_jobs.items():  # the caller stopped iterating, or raised
                backend.cancel_job(assignment.worker, handle)

    def close(self) -> None:
        """Close the backend."""
        self._backend.close()
