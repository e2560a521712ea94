"""Fixtures that run each benchmark once, record its time and peak memory, and summarize ratios within the session."""

import os
import threading
import time
from contextlib import suppress

import psutil
import pytest
import torch

vars(torch.jit).setdefault("script", lambda code: code)  # removed from torch; PyTorch Geometric 2.8 calls it

SUMMARY_LINES = []
BASELINE_SECONDS = {}


def get_resident_bytes():
    """Return the resident set size of this process and its children, in bytes."""
    total_bytes = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            total_bytes += process.memory_info().rss
    return total_bytes


class BenchmarkTimer:
    """Measures the time and peak memory of one call."""

    def __init__(self, benchmark):
        self.benchmark = benchmark

    def __call__(self, function):
        """Call `function` and return its result. Set `seconds`, and `added_bytes` to the peak memory increase."""
        stop_event, initial_bytes = threading.Event(), get_resident_bytes()
        samples = [initial_bytes]

        def sample_memory():
            while not stop_event.wait(0.1):
                samples.append(get_resident_bytes())

        threading.Thread(target=sample_memory, daemon=True).start()
        try:
            result = self.benchmark.pedantic(function, rounds=1)
        finally:
            stop_event.set()
        self.seconds, self.added_bytes = (
            self.benchmark.stats["min"],
            max(*samples, get_resident_bytes()) - initial_bytes,
        )
        self.benchmark.extra_info["added_megabytes"] = round(self.added_bytes / 1e6)
        return result

    @staticmethod
    def time_reference(function):
        """Return the wall-clock seconds of `function`, a reference implementation."""
        start_time = time.perf_counter()
        function()
        return time.perf_counter() - start_time

    def report_result(self, message):
        """Add `message`, with the measured time and memory, to the terminal summary."""
        SUMMARY_LINES.append(
            f"{self.benchmark.name}: {message} ({self.seconds:.3g} s, +{self.added_bytes / 1e6:,.0f} MB)"
        )


@pytest.fixture
def timer(benchmark):
    """Return the timer of the current benchmark."""
    return BenchmarkTimer(benchmark)


@pytest.fixture
def scaling_timer(timer, scale, request):
    """Return a function that times a call, and reports the ratio of its time to the time at scale 1."""

    def measure_call(function):
        result = timer(function)
        name = (
            request.node.originalname,
            *(value for key, value in request.node.callspec.params.items() if key != "scale"),
        )
        if scale == 1:
            BASELINE_SECONDS[name] = timer.seconds
        elif name in BASELINE_SECONDS:
            timer.report_result(f"{timer.seconds / BASELINE_SECONDS[name]:.1f} times the time")
        return result

    return measure_call


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Use a temporary cache directory for the session."""
    os.environ["RUMORBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each benchmark in a temporary working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """Use an empty cache directory for one benchmark."""
    monkeypatch.setenv("RUMORBENCH_CACHE", str(tmp_path / "cache"))


def pytest_terminal_summary(terminalreporter):
    """Print the reported results."""
    terminalreporter.section("results")
    for message in SUMMARY_LINES:
        terminalreporter.line(message)
