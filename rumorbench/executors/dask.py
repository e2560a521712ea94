"""The backend that runs jobs on a dask.distributed cluster whose workers share this machine's cache directory."""

import pickle
import time
import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Lock, Timer
from typing import Any

from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.files import get_cache_directory
from rumorbench._utils.logging import logger
from rumorbench._utils.secrets import scrub_secrets
from rumorbench.executors.backend import Worker
from rumorbench.executors.device_probe import PROBE_TIMEOUT_SECONDS, DeviceReport, probe_local_devices
from rumorbench.executors.failure import JobFailure
from rumorbench.executors.fork_server import JobRequest
from rumorbench.executors.job_report import JobReport
from rumorbench.executors.worker import WorkerProcess, load_report

FIRST_WORKER_TIMEOUT_SECONDS = 1800
"""A batch system may take this long to start one."""
NO_WORKER_TIMEOUT_SECONDS = 60
JOBS_PER_WORKER = 2
"""Without an accelerator, one job runs and one is queued. Further jobs are not created until one completes."""
_IDLE_TIMEOUT_SECONDS = 20
_POLL_INTERVAL_SECONDS = 0.02


def _connect_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise RumorbenchError("--scheduler needs dask: install rumorbench with its `cluster` extra") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
        if not client.nthreads():
            logger.info(f"Waiting up to {FIRST_WORKER_TIMEOUT_SECONDS // 60} minutes for the cluster's first worker.")
            client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise RumorbenchError(
            scrub_secrets(f"no dask scheduler with a worker at {address}: {error}", address)
        ) from None
    return client


def probe_cluster_devices(address: str) -> DeviceReport:
    """Return the devices that are usable on every worker at `address`, each with a precision that all support."""
    with _connect_client(address) as client:
        tasks = [client.submit(probe_local_devices, workers=[worker], pure=False) for worker in client.nthreads()]
        reports: list[DeviceReport] = [
            task.result(timeout=PROBE_TIMEOUT_SECONDS + NO_WORKER_TIMEOUT_SECONDS) for task in tasks
        ]
    common_devices = [name for name in reports[0].usable if all(name in report.usable for report in reports)]
    precisions = {
        name: max(report.usable[name] for report in reports) for name in common_devices
    }  # "float32" sorts last
    unusable = {name: reason for report in reports for name, reason in report.unusable.items()}
    smallest_gpus = {
        name: min((report.gpus[name] for report in reports), key=lambda gpu: gpu.memory_bytes)
        for name in common_devices
        if name in reports[0].gpus
    }
    return DeviceReport(precisions, unusable, smallest_gpus)


