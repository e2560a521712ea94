"""The `overall` key of a config file, from the run to the stored declaration, the index page and the command line."""

import csv
import io
import json
from pathlib import Path

import pytest
from helpers import ROOT, make_posts, run_in_process, write_csv
from typer.testing import CliRunner

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.cli import app
from rumorbench.results.store import ResultStore
from rumorbench.runner.config import build_run_config

CONFIG = """
runs:
  - {detectors: [majority, tfidf-svm], datasets: [first.csv], protocols: [story, random]}
  - {detectors: [majority], datasets: [second.csv], protocols: [story]}
overall:
  small: {first.csv: random}
  both: [first, second.csv]
"""


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("overall")
    for seed, name in enumerate(("first", "second")):
        write_csv(make_posts(seed=seed), directory / f"{name}.csv")
    (directory / "study.yaml").write_text(CONFIG)
    with pytest.MonkeyPatch.context() as monkeypatch:  # no test here reads the figures
        monkeypatch.setattr("rumorbench.reports.figures._draw_figure", lambda *arguments: b"")
        return run_in_process(config=directory / "study.yaml", out=directory / "runs").folder


def print_leaderboard(directory, *arguments):
    return CliRunner().invoke(app, ["leaderboard", str(directory), *arguments], catch_exceptions=False).stdout


def test_overall_is_first_declared_ranking(output_directory):
    records = json.loads(print_leaderboard(output_directory, "--overall", "--format", "json"))
    actual = [(record["ranking"], record["detector"], record["rank"], record["family"]) for record in records]
    assert actual == [("small", "tfidf-svm", 1, "baselines"), ("small", "majority", 2, "baselines")]
    assert records == rumorbench.leaderboard(output_directory, write=False).overall


def test_named_ranking_lists_unranked_detector_in_every_format(output_directory):
    outputs = {
        name: print_leaderboard(output_directory, "--ranking", "both", "--format", name)
        for name in ("json", "csv", "markdown", "latex")
    }
    assert [record["rank"] for record in json.loads(outputs["json"])] == [1, None]
    assert [record["missing_datasets"] for record in csv.DictReader(io.StringIO(outputs["csv"]))] == ["", "second"]
    assert "| not ranked | tfidf-svm |" in outputs["markdown"]
    assert "not ranked & tfidf-svm &" in outputs["latex"]


def test_unknown_ranking_name_raises_error(output_directory):
    with pytest.raises(RumorbenchError, match="unknown overall ranking"):
        rumorbench.leaderboard(output_directory, write=False).get_overall("smal")


def test_index_page_is_function_of_results_directory(output_directory):
    page = (output_directory / "README.md").read_text("utf-8")
    assert page.index("## Overall: small") < page.index("## Overall: both")
    rumorbench.leaderboard(output_directory, check=True)


def test_only_config_with_overall_key_changes_declaration(monkeypatch):
    monkeypatch.setattr("rumorbench.api.leaderboard.write_leaderboards", lambda *arguments: None)
    path, names = write_csv(make_posts(40)), []
    for config, is_dry_run in [
        ("overall: {a: [posts]}", False),
        ("seed: 0", False),
        ("overall: {}", True),
        ("overall: {}", False),
    ]:
        Path("study.yaml").write_text(config)
        run_in_process("majority", path, "random", config="study.yaml", dry_run=is_dry_run)
        names.append([dataset_set.name for dataset_set in ResultStore("runs").list_dataset_sets()])
    assert names == [["a"], ["a"], ["a"], []]


@pytest.mark.parametrize(
    ("datasets", "expected_message"),
    [("[]", "at least one dataset"), ("[twiter15]", "twiter15"), ("{posts: stroy}", "unknown protocol")],
)
def test_invalid_declaration_fails_before_training(datasets, expected_message):
    Path("study.yaml").write_text(f"overall: {{main: {datasets}}}")
    with pytest.raises(RumorbenchError, match=f"overall ranking 'main'.*{expected_message}"):
        run_in_process("majority", write_csv(make_posts(40)), "random", config="study.yaml")
    assert not Path("runs/results").exists()


def test_published_declaration_matches_suite():
    store = ResultStore(ROOT / "leaderboards")
    expected = build_run_config(store.output_directory / "suite.yaml", {}).overall_protocols
    assert [(stored.name, stored.protocols_by_dataset) for stored in store.list_dataset_sets()] == list(
        expected.items()
    )
