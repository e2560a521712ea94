"""Runs that involve other processes: crashes, signals, concurrency and dask."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, CPU_OPTIONS, collect_scores, run_cli, run_in_process
from toy_plugin import (
    TOY_ARGUMENTS,
    count_fits,
    flip_bit,
    invoke_cli,
    pop_fit_count,
    replace_text,
    run_toy,
    write_toy_project,
)

import rumorbench
from rumorbench.results.store import ResultStore


@pytest.fixture(autouse=True)
def toy_project(isolated_working_directory, monkeypatch):
    write_toy_project(monkeypatch)


def test_failing_detector_affects_only_its_row():
    names = [argument for name in ("raise", "crash", "hang", "nan", "shape", "logits") for argument in ("-m", name)]
    run_cli(*TOY_ARGUMENTS, *names, "--timeout", "6", "--jobs", "2", expect=1)
    rows = {row["detector"]: row for row in json.loads(invoke_cli("leaderboard", "--format", "json").stdout)}
    assert rows.pop("toy")["status"] == "ok"
    expected_reasons = {
        "raise": "ZeroDivision",
        "crash": "died",
        "hang": "timeout",
        "nan": "NaN",
        "shape": "shape",
        "logits": "sum to 1",
    }
    assert {
        name: (row["status"], expected_reasons[name] in row["reason"]) for name, row in rows.items()
    } == dict.fromkeys(expected_reasons, ("failed", True))


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups to signal")
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGINT"])
def test_killed_run_resumes_with_identical_scores(signal_name):
    expected = collect_scores(run_toy(out="reference"))
    pop_fit_count()
    Path("block").touch()
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"
    options = {"start_new_session": True, "stderr": subprocess.PIPE, "preexec_fn": restore_sigint}
    with subprocess.Popen([*COMMAND, *TOY_ARGUMENTS, "--jobs", "1"], **options) as process:
        wait_until(lambda: count_fits() == 3)
        os.killpg(process.pid, getattr(signal, signal_name))
        assert b"Traceback" not in process.communicate()[1]
    assert [row["status"] for row in rumorbench.leaderboard().rows] == ["not run"]
    Path("block").unlink()
    pop_fit_count()
    assert collect_scores(run_toy()) == expected
    assert pop_fit_count() == 3


@contextmanager
def start_blocked_run(signal_number, disposition, jobs=0):
    """Yields a run that waits in its third fold, start_time with `disposition` for the signal."""
    Path("block").touch()
    set_disposition = partial(signal.signal, signal_number, disposition)
    command = [*COMMAND, *TOY_ARGUMENTS, "--jobs", str(jobs)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=set_disposition, process_group=0) as process:
        try:
            wait_until(lambda: count_fits() == 3)
            yield process
        finally:
            process.kill()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no POSIX signals")
@pytest.mark.parametrize(("signal_name", "expected_status"), [("SIGTERM", 143), ("SIGHUP", 129), ("SIGINT", 130)])
def test_signal_ends_in_process_run_and_keeps_finished_folds(signal_name, expected_status):
    signal_number = signal.Signals[signal_name]
    with start_blocked_run(signal_number, signal.SIG_DFL) as process:
        process.send_signal(signal_number)
        assert b"Traceback" not in process.communicate(timeout=90)[1]
    assert process.returncode == expected_status
    assert [row["status"] for row in rumorbench.leaderboard().rows] == ["not run"]
    assert run_toy(dry_run=True).plan == ["toy on posts, paper: 3 folds to train"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no POSIX signals")
@pytest.mark.parametrize("jobs", [0, 1])
def test_run_under_nohup_ignores_sighup(jobs):
    with start_blocked_run(signal.SIGHUP, signal.SIG_IGN, jobs) as process:
        os.killpg(process.pid, signal.SIGHUP)
        Path("block").unlink()
        process.communicate(timeout=90)
    assert (process.returncode, pop_fit_count()) == (0, 5)


def test_run_that_scores_nothing_exits_1():
    assert "nothing was scored" in run_cli("run", "-m", "optional", *TOY_ARGUMENTS[3:], "--jobs", "0", expect=1).stderr


def test_concurrent_runs_share_output_directory():
    commands = [[*COMMAND, *TOY_ARGUMENTS], [*COMMAND, *TOY_ARGUMENTS, "-m", "majority"]]
    assert [process.wait() for process in list(map(subprocess.Popen, commands))] == [0, 0]
    results = rumorbench.leaderboard(check=True)
    assert collect_scores(results) == collect_scores(
        run_in_process(["toy", "majority"], "posts.csv", "paper", plugins="toy.py", out="serial", **CPU_OPTIONS)
    )


def test_serial_parallel_and_dask_scores_match_despite_killed_worker():
    from distributed import Client, LocalCluster

    plan = ["toy", "cnn"], "posts.csv", "paper"
    expected = collect_scores(run_in_process(*plan, plugins="toy.py", out="local", **CPU_OPTIONS))
    assert collect_scores(run_in_process(*plan, plugins="toy.py", out="parallel", jobs=2, **CPU_OPTIONS)) == expected
    pop_fit_count()
    Path("block").touch()
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(env={"PYTHONPATH": str(Path.cwd())}, **options) as cluster, Client(cluster) as client:
        worker_pid = min(client.run(os.getpid).values())
        command = [*COMMAND, *TOY_ARGUMENTS, "-m", "cnn", "--scheduler", cluster.scheduler_address]
        process = subprocess.Popen(command)
        try:
            wait_until(lambda: count_fits() >= 4)
            psutil.Process(worker_pid).kill()
            Path("block").unlink()
            assert process.wait(timeout=180) == 0
        finally:
            process.kill()
    assert collect_scores(rumorbench.leaderboard()) == expected
    assert pop_fit_count() > 5


def test_corrupt_cache_is_rebuilt(empty_cache):
    expected = collect_scores(run_in_process(["tfidf-svm", "cnn"], "posts.csv", "grouped", out="first", **CPU_OPTIONS))
    for path in empty_cache.rglob("[!.]*"):
        if path.is_file():
            flip_bit(path)
    assert (
        collect_scores(run_in_process(["tfidf-svm", "cnn"], "posts.csv", "grouped", out="second", **CPU_OPTIONS))
        == expected
    )


def test_config_entry_sets_its_tuning_and_perturbations():
    Path("suite.yaml").write_text("""
