"""`--prune` removes only replaced results, and no command replaces one result with another."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import make_posts, run_in_process
from msgspec.structs import replace
from retention_project import Project, patch_slow_steps

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.results.schema import FLOAT_DTYPE, PerturbedScores, pack_array, unpack_array
from rumorbench.results.store import ResultStore


@pytest.fixture
def project(tmp_path, monkeypatch):
    patch_slow_steps(monkeypatch)
    return Project(tmp_path)


@pytest.fixture(params=[True, False], ids=["path_parameter", "opened_file"])
def file_project(tmp_path, monkeypatch, request):
    """The lexicon is named in a parameter, or only opened by the detector."""
    patch_slow_steps(monkeypatch)
    return Project(tmp_path, has_path_parameter=request.param)


def get_probability(result):
    return round(float(unpack_array(result.scores, FLOAT_DTYPE)[0]), 2)


def list_stored_results(project):
    """Return the probability and the staleness of each result of `lexicon`."""
    results = [result for result in project.list_results() if result.address.detector == "lexicon"]
    return sorted((get_probability(result), result.stale) for result in results)


def get_probabilities_by_label(project):
    return {row.label: get_probability(row.result) for row in project.list_rows()}


@pytest.mark.parametrize("directory", ["empty", "south"])
def test_run_from_another_directory_leaves_result_valid(file_project, directory):
    file_project.run()
    file_project.run("majority", directory)
    assert file_project.prune(directory, with_plugin=True) == []
    assert list_stored_results(file_project) == [(0.11, "")]


@pytest.mark.parametrize("directory", ["empty", "south"])
def test_verify_from_another_directory_does_not_check(file_project, directory):
    file_project.run()
    assert file_project.verify(directory) == ["not checked"]
    assert list_stored_results(file_project) == [(0.11, "")]


def test_prune_keeps_result_that_is_valid_in_another_directory(file_project):
    file_project.run()
    file_project.run(directory="south", prune=True)
    assert list_stored_results(file_project) == [(0.11, "superseded"), (0.12, "")]


def test_prune_keeps_result_that_another_directory_reused(file_project):
    file_project.edit_lexicon(1, "south")
    file_project.run()
    file_project.run(directory="south")
    file_project.edit_lexicon(3)
    file_project.run(prune=True)
    assert list_stored_results(file_project) == [(0.11, "superseded"), (0.13, "")]


def test_repeats_from_two_directories_with_equal_files_form_one_row(file_project):
    file_project.edit_lexicon(1, "south")
    file_project.run()
    file_project.run(directory="south", repeats=2)
    assert [len(row.repeats) for row in file_project.list_rows()] == [2]


def test_prune_removes_result_of_edited_file_once_it_is_replaced(file_project):
    file_project.run()
    file_project.edit_lexicon(3)
    file_project.run("majority", prune=True)
    assert list_stored_results(file_project) == [(0.11, "edited")]
    file_project.run()
    file_project.prune()
    assert list_stored_results(file_project) == [(0.13, "")]


def test_edited_file_marks_result_stale_after_project_moves(project, tmp_path_factory):
    project.run()
    moved_project = Project(tmp_path_factory.mktemp("moved"))
    shutil.copytree(project.output_directory, moved_project.output_directory)
    moved_project.edit_lexicon(3)
    moved_project.run("majority")
    assert list_stored_results(moved_project) == [(0.11, "edited")]


def test_verify_clears_stale_mark_after_edit_is_reverted(project):
    project.run()
    project.edit_code(2)
    assert project.verify() == ["stale"]
    project.edit_code(1)
    assert project.verify() == ["reproduced"]
    assert project.prune() == []
    assert list_stored_results(project) == [(0.11, "")]


def test_verify_clears_not_reproduced_mark(project):
    project.run()
    [result] = project.list_results()
    ResultStore(project.output_directory).write_result(replace(result, stale="not reproduced"))
    assert project.verify() == ["reproduced"]
    assert list_stored_results(project) == [(0.11, "")]


def run_two_versions_and_revert(project):
    project.run()
    project.edit_code(2)
    project.run()
    project.edit_code(1)


def test_verify_restores_earlier_version_after_revert(project):
    run_two_versions_and_revert(project)
    assert project.verify() == ["reproduced"]
    assert list_stored_results(project) == [(0.11, ""), (0.21, "edited")]


def test_prune_without_plugin_keeps_both_versions_after_revert(project):
    run_two_versions_and_revert(project)
    assert project.prune() == []


def test_prune_with_plugin_keeps_current_version_after_revert(project):
    run_two_versions_and_revert(project)
    dry_run_lines = project.run(prune=True, dry_run=True).pruned
    assert project.prune(with_plugin=True) == dry_run_lines
    assert list_stored_results(project) == [(0.11, "")]


def test_prune_removes_result_of_edited_code_once_it_is_replaced(project):
    project.run()
    project.edit_code(3)
    project.run("majority", prune=True)
    assert list_stored_results(project) == [(0.11, "edited")]
    project.run()
    assert len(project.prune()) == 1
    assert [stale for _, stale in list_stored_results(project)] == [""]


@pytest.mark.parametrize("weaker_options", [{"repeats": 1}, {"perturb": ()}, {"jobs": 0}])
def test_prune_keeps_stale_row_until_replacement_is_as_complete(project, weaker_options):
    options = {"repeats": 2, "perturb": "typos", "jobs": 1}
    project.run(**options)
    project.edit_code(2)
    assert project.run(**options | weaker_options, prune=True).pruned == []
    project.run(**options, prune=True)
    assert list_stored_results(project) == [(0.21, "")] * 2


@pytest.mark.parametrize(
    ("options", "expected_title"),
    [
        ({"jobs": 0, "perturb": "typos"}, "lexicon (shared process)"),
        ({"threads": 2}, "lexicon (threads=2"),
    ],
)
def test_debug_run_is_listed_beside_complete_row(project, options, expected_title):
    project.run(repeats=3)
    assert project.run(prune=True, **options).pruned == []
    debug_row, complete_row = sorted(project.list_rows(), key=lambda row: len(row.repeats))
    assert (complete_row.label, len(complete_row.repeats), complete_row.result.stale) == ("lexicon", 3, "")
    assert debug_row.title.startswith(expected_title)


def test_complete_run_replaces_debug_run(project):
    project.run(jobs=0, perturb="typos")
    assert len(project.run(repeats=2, perturb="typos", prune=True).pruned) == 1
    assert [(row.title, len(row.repeats)) for row in project.list_rows()] == [("lexicon", 2)]


def test_retraining_with_other_probabilities_keeps_earlier_perturbations(project, caplog):
    project.run()
    [result] = project.list_results()
    perturbed = {"emoji": PerturbedScores(view="other", scores=result.scores)}
    scores = pack_array(1 - unpack_array(result.scores, FLOAT_DTYPE), FLOAT_DTYPE)
    ResultStore(project.output_directory).write_result(replace(result, scores=scores, perturbed=perturbed))
    project.run(perturb="typos", prune=True)
    assert sorted(name for result in project.list_results() for name in result.perturbed) == ["emoji", "typos"]
    assert "with the perturbations emoji, is kept in" in caplog.text


@pytest.mark.parametrize("second_directory", ["south", "north"])
def test_score_keeps_earlier_predictions_of_same_file_name(project, second_directory, caplog):
    project.score(0.3)
    project.score(0.6, second_directory)
    assert project.prune() == []
    (label, latest), (earlier_label, earlier) = sorted(get_probabilities_by_label(project).items())
    assert (label, latest, earlier) == ("predictions", 0.6, 0.3)
    assert earlier_label.startswith("predictions (earlier version ")
    assert earlier_label in caplog.text


def test_score_of_identical_predictions_adds_no_row(project):
    project.score(0.3)
    project.score(0.3, "south")
    assert get_probabilities_by_label(project) == {"predictions": 0.3}


def test_run_keeps_scored_predictions_of_same_name(project):
    project.score(0.3, name="lexicon")
    project.run(prune=True)
    assert get_probabilities_by_label(project) == {"lexicon": 0.11, "lexicon (self-reported)": 0.3}


def test_score_rejects_name_of_submission(project):
    project.submit("alice", 0.3)
    with pytest.raises(RumorbenchError, match="a submission named 'external'; choose another --name"):
        project.score(0.6, name="external")


@pytest.mark.parametrize("probability", [0.3, 0.6])
def test_submission_rejects_name_of_another_author(project, probability):
    project.submit("alice", 0.3)
    with pytest.raises(RumorbenchError, match=r"example\.org/alice named 'external'; submit under another"):
        project.submit("bob", probability)
    assert [(result.provenance.author, get_probability(result)) for result in project.list_results()] == [
        ("alice", 0.3)
    ]


def test_resubmission_keeps_earlier_version(project):
    project.submit("alice", 0.3)
    project.submit("alice", 0.6)
    assert project.prune() == []
    assert [probability for _, probability in sorted(get_probabilities_by_label(project).items())] == [0.6, 0.3]


def test_submission_rejects_to_overwrite_result_of_same_code(project):
    project.score(0.3)
    for author in ("alice", "bob"):
        rumorbench.submit(
            "predictions", project.output_directory, code="https://example.org", author=author, out=author
        )
    rumorbench.check_submission("alice", into="leaderboards")
    with pytest.raises(RumorbenchError, match="another author; delete it"):
        rumorbench.check_submission("bob", into="leaderboards")


def test_submit_rejects_directory_of_another_submission(project):
    for name in ("first", "second"):
        project.score(0.3, name=name)
    rumorbench.submit("first", project.output_directory, code="https://example.org", out="submission")
    with pytest.raises(RumorbenchError, match="contains the submission of 'first'"):
        rumorbench.submit("second", project.output_directory, code="https://example.org", out="submission")
    assert "detector: first" in Path("submission/card.yaml").read_text()


def test_each_dataframe_stays_in_table(project):
    for row_count in (40, 60, 40):
        run_in_process("majority", pd.DataFrame(make_posts(row_count)), "paper", device="cpu", precision="float32")
    assert [row["earlier_data"] for row in rumorbench.leaderboard().rows] == [False, False]
    assert len(rumorbench.table("runs").to_csv().splitlines()) == 1 + 2
