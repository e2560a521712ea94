"""Under a strict protocol, external predictions must come from its folds, in `score` and in submissions."""

from pathlib import Path

import pytest
from helpers import write_csv
from msgspec.structs import replace
from synthetic_rows import add_random_metadata, generate_unrelated_rows

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.results.store import ResultStore
from rumorbench.submissions.files import Submission, read_submission
from rumorbench.submissions.validation import validate_submission

CODE_URL = "https://example.org/mine"


def write_predictions(dataset, protocol, columns=("id", "fold", "prediction")):
    rows = [row._asdict() | {"prediction": "rumor"} for row in rumorbench.splits(dataset, protocol)]
    return write_csv([{name: row[name] for name in columns} for row in rows if row["part"] == "test"], "mine.csv")


def remove_fold_check(result):
    """Return `result` as release 0.2 stored it."""
    return replace(result, identity=replace(result.identity, revision=""))


@pytest.mark.parametrize(
    ("columns", "expected_message"),
    [(("id", "prediction"), "requires a `fold` column"), (("id", "fold", "prediction"), "is tested in fold")],
)
def test_score_rejects_predictions_from_random_folds_under_story(columns, expected_message):
    with pytest.raises(RumorbenchError, match=f"mine.csv.*{expected_message}.*-p file:PATH"):
        rumorbench.score(write_predictions("demo", "random", columns), "demo", "story")
    assert not Path("runs").exists()


def test_score_needs_no_fold_column_for_strict_protocol_with_one_fold():
    dataset = write_csv(add_random_metadata(generate_unrelated_rows(100)))
    [record] = rumorbench.score(write_predictions(dataset, "temporal", ("id", "prediction")), dataset, "temporal").rows
    assert record["status"] == "ok"


def test_submission_is_valid_only_with_checked_folds():
    rumorbench.score(write_predictions("demo", "story"), "demo", "story")
    submission = read_submission(rumorbench.submit("mine", code=CODE_URL))
    unchecked_results = list(map(remove_fold_check, submission.results.values()))
    with pytest.raises(RumorbenchError, match="may come from other folds"):
        validate_submission(Submission.from_results(submission.card, unchecked_results))


def test_stored_result_with_unchecked_folds_is_flagged_and_not_submitted(caplog):
    rumorbench.score(write_predictions("demo", "story"), "demo", "story")
    store = ResultStore("runs")
    store.write_result(remove_fold_check(*store.list_detector_results("mine")))
    assert "mine may be overestimated" in str(rumorbench.leaderboard("runs", write=False))
    with pytest.raises(RumorbenchError):
        rumorbench.submit("mine", code=CODE_URL)
    assert "is excluded, because its predictions may come from other folds" in caplog.text


def test_result_on_split_file_is_not_submitted(caplog):
    rumorbench.score(write_predictions("demo", "random"), "demo", "file:mine.csv")
    with pytest.raises(RumorbenchError):
        rumorbench.submit("mine", code=CODE_URL)
    assert "is excluded, because its split is a local file" in caplog.text


def test_submission_that_names_split_file_is_rejected():
    rumorbench.score(write_predictions("demo", "random"), "demo", "random")
    submission = read_submission(rumorbench.submit("mine", code=CODE_URL))
    [result] = submission.results.values()
    result.address = replace(result.address, protocol="file:mine.csv")
    with pytest.raises(RumorbenchError, match="uses a split file"):
        validate_submission(Submission.from_results(submission.card, [result]))
