"""Which stored results are listed, labeled, retrained and pruned."""

import shutil
from pathlib import Path

import pytest
from cue_project import create_project, edit_cue, has_pending_training, invoke_cli, list_row_values, run_cue
from helpers import ROOT, run_in_process
from sklearn.linear_model import LogisticRegression

import rumorbench
from rumorbench import DetectorSpec
from rumorbench._utils import revisions


@pytest.fixture(autouse=True)
def project_files(isolated_working_directory, monkeypatch):
    create_project(monkeypatch)


def test_each_setting_gets_row_labeled_with_its_difference():
    for c_value in (1.0, 0.5, 0.01):
        run_in_process("tfidf-svm", "posts.csv", "paper", settings={"tfidf-svm.c": c_value})
    run_in_process(["tfidf-svm", "majority"], "posts.csv", "paper", settings={"tfidf.ngram": 1})
    labels = ["majority", "tfidf-svm", "tfidf-svm (c=0.01)", "tfidf-svm (c=0.5)", "tfidf-svm (tfidf.ngram=1)"]
    assert sorted(list_row_values("label", "detector", "stale")) == [
        (label, label.split()[0], False) for label in labels
    ]
    assert not has_pending_training(run_in_process("tfidf-svm", "posts.csv", "paper"))
    assert "(c=0.5" in rumorbench.compare("tfidf-svm (c=0.5)", "tfidf-svm")[0].sentence


def test_specs_with_different_params_get_separate_rows():
    for c_value in (0.1, 10.0):
        run_in_process(DetectorSpec("custom", RegularizedModel, params={"c": c_value}), "posts.csv", "paper")
    assert sorted(list_row_values("label")) == [("custom (c=0.1)",), ("custom (c=10.0)",)]


class RegularizedModel:
    def __init__(self, context):
        self.model = LogisticRegression(alpha=1 / context.params["c"])

    def fit(self, train, valid):
        self.model.fit(train.features("tfidf"), train.labels)

    def predict_proba(self, test):
        return self.model.predict_proba(test.features("tfidf"))


def test_failed_rerun_keeps_successful_result():
    [original_row] = run_cue().rows
    edit_cue('"fails": False', '"fails": True')
    assert run_cue().failed
    assert list_row_values("status", "macro_f1", "stale") == [
        ("ok", original_row["macro_f1"], True),
        ("failed", None, False),
    ]
    edit_cue('"fails": True', '"fails": False')
    assert not has_pending_training(run_cue())
    assert list_row_values("status", "macro_f1", "stale") == [("ok", original_row["macro_f1"], False)]


def test_yaml_entry_named_like_installed_dataset_keeps_both_results():
    Path("other.yaml").write_text("demo: {path: posts.csv}")
    run_in_process("majority", "demo", "paper")
    run_in_process("majority", "other.yaml", "paper")
    assert list_row_values("dataset", "synthetic", "earlier_data") == [("demo", False, False), ("demo", True, False)]


def test_prune_lists_and_removes_only_replaced_results():
    run_cue(["paper", "story"])
    for c_value in (1, 2):
        run_in_process("tfidf-svm", "posts.csv", "paper", settings={"tfidf-svm.c": c_value})
    edit_cue()
    run_cue()
    original_paths = set(Path("runs/results").rglob("*.json"))
    dry_run_lines = run_in_process(prune=True, dry_run=True).pruned
    assert set(Path("runs/results").rglob("*.json")) == original_paths
    assert invoke_cli("leaderboard", "--prune").stdout.splitlines() == [f"Removed {line}" for line in dry_run_lines]
    assert [path.name[:4] for path in original_paths - set(Path("runs/results").rglob("*.json"))] == ["cue-"]
    assert sorted(list_row_values("label", "protocol", "stale")) == [
        ("cue", "paper", False),
        ("cue", "story", True),
        ("tfidf-svm", "paper", False),
        ("tfidf-svm (c=2.0)", "paper", False),
    ]


def test_incremented_revision_causes_retraining(monkeypatch):
    run_cue()
    monkeypatch.setattr(revisions, "TRAINING", revisions.TRAINING + 1)
    assert has_pending_training(run_cue())


def test_format_1_results_load_and_are_never_rewritten():
    shutil.copytree(ROOT / "tests" / "format-1", "runs")
    original_contents = {path: path.read_bytes() for path in Path("runs").rglob("*.json")}
    [row] = rumorbench.leaderboard().rows
    assert (row["detector"], row["accuracy"], row["seconds"], row["version"]) == ("tfidf-svm", 0.87, 0.06, "0.1.0")
    assert row["cpu_seconds"] is None
    assert sorted(row["detector"] for row in run_in_process("majority", "posts.csv", "paper").rows) == [
        "majority",
        "tfidf-svm",
    ]
    assert [row["version"] for row in run_in_process("tfidf-svm", "posts.csv", "paper").rows] == [
        rumorbench.__version__
    ] * 2
    assert {path: path.read_bytes() for path in original_contents} == original_contents
