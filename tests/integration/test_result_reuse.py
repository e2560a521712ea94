"""A run reuses stored results and checkpoints if and only if their inputs are unchanged."""

import errno
import os
from pathlib import Path

import pytest
from helpers import CPU_OPTIONS, collect_scores, run_in_process
from sklearn.linear_model import LogisticRegression
from toy_plugin import (
    PLUGIN_SOURCE,
    flip_bit,
    pop_fit_count,
    replace_text,
    run_toy,
    write_toy_project,
)

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.runner.job import CONFLICTING_VERSION, merge_dependencies


@pytest.fixture(autouse=True)
def toy_project(isolated_working_directory, monkeypatch):
    write_toy_project(monkeypatch)


def test_second_run_trains_nothing_and_identical_splits_share_jobs():
    first = run_toy(["paper", "random"])
    assert pop_fit_count() == 5
    assert run_toy(["paper", "random"]).rows == first.rows
    assert pop_fit_count() == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "expected_fit_count"),
    [
        ("toy.py", "/ 20", "/ 21", 5),
        ("helper.py", "1", "2", 5),
        ("posts.csv", "p0,cue", "p0,edited cue", 5),
        ("toy.py", "class Toy:", "# A comment.\nclass Toy:\n    'A docstring.'", 0),
    ],
)
def test_only_semantic_edits_retrain(name, old, new, expected_fit_count):
    run_toy()
    pop_fit_count()
    replace_text(name, old, new)
    assert len(run_toy().rows) == 1
    assert [row["stale"] for row in rumorbench.leaderboard().rows if not row["earlier_data"]] == [False]
    assert pop_fit_count() == expected_fit_count


def test_editing_featurizer_in_another_file_retrains():
    source = (
        PLUGIN_SOURCE[: PLUGIN_SOURCE.index("class Toy")]
        + PLUGIN_SOURCE[PLUGIN_SOURCE.index("@hookimpl") : PLUGIN_SOURCE.rindex("@hookimpl")]
    )
    Path("length.py").write_text(source)
    replace_text("toy.py", '[FeaturizerSpec("length", Length)]', "[]")
    first = run_in_process("toy", "posts.csv", "paper", plugins=["toy.py", "length.py"], **CPU_OPTIONS)
    replace_text("length.py", "% 7", "% 5")
    assert collect_scores(
        run_in_process("toy", "posts.csv", "paper", plugins=["toy.py", "length.py"], **CPU_OPTIONS)
    ) != collect_scores(first)


@pytest.mark.parametrize(
    "options", [{"seed": 1}, {"threads": 2}, {"preset": "published"}, {"settings": {"toy.failure_mode": ""}}]
)
def test_changed_options_retrain_and_original_results_stay_cached(options):
    first = collect_scores(run_toy())
    run_toy(**options)
    assert pop_fit_count() == 10
    assert collect_scores(run_toy())["paper", "toy"] == first["paper", "toy"]
    assert pop_fit_count() == 0


def test_estimator_parameters_are_part_of_cache_key():
    first, second = (
        collect_scores(
            run_in_process(
                rumorbench.sklearn_detector("lr", LogisticRegression(class_weight=weights)),
                "posts.csv",
                "paper",
                **CPU_OPTIONS,
            )
        )
        for weights in ({0: 1, 1: 1}, {0: 1, 1: 9})
    )
    assert first != second


def test_failure_is_not_cached():
    for _ in range(2):
        assert list(run_in_process("raise", "posts.csv", "paper", plugins="toy.py", **CPU_OPTIONS).failed) == [
            "raise on posts, paper"
        ]
        assert pop_fit_count() == 1


def get_result_path():
    [path] = Path("runs/results/posts/paper").glob("toy-*.json")
    return path


def test_corrupt_result_is_reported_and_restored_from_checkpoints():
    expected = collect_scores(run_toy())
    flip_bit(get_result_path())
    with pytest.raises(RumorbenchError, match=r"toy-0-\w+\.json: damaged"):
        rumorbench.leaderboard()
    pop_fit_count()
    assert (collect_scores(run_toy()), pop_fit_count()) == (expected, 0)


def test_full_disk_loses_no_finished_fold(monkeypatch):
    expected = collect_scores(run_toy(out="reference"))
    pop_fit_count()
    original_fsync = os.fsync

    def fsync(file):
        if len(list(Path("runs/.folds").glob("*/[!.]*.json"))) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        original_fsync(file)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        run_toy()
    pop_fit_count()
    assert (collect_scores(run_toy()), pop_fit_count()) == (expected, 3)


def test_newer_result_format_raises():
    run_toy()
    replace_text(get_result_path(), '"format":2', '"format":3')
    with pytest.raises(RumorbenchError, match="upgrade rumorbench"):
        run_toy()


@pytest.mark.parametrize(
    ("key", "versions", "expected"),
    [
        ("model:org/name", ["a", "a"], "a"),
        ("model:org/name", ["a", "b", "a"], CONFLICTING_VERSION),
        ("library:numpy", ["numpy 2.0", "numpy 2.1"], CONFLICTING_VERSION),
        ("module:words", ["a words.py", "a src/words.py"], "a src/words.py"),
        ("read:words.txt", ["a <toy>/words.txt", "b <toy>/words.txt"], f"{CONFLICTING_VERSION} <toy>/words.txt"),
    ],
)
def test_merge_dependencies_detects_conflicting_content(key, versions, expected):
    assert merge_dependencies({}, *({key: version} for version in versions)) == {key: expected}
