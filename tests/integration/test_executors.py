"""Executors and the device probe, with real processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
import torch
from helpers import COMMAND, make_posts, run_in_process, write_csv

from rumorbench import Compute, RumorbenchError
from rumorbench.executors import dask, device_probe, devices, fork_server, worker
from rumorbench.executors.executor import open_executor
from rumorbench.executors.failure import JobFailure
from rumorbench.plugin.registry import load_registry
from rumorbench.user_code.source_hash import CodeHasher

ACTIONS_PLUGIN = """
import functools, os, subprocess, sys, threading, time
from pathlib import Path
from rumorbench import DetectorSpec, Params, hookimpl
import state

LOCK = threading.Lock()
class Settings(Params, frozen=True):
    size: int = 3

@functools.cache
def load_model(): return []

def mutate_state():
    import numpy
    load_model().append(1)
    state.SEEN.append(1)
    numpy.job_count = getattr(numpy, "job_count", 0) + 1
    os.environ["JOB_MARKER"] = os.environ.get("JOB_MARKER", "") + "x"
    directory = os.getcwd()
    os.chdir("..")
    return len(load_model()), len(state.SEEN), numpy.job_count, os.environ["JOB_MARKER"], directory, Settings().size

def start_daemon():
    code = "import os, time; open('daemon', 'w').write(str(os.getpid())); time.sleep(300)"
    starter = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {code!r}], start_new_session=True)"
    subprocess.run([sys.executable, "-c", starter if sys.platform == "linux" else starter + ".wait()"])

def block_forever():
    threading.Thread(target=start_daemon).start()
    while not (Path("daemon").exists() and Path("daemon").read_text()): time.sleep(0.02)
    Path("job").write_text(str(os.getpid()))
    import re
    re.match(r"(a+)+$", "a" * 60 + "!")  # holds the GIL

def print_output():
    print("python output")
    os.write(1, b"descriptor output")

def wait_for_peer():
    Path(f"peer-{os.getpid()}").touch()
    while len(list(Path().glob("peer-*"))) < 2: time.sleep(0.02)
    return "concurrent"

def allocate_device_memory():
    import torch
    try:
        block = torch.empty(int(0.6 * torch.cuda.mem_get_info()[1]), dtype=torch.uint8, device="cuda")
    finally:
        wait_for_peer()
    return len(list(Path().glob("peer-*")))

def create_lock():
    import multiprocessing
    state.LOCK = multiprocessing.get_context("spawn").Lock()
    return state.LOCK._semlock.name

ACTIONS = {
    "peer": wait_for_peer, "allocate": allocate_device_memory,
    "lock": create_lock, "deferred": lambda: __import__("deferred").WORD,
    "mutate": mutate_state, "hang": block_forever, "print": print_output,
    "word": lambda: state.WORD, "sleep": lambda: time.sleep(300),
    "exit": lambda: sys.exit(0), "hard-exit": lambda: os._exit(0), "crash": lambda: __import__("ctypes").string_at(0),
}
@hookimpl
def rumorbench_detectors(): return [DetectorSpec(name, lambda _, call=call: call()) for name, call in ACTIONS.items()]
"""


requires_signals = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")


@pytest.fixture
def make_job():
    """A factory of jobs that each call one of the plugin's actions."""

    @dataclass
    class FunctionJob:
        build: object
        compute: Compute
        corpus: Path
        imports: tuple = ()
        uses_accelerator: bool = True
        memory_key: str = ""

        def run(self, device):
            return self.build(None)

    Path("actions.py").write_text(ACTIONS_PLUGIN)
    Path("state.py").write_text("SEEN = []\nWORD = 'old'\n")
    specs = load_registry(["actions.py"]).detectors
    return lambda name: FunctionJob(specs[name].build, Compute(), Path.cwd())


def open_cpu_executor(jobs=1, timeout=None, scheduler=None, sources=()):
    return open_executor(
        devices={"cpu": 0},
        worker_count=jobs,
        thread_count=1,
        timeout=timeout,
        scheduler=scheduler,
        sources=dict(sources),
    )


def run_actions(executor, make_job, *names):
    outcomes_by_key = dict(executor.iter_outcomes(enumerate(map(make_job, names))))
    return [outcomes_by_key[index] for index in range(len(names))]


@contextmanager
def start_dask_cluster(thread_count=1):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=thread_count, **options) as local_cluster:
        yield local_cluster


@pytest.fixture(scope="module")
def scheduler(isolated_directories):
    with start_dask_cluster() as local_cluster:
        yield local_cluster.scheduler_address


