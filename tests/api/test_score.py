"""`splits` and `score`, which evaluate an external model."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from cue_project import invoke_cli
from helpers import make_posts, run_in_process, write_csv

import rumorbench
from rumorbench import RumorbenchError


@pytest.fixture(scope="module")
def baseline_run(tmp_path_factory):
    """The directory of one tfidf-svm run, and its probabilities as the rows of a predictions file."""
    directory = tmp_path_factory.mktemp("baseline")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(directory)
        monkeypatch.setattr("rumorbench.api.leaderboard.write_leaderboards", lambda *arguments: None)
        [ranking] = run_in_process("tfidf-svm", write_csv(make_posts()), "paper").tables
        test_assignments = [row for row in rumorbench.splits("posts.csv") if row.part == "test"]
    pairs = zip(test_assignments, ranking.rows[0].scores[0].tolist(), strict=True)
    rows = [{"id": row.id, "fold": row.fold, "p_news": news, "p_rumor": rumor} for row, (news, rumor) in pairs]
    return directory, rows


@pytest.fixture
def predictions(baseline_run):
    directory, rows = baseline_run
    shutil.copytree(directory, ".", dirs_exist_ok=True)
    return rows


def score_rows(rows):
    records = rumorbench.score(write_csv(rows, "mine.csv"), "posts.csv").rows
    return {record["detector"]: record for record in records}


def test_splits_prints_each_id_once_per_fold():
    rows = list(csv.DictReader(io.StringIO(invoke_cli("splits", "-d", write_csv(make_posts()), "-p", "random").stdout)))
    expected_pairs = [(f"p{index}", str(fold)) for index in range(100) for fold in range(5)]
    assert sorted((row["id"], row["fold"]) for row in rows) == sorted(expected_pairs)
    assert {row["part"] for row in rows} == {"train", "valid", "test"}


def test_external_predictions_get_same_statistics_in_any_order(predictions):
    records = score_rows(predictions[::-1])
    for name in ("accuracy", "macro_f1", "macro_f1_low", "auc", "rank", "split"):
        assert records["mine"][name] == records["tfidf-svm"][name]


def test_single_probability_column_with_decimal_commas_is_accepted(predictions):
    records = score_rows([{"ID": row["id"], "P Rumor": str(row["p_rumor"]).replace(".", ",")} for row in predictions])
    assert records["mine"]["macro_f1"] == records["tfidf-svm"]["macro_f1"]


def test_hard_labels_get_no_auc(predictions):
    rows = [{"id": row["id"], "prediction": " Rumor" if row["p_rumor"] > 0.5 else "news"} for row in predictions]
    records = score_rows(rows)
    assert (records["mine"]["accuracy"], records["mine"]["auc"]) == (records["tfidf-svm"]["accuracy"], None)


@pytest.mark.parametrize(
    ("corrupt_rows", "expected_message"),
    [
        (lambda rows: rows[1:], "1 test examples .* are missing"),
        (lambda rows: [*rows, rows[0]], "lines 2, 102: the id .* is duplicated"),
        (lambda rows: [*rows, rows[0] | {"id": "zz"}], "line 102: the id zz is not a test example"),
        (lambda rows: [rows[0] | {"fold": 4}, *rows[1:]], "line 2: .* is tested in fold 0"),
        (lambda rows: [rows[0] | {"p_news": "nan"}, *rows[1:]], "line 2: 'nan' .* is not a probability"),
        (lambda rows: [rows[0] | {"p_news": 1, "p_rumor": 1}, *rows[1:]], "line 2: the probabilities do not add up"),
        (lambda rows: [{"id": row["id"], "prediction": 1} for row in rows], "'1' is not one of the classes"),
    ],
)
def test_invalid_predictions_raise(predictions, corrupt_rows, expected_message):
    with pytest.raises(RumorbenchError, match=f"mine.csv.*{expected_message}"):
        score_rows(corrupt_rows(predictions))


def test_external_predictions_cannot_replace_run(predictions):
    with pytest.raises(RumorbenchError, match="already has a run"):
        rumorbench.score(write_csv(predictions, "tfidf-svm.csv"), "posts.csv")


def test_label_column_is_not_scored_as_prediction(predictions):
    labels = {row["id"]: row["label"] for row in make_posts()}
    records = score_rows([{"id": row["id"], "label": labels[row["id"]], "y_pred": "rumor"} for row in predictions])
    assert records["mine"]["accuracy"] == list(labels.values()).count("rumor") / 100


def test_score_accepts_output_of_predict():
    path = write_csv(make_posts(classes=("-1", "1")))
    rumorbench.predict(path, "tfidf-svm", path, out="mine.csv", jobs=0)
    ids = [row["id"] for row in csv.DictReader(Path("mine.csv").read_text().splitlines())]
    assert ids == [f"p{index}" for index in range(100)]
    assert rumorbench.score("mine.csv", path).rows[0]["accuracy"] > 0.8