protocols: [paper]
runs:
  - {detectors: [tfidf-svm], datasets: [demo], perturb: [flat]}
  - {detectors: [tfidf-svm, majority], datasets: [demo]}
  - {detectors: [tfidf-svm], datasets: [demo], perturb: [typos], tune: 2}
""")
    assert {(row["label"], row["perturbation"]) for row in run_in_process(config="suite.yaml", **CPU_OPTIONS).rows} == {
        ("majority", None),
        *(("tfidf-svm", name) for name in (None, "flat", "typos")),
        *(("tfidf-svm (tuned, 2 trials)", name) for name in (None, "typos")),
    }


class SleepingDetector:
    def __init__(self, context):
        pass

    def fit(self, train, valid):
        time.sleep(0.1)
        start_time = time.process_time()
        while time.process_time() < start_time + 0.02:
            pass

    def predict_proba(self, test):
        return [[0.5, 0.5]] * len(test)


def test_cpu_time_excludes_sleep():
    [row] = run_in_process(SleepingDetector, "posts.csv", "paper", **CPU_OPTIONS).rows
    assert 5 * 0.02 <= row["cpu_seconds"] < row["seconds"] - 5 * 0.05
    assert "CPU time" in Path("runs/posts.md").read_text("utf-8")


def test_file_edited_between_folds_makes_result_stale(monkeypatch):
    replace_text("toy.py", "+ SHIFT", '+ int(Path("shift.txt").read_text())')
    Path("shift.txt").write_text("1")
    original_save_fold = ResultStore.save_fold

    def save_fold_and_edit_file(*arguments):
        Path("shift.new").write_text("2")
        Path("shift.new").replace("shift.txt")
        return original_save_fold(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr("rumorbench.results.store.ResultStore.save_fold", save_fold_and_edit_file)
        run_toy(jobs=1)
    assert [row["stale"] for row in rumorbench.leaderboard(write=False).rows] == [True]
    [plan_line] = run_toy(jobs=1, dry_run=True).plan
    assert plan_line.endswith("to train")


def test_verify_revalidates_result_of_another_library_version():
    run_toy()
    store = ResultStore("runs")
    [result] = store.list_results("posts")
    store.remove_result(result)
    result.identity.used["library:numpy"] = "numpy 0.1"
    store.write_result(result)
    assert [verdict.outcome for verdict in rumorbench.verify(plugins=["toy.py"])] == ["carried over"]