def build_command_without_fork(*arguments):
    *interpreter, code = fork_server.build_command(*arguments)
    assert "server; " in code
    return [*interpreter, code.replace("server; ", f"server; server.{fork_server._can_fork.__name__} = bool; ")]


@pytest.fixture(params=["local", "no fork", "dask"])
def executor_options(request, monkeypatch):
    """The executor options for each backend."""
    if request.param == "no fork":
        monkeypatch.setattr(worker, "build_command", build_command_without_fork)
    return {"scheduler": request.getfixturevalue("scheduler")} if request.param == "dask" else {}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for_hung_processes():
    wait_until(lambda: Path("job").exists() and Path("job").read_text())
    child, daemon = (psutil.Process(int(Path(name).read_text())) for name in ("job", "daemon"))
    return [child.parent(), child, daemon]


def test_jobs_start_from_clean_state_and_crash_fails_only_one_job(make_job, executor_options):
    with open_cpu_executor(**executor_options) as executor:
        first_outcome, *failures, last_outcome = run_actions(
            executor, make_job, "mutate", "exit", "hard-exit", "crash", "mutate"
        )
        assert (
            [first_outcome]
            == [last_outcome]
            == run_actions(executor, make_job, "mutate")
            == [(1, 1, 1, "x", str(Path.cwd()), 3)]
        )
    assert all(isinstance(failure, JobFailure) for failure in failures)
    assert "sys.exit(0)" in failures[0].reason
    assert "died" in failures[1].reason


def test_module_level_state_does_not_leak_between_folds():
    Path("backbone.py").write_text("SEEN = {}\n")
    Path("det.py").write_text("""
import numpy as np, backbone
from rumorbench import DetectorSpec, hookimpl
class MemorizingDetector:
    def fit(self, train, valid): backbone.SEEN.update(zip((item.source.text for item in train.items), train.labels))
    def predict_proba(self, test): return np.eye(2)[[backbone.SEEN.get(item.source.text, 0) for item in test.items]]
@hookimpl
def rumorbench_detectors(): return [DetectorSpec("memory", lambda context: MemorizingDetector())]
""")
    assert (
        run_in_process(
            "memory", write_csv(make_posts()), "paper", plugins="det.py", jobs=1, device="cpu", precision="float32"
        ).rows[0]["accuracy"]
        < 0.6
    )


@pytest.mark.parametrize("executor_options", ["local", "dask"], indirect=True)
def test_source_edit_during_run_does_not_affect_jobs(make_job, executor_options):
    Path("state.py").write_text("SEEN = []\nWORD = 'new'\n")
    Path("actions.py").unlink()
    with open_cpu_executor(**executor_options) as executor:
        assert run_actions(executor, make_job, "word") == ["old"]


def test_job_imports_hashed_text_of_deferred_module(make_job):
    Path("deferred.py").write_text("WORD = 'old'\n")
    hasher = CodeHasher()
    hasher.compute_version(make_job("deferred").build)
    Path("deferred.py").write_text("WORD = 'new'\n")
    with open_cpu_executor(sources=hasher.sources) as executor:
        assert run_actions(executor, make_job, "deferred") == ["old"]


def test_timeout_fails_only_one_job(make_job):
    with open_cpu_executor(timeout=5) as executor:
        timed_out, next_outcome = run_actions(executor, make_job, "sleep", "word")
    assert (timed_out.reason, next_outcome) == ("a fold exceeded the timeout of 5 s", "old")


@pytest.mark.parametrize("jobs", [0, 1])
def test_job_output_is_redirected_to_stderr(make_job, jobs, capfd):
    with open_cpu_executor(jobs) as executor:
        run_actions(executor, make_job, "print")
        assert executor.is_isolated == bool(jobs)
    captured = capfd.readouterr()
    assert captured.out == ""
    assert "python output" in captured.err and "descriptor output" in captured.err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its semaphores as files")
def test_job_leaks_no_semaphore(make_job, capfd):
    with open_cpu_executor() as executor:
        [name] = run_actions(executor, make_job, "lock")
    assert not Path("/dev/shm", f"sem.{name.lstrip('/')}").exists()
    assert "leaked" not in capfd.readouterr().err


@pytest.mark.parametrize("executor_options", ["local", "dask"], indirect=True)
def test_jobs_are_consumed_and_processes_started_lazily(make_job, executor_options):
    created_indices = []
    previous_children = set(psutil.Process().children())
    with open_cpu_executor(**executor_options) as executor:
        assert run_actions(executor, make_job) == []
        assert set(psutil.Process().children()) == previous_children
        next(executor.iter_outcomes((created_indices.append(index), make_job("word")) for index in range(1000)))
    assert len(created_indices) <= 2
    assert set(psutil.Process().children()) == previous_children