class DaskBackend:
    """Submits jobs to the scheduler at `address`. If a dask worker dies, dask retries its job on another.

    If `has_accelerator` is true, each dask worker is a host with its own devices, and runs one job for each
    `thread_count` of its threads. Otherwise it runs one job at a time, and dask selects the worker.
    """

    def __init__(self, address: str, thread_count: int, has_accelerator: bool) -> None:
        self._address, self._thread_count, self._has_accelerator = address, thread_count, has_accelerator
        self._run_id = uuid.uuid4().hex
        self._client: Any = None
        self._thread_counts = {"": 1}
        """The thread count of each dask worker, by address. Before the first count, one worker is assumed."""
        self._last_count_time, self._last_active_time = 0.0, 0.0

    def list_workers(self) -> Sequence[Worker]:
        """Return the workers of the cluster, as of the last count."""
        if not self._has_accelerator:
            return [Worker("", index) for index in range(JOBS_PER_WORKER * len(self._thread_counts))]
        self._ensure_connected()
        return [
            Worker(address, index)
            for address, thread_count in self._thread_counts.items()
            for index in range(max(thread_count // self._thread_count, 1))
        ]

    def submit_job(self, worker: Worker, request: JobRequest, corpus_directory: Path) -> Any:
        """Submit `request` to the host of `worker`, or to any dask worker if that host is empty or lost."""
        self._ensure_connected()
        self._last_active_time = time.monotonic()
        process_key = self._run_id, worker.process_index if self._has_accelerator else 0
        arguments = corpus_directory, *process_key, self._thread_count, str(get_cache_directory())
        placement = {"workers": [worker.host], "allow_other_workers": True} if worker.host else {}
        # Dask traverses task arguments, but not bytes.
        return self._client.submit(_run_on_worker, pickle.dumps(request), *arguments, pure=False, **placement)

    def poll_completed(self, handles: Collection[Any]) -> list[Any]:
        """Return the completed futures among `handles`. Raise if the cluster has had no worker for too long."""
        time.sleep(_POLL_INTERVAL_SECONDS)
        completed_futures = [future for future in handles if future.done()]
        if completed_futures:
            self._last_active_time = time.monotonic()
        self._update_worker_count()
        return completed_futures

    def fetch_report(self, handle: Any) -> JobReport:
        """Download and unpickle the report of the future `handle`, and release the future."""
        try:
            return load_report(handle.result(timeout=NO_WORKER_TIMEOUT_SECONDS))
        except Exception as error:
            return JobReport(JobFailure(f"the cluster lost the job: {type(error).__name__}: {error}"))
        finally:
            handle.release()

    def cancel_job(self, worker: Worker, handle: Any) -> None:
        """Release the future `handle`, which cancels its task."""
        handle.release()

    def close(self) -> None:
        """Stop this run's worker processes on the cluster, and disconnect."""
        if self._client is not None:
            with suppress(Exception):  # the cluster may be unreachable
                self._client.run(_stop_run_processes, self._run_id, on_error="ignore", callback_timeout=10)
            self._client.close()

    def _ensure_connected(self) -> None:
        if self._client is None:
            self._client, self._last_active_time = _connect_client(self._address), time.monotonic()
            if self._has_accelerator:
                self._update_worker_count()

    def _update_worker_count(self) -> None:
        if (now := time.monotonic()) < self._last_count_time + 1:
            return
        self._last_count_time = now
        thread_counts: dict[str, int] = {}
        with suppress(Exception):  # the scheduler may be unreachable too
            thread_counts = self._client.nthreads() if self._client.status == "running" else {}
        if thread_counts:
            self._thread_counts, self._last_active_time = thread_counts, now
        elif now > self._last_active_time + NO_WORKER_TIMEOUT_SECONDS:
            raise RumorbenchError(
                f"the cluster has had no worker for {NO_WORKER_TIMEOUT_SECONDS} s. Finished folds are cached: "
                "start a worker, and run the same command again"
            )


# The rest runs on a dask worker.
type _ProcessKey = tuple[str, int]
"""A run ID and a process index."""
_job_locks: dict[int, Lock] = defaultdict(Lock)
_worker_processes: dict[_ProcessKey, WorkerProcess] = {}
_idle_timers: dict[_ProcessKey, Timer] = {}


def _run_on_worker(
    pickled_request: bytes,
    corpus_directory: Path,
    run_id: str,
    process_index: int,
    thread_count: int,
    cache_directory: str,
) -> bytes:
    """Run the job through a fork server, so that dask does not mistake a detector's crash for a lost worker."""
    from distributed import get_worker

    if not corpus_directory.is_dir():
        return pickle.dumps(
            JobFailure(f"a dask worker cannot access {corpus_directory}; put RUMORBENCH_CACHE on a shared file system")
        )
    dask_worker = get_worker()
    task = dask_worker.state.tasks[dask_worker.get_current_task()]
    key = run_id, process_index
    with _job_locks[process_index], ThreadPoolExecutor(1) as thread_pool:
        if timer := _idle_timers.pop(key, None):
            timer.cancel()
        worker_process = _worker_processes.setdefault(
            key, WorkerProcess(thread_count, RUMORBENCH_CACHE=cache_directory)
        )
        response_future = thread_pool.submit(worker_process.run_job, pickle.loads(pickled_request))
        while not wait([response_future], 0.2).done:
            if task.state == "cancelled":  # the run was stopped, and dask does not interrupt a task
                _stop_worker_process(key)
        # A run that is killed between two jobs cannot stop its worker processes.
        timer = _idle_timers[key] = Timer(_IDLE_TIMEOUT_SECONDS, _stop_worker_process, [key])
        timer.daemon = True
        timer.start()
        return response_future.result()


def _stop_run_processes(run_id: str) -> None:
    for key in list(_worker_processes):
        if key[0] == run_id:
            _stop_worker_process(key)


def _stop_worker_process(key: _ProcessKey) -> None:
    _idle_timers.pop(key, None)
    if worker_process := _worker_processes.pop(key, None):
        worker_process.stop()
