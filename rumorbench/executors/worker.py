"""A worker, which runs one job at a time through its fork server."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

import psutil

from rumorbench.executors.failure import JobFailure
from rumorbench.executors.fork_server import JobRequest, build_command, kill_descendants, serve_requests
from rumorbench.executors.job_report import JobReport
from rumorbench.plugin.compute import Compute
from rumorbench.user_code.ast_hash import parse_module
from rumorbench.user_code.import_hook import ModuleSource, collect_job_sources
from rumorbench.user_code.modules import describe_error, get_top_level_package
from rumorbench.user_code.pickling import dumps_for_job

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_DEFAULT_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # so that the order of a set is the same in every run
    "OMP_WAIT_POLICY": "PASSIVE",  # a featurizer shares the cores with other jobs, where busy waiting is slow
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # so that a GPU check on import does not initialize CUDA
    # Otherwise glibc unmaps each step's tensors, and a tenth of the time goes to page faults.
    "MALLOC_MMAP_THRESHOLD_": str(2**27),
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
}


class ExecutableJob(Protocol):
    """The interface that executors require of a job."""

    @property
    def compute(self) -> Compute:
        """The resources of the job."""

    @property
    def corpus(self) -> Path:
        """The cache directory of the dataset, which must be visible to the worker."""

    @property
    def imports(self) -> tuple[str, ...]:
        """The modules of the job's code, whose libraries the fork server preloads."""

    @property
    def uses_accelerator(self) -> bool:
        """Whether the scheduler reserves device memory for the job."""

    @property
    def memory_key(self) -> str:
        """A key that is equal for jobs with about the same peak device memory."""

    def run(self, device: str) -> Any:
        """Run the job on `device`, and return its outcome."""


def build_job_request(
    job: ExecutableJob, device: str, timeout: float | None, hashed_sources: Mapping[str, ModuleSource]
) -> JobRequest | JobFailure:
    """Return the request that runs `job` in another process, or a `Failure` if `job` cannot be pickled."""
    try:
        pickled_job = dumps_for_job(job)
    except Exception as error:
        return JobFailure(f"the job cannot be pickled: {describe_error(error)}. Create that object in `fit` instead")
    sources = collect_job_sources(hashed_sources)
    return JobRequest(
        pickled_job=pickled_job,
        device=device,
        timeout=timeout,
        imports=_list_transitive_imports([type(job).__module__, *job.imports], sources),
        sources=sources,
        sys_path=[str(Path(directory).absolute()) for directory in sys.path],
        working_directory=str(Path.cwd()),
        argv=sys.argv,
    )


def _list_transitive_imports(modules: list[str], sources: dict[str, ModuleSource]) -> list[str]:
    names = list(modules)
    for name in names:  # breadth-first: the loop appends to `names`
        if name in sources:
            imports = parse_module(sources[name].text).list_imports(get_top_level_package(name), at_import=True)
            names += [imported_name for imported_name in imports if imported_name not in names]
    return names


class WorkerProcess:
    """The client of a fork server, which is started by the first job."""

    def __init__(self, thread_count: int, **environment: str) -> None:
        self._environment = dict.fromkeys(_THREAD_VARIABLES, str(thread_count)) | environment
        self._server: subprocess.Popen[bytes] | None = None
        self._lock, self._is_stopped = Lock(), False

    def run_job(self, request: JobRequest) -> bytes:
        """Run `request`, block until it ends, and return the pickled `JobReport` or `JobFailure`."""
        with self._lock:
            if self._is_stopped:
                return pickle.dumps(JobFailure("the run was stopped"))
            server = self._server = self._server or self._start_server()
        assert server.stdin and server.stdout
        try:
            pickle.dump(request, server.stdin)
            server.stdin.flush()
            return bytes(pickle.load(server.stdout))
        except OSError, ValueError, EOFError, pickle.UnpicklingError:
            self._kill_server()
            return pickle.dumps(JobFailure("the job process died (crash or out of memory)"))

    def stop(self) -> None:
        """Kill the server and its job, and reject later jobs. Any thread may call this."""
        self._is_stopped = True
        self._kill_server()

    def _start_server(self) -> subprocess.Popen[bytes]:
        environment = _DEFAULT_ENVIRONMENT | dict(os.environ) | self._environment
        pipe = subprocess.PIPE
        return subprocess.Popen(build_command(serve_requests, os.getpid()), stdin=pipe, stdout=pipe, env=environment)

    def _kill_server(self) -> None:
        with self._lock:
            if (server := self._server) is None:
                return
            self._server = None
            with suppress(psutil.NoSuchProcess):
                kill_descendants(psutil.Process(server.pid))
            server.kill()
            with suppress(OSError), server:  # closes the pipes, and waits
                pass


def load_report(response: bytes) -> JobReport:
    """Unpickle the `response` of `WorkerProcess.run_job`. If that raises, the report's outcome is a `JobFailure`."""
    try:
        report = pickle.loads(response)
    except Exception as error:
        report = JobFailure(f"the job's result cannot be unpickled: {describe_error(error)}")
    return report if isinstance(report, JobReport) else JobReport(report)