def test_unpicklable_job_does_not_fail_other_jobs(make_job):
    unpicklable_job = make_job("word")
    unpicklable_job.imports = (index for index in ())
    with open_cpu_executor() as executor:
        outcomes_by_key = dict(executor.iter_outcomes([("unpicklable", unpicklable_job), ("valid", make_job("word"))]))
    assert "cannot be pickled" in outcomes_by_key["unpicklable"].reason
    assert outcomes_by_key["valid"] == "old"


@pytest.mark.parametrize(
    ("stop_method", "on_dask"),
    [
        ("kill", False),
        ("kill", True),
        pytest.param("SIGTERM", False, marks=requires_signals),
        pytest.param("SIGINT", False, marks=requires_signals),
    ],
)
def test_stopped_run_leaves_no_orphan_process(make_job, stop_method, on_dask, request):
    backend_arguments = ["--scheduler", request.getfixturevalue("scheduler")] if on_dask else ["--jobs", "1"]
    command = [
        *COMMAND,
        "run",
        "--plugin",
        "actions.py",
        "-m",
        "hang",
        "-d",
        write_csv(make_posts()),
        "-p",
        "paper",
        *backend_arguments,
    ]
    command += ["--device", "cpu", "--precision", "float32"]
    # A test run in the background inherits "ignore" for Ctrl-C.
    popen_options = (
        {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)} if stop_method == "SIGINT" else {}
    )
    with subprocess.Popen(command, **popen_options) as process:
        try:
            processes = wait_for_hung_processes()
            if stop_method != "kill":
                process.send_signal(getattr(signal, stop_method))
                process.wait(60)
        finally:
            process.kill()
    wait_until(lambda: not any(map(is_running, processes)))


@contextmanager
def open_shared_gpu_executor(on_dask):
    """Yield an executor with two workers, and a device that it takes to be large enough for both."""
    with start_dask_cluster(thread_count=2) if on_dask else nullcontext() as local_cluster:
        options = {"worker_count": 2, "thread_count": 1, "timeout": 120, "sources": {}}
        address = local_cluster and local_cluster.scheduler_address
        with open_executor(devices={"cuda:0": 2**40}, scheduler=address, **options) as executor:
            yield executor


@pytest.mark.parametrize("on_dask", [False, True])
def test_jobs_share_a_device(make_job, on_dask):
    with open_shared_gpu_executor(on_dask) as executor:
        assert run_actions(executor, make_job, "peer", "peer") == ["concurrent"] * 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("on_dask", [False, True])
def test_job_that_runs_out_of_cuda_memory_is_retried(make_job, on_dask):
    with open_shared_gpu_executor(on_dask) as executor:
        attempt_counts = run_actions(executor, make_job, "allocate", "allocate")
    assert sorted(attempt_counts) == [2, 3]


def test_cluster_without_workers_raises_after_timeout(make_job, monkeypatch):
    monkeypatch.setattr(dask, "NO_WORKER_TIMEOUT_SECONDS", 1)
    with (
        start_dask_cluster() as local_cluster,
        open_cpu_executor(scheduler=local_cluster.scheduler_address) as executor,
    ):
        assert run_actions(executor, make_job, "word") == ["old"]
        local_cluster.scale(0)
        wait_until(lambda: not local_cluster.scheduler.workers)
        with pytest.raises(RumorbenchError, match="no worker for 1 s"):
            run_actions(executor, make_job, "word")


def test_completed_tasks_are_released_from_scheduler(make_job, scheduler):
    from distributed import Client

    with Client(scheduler) as client, open_cpu_executor(scheduler=scheduler) as executor:
        task_counts = [
            client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
            for _ in executor.iter_outcomes((index, make_job("word")) for index in range(12))
        ]
    assert max(task_counts) <= 5


@pytest.mark.skipif(sys.platform == "darwin", reason="a Mac has a GPU that works")
def test_gpu_that_fails_probe_is_excluded(empty_cache, monkeypatch, capfd):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(f"""
import sys
if "{device_probe.__name__}" in sys.orig_argv:
    import torch
    torch.cuda.device_count = lambda: 1
""")
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert devices.choose_devices("auto", "auto", None)[0] == {"cpu": 0}
    assert "Running on cpu, because torch cannot use cuda:0: " in capfd.readouterr().err
    monkeypatch.setattr(subprocess, "run", None)  # the report is cached
    with pytest.raises(RumorbenchError, match=r"'cuda' is not available\. torch cannot use cuda:0: \w"):
        devices.choose_devices("cuda", "auto", None)
