"""The backend that runs each job in a separate process on this machine, so that a crash fails only that job."""

from collections.abc import Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from rumorbench.executors.backend import Worker
from rumorbench.executors.fork_server import JobRequest
from rumorbench.executors.job_report import JobReport
from rumorbench.executors.worker import WorkerProcess, load_report

_WAIT_TIMEOUT_SECONDS = 0.5  # on Windows, Ctrl-C does not interrupt a wait without a timeout


class LocalBackend:
    """Has `worker_count` workers of `thread_count` threads each."""

    def __init__(self, worker_count: int, thread_count: int) -> None:
        self._thread_count = thread_count
        self._workers = [WorkerProcess(thread_count) for _ in range(worker_count)]
        self._thread_pool = ThreadPoolExecutor(worker_count)

    def list_workers(self) -> Sequence[Worker]:
        """Return the workers, which all have the same host."""
        return [Worker("", index) for index in range(len(self._workers))]

    def submit_job(self, worker: Worker, request: JobRequest, corpus_directory: Path) -> Future[bytes]:
        """Send `request` to `worker` from a background thread."""
        return self._thread_pool.submit(self._workers[worker.process_index].run_job, request)

    def poll_completed(self, handles: Collection[Future[bytes]]) -> set[Future[bytes]]:
        """Wait for the first of `handles` to complete, and return the completed ones."""
        return wait(handles, _WAIT_TIMEOUT_SECONDS, FIRST_COMPLETED).done

    def fetch_report(self, handle: Future[bytes]) -> JobReport:
        """Unpickle the report of `handle`."""
        return load_report(handle.result())

    def cancel_job(self, worker: Worker, handle: Future[bytes]) -> None:
        """Kill and replace `worker`."""
        self._workers[worker.process_index].stop()
        self._workers[worker.process_index] = WorkerProcess(self._thread_count)

    def close(self) -> None:
        """Kill all workers."""
        for worker in self._workers:
            worker.stop()
        self._thread_pool.shutdown()
