"""Assignment of jobs to workers and devices, by the device memory that each job needs."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rumorbench.executors.backend import Worker
from rumorbench.executors.job_report import JobReport
from rumorbench.executors.worker import ExecutableJob

UNMEASURED_JOB_BYTES = 4 * 1024**3
CUDA_CONTEXT_BYTES = 1024**3
"""The device memory that a process uses outside torch's allocator."""
PEAK_MARGIN = 1.25
"""Another fold or seed has other batches, and so another peak."""
MAX_QUEUED_JOBS = 64
"""How far to look ahead for a CPU job while accelerator jobs wait for memory."""


@dataclass(frozen=True, eq=False)
class QueuedJob[Key]:
    """A job with the caller's `key`. If `is_exclusive` is true, no other job may share its device."""

    key: Key
    job: ExecutableJob
    is_exclusive: bool = False


@dataclass(frozen=True)
class Assignment[Key]:
    """A job on a worker, with the memory that is reserved for it on `device` of that worker's host."""

    queued_job: QueuedJob[Key]
    worker: Worker
    device: str
    reserved_bytes: float


class JobScheduler[Key]:
    """Selects the next job to start. Accelerator jobs start in order, and CPU jobs may overtake them.

    Args:
        jobs: The keyed jobs, which are consumed only while a worker is idle.
        device_bytes: The memory of each device of a host. A device with 0 runs one accelerator job at a time.
        peak_bytes: The largest measured peak for each `memory_key`. It is updated in place.
    """

    def __init__(
        self, jobs: Iterable[tuple[Key, ExecutableJob]], device_bytes: Mapping[str, int], peak_bytes: dict[str, int]
    ) -> None:
        self._jobs, self._device_bytes, self._peak_bytes = iter(jobs), device_bytes, peak_bytes
        self._has_accelerator = "cpu" not in device_bytes
        self._queue: list[QueuedJob[Key]] = []
        self._assignments: dict[Worker, Assignment[Key]] = {}

    def assign_next_job(self, workers: Sequence[Worker]) -> Assignment[Key] | None:
        """Reserve one of `workers` and a device for a job. Return None if no job can start now."""
        idle_workers = [worker for worker in workers if worker not in self._assignments]
        if not idle_workers:
            return None
        is_earlier_job_waiting = False
        for queued_job in self._iter_queue():
            required_bytes = self._estimate_bytes(queued_job)
            if required_bytes and is_earlier_job_waiting:  # otherwise small jobs would starve a large one
                continue
            if location := self._find_location(required_bytes, idle_workers):
                worker, device = location
                self._queue.remove(queued_job)
                self._assignments[worker] = Assignment(queued_job, worker, device, required_bytes)
                return self._assignments[worker]
            if queued_job.is_exclusive:
                break
            is_earlier_job_waiting = True
        return None

    def release_job(self, assignment: Assignment[Key], report: JobReport) -> bool:
        """Release the resources of `assignment`. Return False if its job is queued again, to run alone."""
        del self._assignments[assignment.worker]
        queued_job, memory_key = assignment.queued_job, assignment.queued_job.job.memory_key
        if self._has_accelerator and report.ran_out_of_memory and not queued_job.is_exclusive:
            self._queue.insert(0, QueuedJob(queued_job.key, queued_job.job, is_exclusive=True))
            return False
        if report.peak_device_bytes:
            self._peak_bytes[memory_key] = max(self._peak_bytes.get(memory_key, 0), report.peak_device_bytes)
        return True

    def _iter_queue(self) -> Iterator[QueuedJob[Key]]:
        yield from self._queue
        while len(self._queue) < MAX_QUEUED_JOBS and (keyed_job := next(self._jobs, None)):
            self._queue.append(QueuedJob(*keyed_job))
            yield self._queue[-1]

    def _estimate_bytes(self, queued_job: QueuedJob[Key]) -> float:
        if queued_job.is_exclusive:
            return math.inf
        if not (self._has_accelerator and queued_job.job.uses_accelerator):
            return 0
        peak_bytes = self._peak_bytes.get(queued_job.job.memory_key)
        return PEAK_MARGIN * peak_bytes + CUDA_CONTEXT_BYTES if peak_bytes else UNMEASURED_JOB_BYTES

    def _find_location(self, required_bytes: float, idle_workers: Sequence[Worker]) -> tuple[Worker, str] | None:
        """Return the worker and the device with the fewest jobs, among those with `required_bytes` available."""
        job_counts = {}
        for worker in {worker.host: worker for worker in reversed(idle_workers)}.values():
            for device, total_bytes in self._device_bytes.items():
                reservations = [
                    assignment.reserved_bytes
                    for assignment in self._assignments.values()
                    if (assignment.worker.host, assignment.device) == (worker.host, device)
                ]
                if _can_share_device(required_bytes, reservations, total_bytes):
                    job_counts[worker, device] = sum(map(bool, reservations)), len(reservations)
        return min(job_counts, key=job_counts.__getitem__, default=None)


def _can_share_device(required_bytes: float, reservations: Sequence[float], total_bytes: int) -> bool:
    """Return whether a job may start beside `reservations`. The first accelerator job may exceed `total_bytes`."""
    if math.inf in (required_bytes, *reservations):
        return not reservations
    return not required_bytes or not any(reservations) or required_bytes + sum(reservations) <= total_bytes
