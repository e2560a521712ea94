"""The protocol "file:PATH" in `splits`, `run`, `score` and `audit`, and the scores on seen and unseen stories."""

import json
import shutil
from pathlib import Path

import pytest
from cue_project import invoke_cli
from helpers import open_dataset, run_in_process, write_csv
from msgspec.structs import replace
from sklearn.metrics import f1_score
from synthetic_rows import generate_unrelated_rows

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.api.splits import open_task
from rumorbench.reports.records import build_records
from rumorbench.results.store import ResultStore
from rumorbench.splitting.splitter import Splitter

# Examples 0 to 59 form 20 stories that span three folds each. Examples 60 to 99 are stories of their own.
POSTS = [
    row | {"id": f"p{index}", "story": f"s{index // 3 if index < 60 else index}"}
    for index, row in enumerate(generate_unrelated_rows(100))
]
FOLDS = [{"id": row["id"], "fold": index % 5} for index, row in enumerate(POSTS)]
PREDICTIONS = [
    fold | {"prediction": row["label"] if index % 4 else POSTS[0]["label"]}
    for index, (row, fold) in enumerate(zip(POSTS, FOLDS, strict=True))
]


@pytest.fixture(autouse=True)
def write_inputs(isolated_working_directory):
    write_csv(POSTS)
    write_csv(FOLDS, "folds.csv")


def get_ids(assignments, fold, *subsets):
    return {row.id for row in assignments if row.fold == fold and row.part in subsets}


def score_rows(rows=PREDICTIONS, protocol="file:folds.csv"):
    return rumorbench.score(write_csv(rows, "mine.csv"), "posts.csv", protocol)


def test_output_of_splits_gives_same_folds():
    expected_output = invoke_cli("splits", "-d", "posts.csv", "-p", "story").stdout
    Path("story.csv").write_text(expected_output)
    assert invoke_cli("splits", "-d", "posts.csv", "-p", "file:story.csv").stdout == expected_output


def test_detectors_get_same_reply_trees_as_under_builtin_protocol():
    write_csv([row._asdict() for row in rumorbench.splits("demo", "story")], "story.csv")
    expected_task, task = (open_task("demo", protocol, 0, None, ()) for protocol in ("story", "file:story.csv"))
    assert task.corpus.get_column("posts").max() > 1
    assert (task.field_digests, task.address.split) == (expected_task.field_digests, expected_task.address.split)


def test_fold_without_training_ids_trains_on_other_folds():
    assignments = rumorbench.splits("posts.csv", "file:folds.csv")
    for fold in range(5):
        assert get_ids(assignments, fold, "test") == {row["id"] for row in FOLDS if row["fold"] == fold}
        assert get_ids(assignments, fold, "train", "valid") == {row["id"] for row in FOLDS if row["fold"] != fold}


def test_id_lists_restrict_training_and_validation():
    Path("lists").mkdir()
    Path("lists/fold1_train.txt").write_text("\n".join(f"p{index}" for index in range(40)))
    Path("lists/fold1_test.txt").write_text("\n".join(f"p{index}" for index in range(70, 100)))
    assignments = rumorbench.splits("posts.csv", "file:lists/")
    assert get_ids(assignments, 0, "train", "valid") == {f"p{index}" for index in range(40)}
    assert get_ids(assignments, 0, "test") == {f"p{index}" for index in range(70, 100)}


def test_splitter_has_dataset_ids():
    splitter = Splitter(open_dataset("posts.csv"), seed=0)
    labels = [splitter.classes[label] for label in splitter.labels]
    assert dict(zip(splitter.ids, labels, strict=True)) == {row["id"]: row["label"] for row in POSTS}


def test_unknown_and_missing_ids_are_logged_and_stored(caplog):
    rows = [*PREDICTIONS[:97], *(PREDICTIONS[0] | {"id": name} for name in ("deleted1", "deleted2"))]
    [ranking] = score_rows(rows, "file:mine.csv").tables
    assert "2 of the file's 99 ids, which are not examples of the dataset: deleted1, deleted2" in caplog.text
    assert "3 of the dataset's 100 examples, which the file does not list: p97, p98, p99" in caplog.text
    assert ranking.split.left_out == {"not listed in the split file": 3}
    assert ranking.split.summary.endswith("not in the dataset: 2.")


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ([{"id": 7, "fold": 0}], "none of the file's 1 ids is in the dataset: it has 7, and the dataset has p0"),
        ([*FOLDS, {"id": "deleted", "fold": 9}], "fold 9 of the file has no test id that is in the dataset"),
        ([row | {"fold": 0} for row in FOLDS], "fold 0 of the file has no training id"),
    ],
)
def test_split_that_does_not_fit_dataset_raises(rows, expected_message):
    with pytest.raises(RumorbenchError, match=expected_message):
        rumorbench.splits("posts.csv", f"file:{write_csv(rows, 'folds.csv')}")


