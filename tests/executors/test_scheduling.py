"""The dispatch loop and the scheduler, on a backend that simulates devices and time."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorbench.executors.backend import Worker
from rumorbench.executors.executor import BackendExecutor
from rumorbench.executors.failure import JobFailure
from rumorbench.executors.job_report import JobReport
from rumorbench.executors.scheduling import MAX_QUEUED_JOBS

GIB = 1024**3


class SimulatedJob(NamedTuple):
    memory_key: str
    peak_gib: int = 0
    uses_accelerator: bool = True
    duration: int = 1
    corpus: Path = Path()
    imports: tuple = ()


@dataclass(eq=False)
class Attempt:
    job: SimulatedJob
    worker: Worker
    device: str
    start_time: int
    ran_out_of_memory: bool
    neighbors: list


class SimulatedBackend:
    """Fails a job whose peak does not fit beside the running jobs of its device."""

    def __init__(self, workers, device_bytes):
        self.workers, self.device_bytes = workers, device_bytes
        self.time, self.attempts, self.running_attempts = 0, [], []

    def list_workers(self):
        return self.workers

    def submit_job(self, worker, request, corpus_directory):
        assert worker not in [attempt.worker for attempt in self.running_attempts]
        job = pickle.loads(request.pickled_job)
        neighbors = [
            attempt
            for attempt in self.running_attempts
            if (attempt.worker.host, attempt.device) == (worker.host, request.device)
        ]
        used_gib = job.peak_gib + sum(neighbor.job.peak_gib for neighbor in neighbors)
        is_full = job.peak_gib > 0 and used_gib * GIB > self.device_bytes[request.device]
        attempt = Attempt(job, worker, request.device, self.time, is_full, neighbors)
        for neighbor in neighbors:
            neighbor.neighbors.append(attempt)
        self.attempts.append(attempt)
        self.running_attempts.append(attempt)
        return attempt

    def poll_completed(self, handles):
        self.time += 1
        return [attempt for attempt in handles if attempt.start_time + attempt.job.duration <= self.time]

    def fetch_report(self, handle):
        self.running_attempts.remove(handle)
        if handle.ran_out_of_memory:
            return JobReport(JobFailure("OutOfMemoryError: CUDA out of memory"))
        return JobReport(handle.job.memory_key, handle.job.peak_gib * GIB)


def simulate_run(jobs, device_gib, worker_count=8, hosts=("",)):
    device_bytes = {device: gib * GIB for device, gib in device_gib.items()}
    backend = SimulatedBackend([Worker(host, index) for host in hosts for index in range(worker_count)], device_bytes)
    keyed_outcomes = list(BackendExecutor(backend, device_bytes, None, {}).iter_outcomes(enumerate(jobs)))
    assert sorted(key for key, _ in keyed_outcomes) == list(range(len(jobs)))
    return [outcome for _, outcome in sorted(keyed_outcomes)], backend.attempts


def list_start_times(attempts):
    return [attempt.start_time for attempt in attempts]


def test_cpu_jobs_overtake_accelerator_jobs_that_wait_for_memory():
    jobs = [SimulatedJob("bert", 3)] * 3 + [SimulatedJob("svm", uses_accelerator=False)] * 7
    _, attempts = simulate_run(jobs, {"cuda:0": 6})
    assert [attempt.job.memory_key for attempt in attempts if attempt.start_time == 0] == ["bert"] + ["svm"] * 7


def test_measured_peak_lets_more_small_jobs_share_a_device():
    _, attempts = simulate_run([SimulatedJob("small", 1)] * 6, {"cuda:0": 9})
    assert list_start_times(attempts) == [0, 0, 1, 1, 1, 1]


def test_measured_peak_separates_large_jobs():
    _, attempts = simulate_run([SimulatedJob("large", 5)] * 4, {"cuda:0": 11})
    assert list_start_times(attempts) == [0, 0, 1, 2]


def test_device_of_unknown_size_runs_one_accelerator_job_at_a_time():
    _, attempts = simulate_run([SimulatedJob("cnn")] * 3, {"mps": 0})
    assert list_start_times(attempts) == [0, 1, 2]


def test_cpu_run_uses_every_worker_in_job_order():
    _, attempts = simulate_run([SimulatedJob(str(index)) for index in range(5)], {"cpu": 0}, worker_count=3)
    assert [(attempt.job.memory_key, attempt.worker.process_index, attempt.start_time) for attempt in attempts] == [
        ("0", 0, 0), ("1", 1, 0), ("2", 2, 0), ("3", 0, 1), ("4", 1, 1),
    ]  # fmt: skip


def test_cpu_run_does_not_retry_a_failed_job():
    [outcome], attempts = simulate_run([SimulatedJob("huge", 1)], {"cpu": 0})
    assert isinstance(outcome, JobFailure) and len(attempts) == 1


def test_jobs_are_balanced_over_hosts_and_devices():
    _, attempts = simulate_run([SimulatedJob("cnn", 1)] * 4, {"cuda:0": 80, "cuda:1": 80}, hosts=("a", "b"))
    assert len({(attempt.worker.host, attempt.device) for attempt in attempts}) == 4


def test_job_that_runs_out_of_memory_is_retried_alone():
    jobs = [SimulatedJob("first", 6, duration=3), SimulatedJob("second", 6)]
    jobs += [SimulatedJob("svm", uses_accelerator=False)] * 6
    outcomes, attempts = simulate_run(jobs, {"cuda:0": 10}, worker_count=3)
    assert outcomes == [job.memory_key for job in jobs]
    failed_attempt, retry = (attempt for attempt in attempts if attempt.job.memory_key == "second")
    assert failed_attempt.ran_out_of_memory
    assert (retry.start_time, retry.neighbors) == (3, [])


def test_job_that_runs_out_of_memory_alone_fails():
    outcomes, attempts = simulate_run([SimulatedJob("huge", 20), SimulatedJob("svm", 0, False, 2)], {"cuda:0": 10})
    assert "out of memory" in outcomes[0].reason
    assert [attempt.job.memory_key for attempt in attempts].count("huge") == 2


def test_small_jobs_do_not_overtake_a_large_job():
    device_bytes = {"cuda:0": 12 * GIB}
    backend = SimulatedBackend([Worker("", index) for index in range(8)], device_bytes)
    executor = BackendExecutor(backend, device_bytes, None, {})
    small_job, large_job = SimulatedJob("small", 1), SimulatedJob("large", 8)
    list(executor.iter_outcomes(enumerate([small_job, large_job])))
    list(executor.iter_outcomes(enumerate([small_job, large_job, small_job])))
    assert list_start_times(backend.attempts[2:]) == [1, 2, 3]


def test_lookahead_is_bounded():
    device_bytes, jobs = {"cuda:0": 4 * GIB}, iter(enumerate([SimulatedJob("cnn", 1)] * 1000))
    backend = SimulatedBackend([Worker("", 0), Worker("", 1)], device_bytes)
    next(BackendExecutor(backend, device_bytes, None, {}).iter_outcomes(jobs))
    assert next(jobs)[0] == MAX_QUEUED_JOBS + 1


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 10), st.booleans(), st.integers(1, 4)), max_size=12),
    st.integers(1, 6),
    st.sampled_from([{"cuda:0": 10}, {"cuda:0": 10, "cuda:1": 24}]),
)
def test_every_job_that_fits_alone_succeeds(job_fields, worker_count, device_gib):
    jobs = [SimulatedJob(f"model-{fields[0]}", *fields) for fields in job_fields]
    assert simulate_run(jobs, device_gib, worker_count)[0] == [job.memory_key for job in jobs]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (JobReport(JobFailure("AcceleratorError: CUDA error: out of memory")), True),
        (JobReport(JobFailure("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")), True),
        (JobReport("scores", failed_allocation_count=1), True),
        (JobReport(JobFailure("ValueError: bad shape")), False),
        (JobReport("out of memory"), False),
    ],
)
def test_report_detects_failed_allocations(report, expected):
    assert report.ran_out_of_memory == expected