def test_result_is_reused_for_same_content_and_stores_no_directory(tmp_path):
    [first] = run_in_process("majority", "posts.csv", f"file:{tmp_path / 'folds.csv'}").rows
    Path("moved").mkdir()
    write_csv(FOLDS[::-1], "moved/folds.csv")
    assert run_in_process("majority", "posts.csv", "file:moved/folds.csv").rows == [first]
    assert first["protocol"] == "file:folds.csv"
    assert not [path for path in Path("runs").rglob("*.json") if tmp_path.name in path.read_text()]


def test_same_file_name_with_other_folds_gets_own_leaderboard():
    first_title = str(score_rows()).splitlines()[0]
    other_rows = [row | {"fold": index // 20} for index, row in enumerate(PREDICTIONS)]
    write_csv(other_rows, "folds.csv")
    assert str(score_rows(other_rows)).splitlines()[0] != first_title
    assert len(rumorbench.leaderboard("runs", write=False).tables) == 2


def test_config_file_resolves_split_path_relative_to_itself():
    Path("project").mkdir()
    shutil.move("folds.csv", "project")
    Path("project/run.yaml").write_text("runs: [{protocols: ['file:folds.csv']}]")
    [record] = run_in_process("majority", "posts.csv", config="project/run.yaml").rows
    assert (record["protocol"], record["status"]) == ("file:folds.csv", "ok")


def test_verify_does_not_mark_row_stale_for_other_file_of_same_name():
    run_in_process("majority", "posts.csv", "file:folds.csv")
    write_csv([row | {"fold": index // 20} for index, row in enumerate(FOLDS)], "folds.csv")
    [verdict] = rumorbench.verify()
    assert (verdict.outcome, verdict.cause.partition(";")[0]) == ("not checked", "the split file has other folds")


def test_predictions_may_use_fold_labels_of_split_file():
    rows = [row | {"fold": row["fold"] + 1} for row in PREDICTIONS]
    write_csv(rows, "folds.csv")
    assert score_rows(rows).rows[0]["macro_f1"] == score_rows(PREDICTIONS).rows[0]["macro_f1"]
    with pytest.raises(RumorbenchError, match=r"line 2: p0 is tested in fold 1 .* but its `fold` is '2'"):
        score_rows([rows[0] | {"fold": 2}, *rows[1:]])


@pytest.mark.parametrize(("name", "indices"), [("seen", range(60)), ("unseen", range(60, 100))])
def test_seen_and_unseen_scores_match_scikit_learn(name, indices):
    results = score_rows()
    labels, predictions = [POSTS[i]["label"] for i in indices], [PREDICTIONS[i]["prediction"] for i in indices]
    [record], expected_score = results.rows, f1_score(labels, predictions, average="macro")
    assert (record[f"macro_f1_{name}"], record[f"{name}_count"]) == (pytest.approx(expected_score), len(indices))
    low, high = record[f"macro_f1_{name}_low"], record[f"macro_f1_{name}_high"]
    assert low < expected_score < high
    assert f"{expected_score:.3f} [{low:.3f}, {high:.3f}] on the {len(indices)} test examples" in str(results)


def test_story_disjoint_file_has_no_seen_score():
    rows = [row | {"fold": index // 21} for index, row in enumerate(PREDICTIONS)]
    results = score_rows(rows, "file:mine.csv")
    [record] = results.rows
    assert (record["macro_f1_seen"], record["seen_count"]) == (None, 0)
    assert record["macro_f1_unseen"] == pytest.approx(record["macro_f1"])
    assert "whose story is unseen, and no test example's story is seen in training" in str(results)


def test_strict_protocol_has_neither_score():
    [record] = run_in_process("majority", "posts.csv", "story").rows
    assert (record["macro_f1_seen"], record["macro_f1_unseen"]) == (None, None)


def test_overlap_is_recovered_from_cross_validation_stored_without_it():
    results = score_rows()
    [ranking], expected_records = results.tables, results.rows
    ranking.split = replace(ranking.split, seen="")
    assert build_records([ranking]) == expected_records


def test_overlap_is_not_guessed_if_training_has_untested_examples():
    write_csv([row | {"fold": row["fold"] or -1} for row in FOLDS], "folds.csv")
    [ranking] = score_rows([row for row in PREDICTIONS if row["fold"]]).tables
    ResultStore("runs").save_split_metadata(ranking.results[0].address, replace(ranking.split, seen=""))
    [record] = rumorbench.leaderboard("runs", write=False).rows
    assert (record["status"], record["macro_f1_seen"]) == ("ok", None)


def test_audit_reports_overlap_of_split():
    write_csv([POSTS[0] | {"text": POSTS[1]["text"]}, *POSTS[1:]])
    write_csv([*FOLDS[:80], {"id": "deleted", "fold": 0}], "folds.csv")
    report = json.loads(invoke_cli("audit", "posts.csv", "-p", "file:folds.csv", "--json").stdout)
    assert (report["story_overlap"], report["duplicate_overlap"]) == (60 / 80, 2 / 80)
    assert (report["unknown_id_count"], report["missing_id_count"]) == (1, 20)
    assert "75.0% of the 80 test examples have their story in training" in report["verdict"]


def test_audit_reports_no_overlap_for_strict_protocol():
    report = rumorbench.audit("posts.csv", "strict")
    assert (report.split, report.story_overlap, report.duplicate_overlap) == ("story", 0, 0)
