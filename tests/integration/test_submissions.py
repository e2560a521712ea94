"""Writing, validating and importing a submission."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from cue_project import invoke_cli
from helpers import make_posts, run_in_process, write_csv
from msgspec.structs import replace

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.results.schema import FLOAT_DTYPE, pack_array, unpack_array
from rumorbench.submissions.files import Submission, read_submission

CODE = "https://example.org/bayes/tree/v1"
PLUGIN = """
from pathlib import Path
from sklearn.naive_bayes import ComplementNB
from rumorbench import hookimpl, sklearn_detector

Path("imported").touch()

@hookimpl
def rumorbench_detectors():
    return [sklearn_detector("bayes", ComplementNB())]
"""


@pytest.fixture(scope="module")
def submitter_directory(tmp_path_factory, isolated_directories):
    directory = tmp_path_factory.mktemp("submitter")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        Path("bayes.py").write_text(PLUGIN)
        run_in_process("bayes", "demo", "story", plugins="bayes.py", jobs=1)
        rumorbench.submit("bayes", code=CODE, author="A. Writer")
    return directory


@pytest.fixture
def submission_directory(submitter_directory):
    return Path(shutil.copytree(submitter_directory / "submissions/bayes", "bayes"))


def rewrite_results(submission_directory, transform):
    """Apply `transform` to each result, and write the submission again with valid checksums."""
    original = read_submission(submission_directory)
    shutil.rmtree(submission_directory)
    for name, content in (
        Submission.from_results(original.card, list(map(transform, original.results.values()))).to_files().items()
    ):
        (submission_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (submission_directory / name).write_bytes(content)


def make_note_setter(text):
    return lambda result: replace(result, usage=replace(result.usage, notes=[text]))


def test_submission_is_self_reported_until_reproduced(submitter_directory, submission_directory):
    [expected] = rumorbench.leaderboard(submitter_directory / "runs", write=False).rows
    assert (
        f"macro-F1 {expected['macro_f1']:.4f}"
        in invoke_cli("submit", "--check", submission_directory, "--into", "leaderboards").stdout
    )
    assert not Path("imported").exists()
    [row] = rumorbench.leaderboard("leaderboards").rows
    assert (row["origin"], row["macro_f1"]) == ("self-reported", expected["macro_f1"])
    assert "submitted by A. Writer" in Path("leaderboards/demo.md").read_text()
    assert [
        verdict.outcome for verdict in rumorbench.verify("leaderboards", plugins=[submitter_directory / "bayes.py"])
    ] == ["reproduced"]
    assert [row["origin"] for row in rumorbench.leaderboard("leaderboards").rows] == ["local"]


def test_check_rejects_score_that_differs_from_probabilities(submission_directory):
    card = yaml.safe_load((submission_directory / "card.yaml").read_text())
    card["scores"][0]["macro_f1"] += 0.001
    (submission_directory / "card.yaml").write_text(yaml.safe_dump(card))
    with pytest.raises(RumorbenchError, match="does not match the probabilities"):
        rumorbench.check_submission(submission_directory)


@pytest.mark.parametrize(
    ("transform", "expected_message"),
    [
        (lambda result: replace(result, address=replace(result.address, seed=1)), "the split does not match"),
        (lambda result: replace(result, address=replace(result.address, detector="other")), "the card's detector"),
        (
            lambda result: replace(result, address=replace(result.address, dataset="/etc")),
            "not on an installed dataset",
        ),
        (
            lambda result: replace(result, address=replace(result.address, params={"api_key": "hunter2hunter2"})),
            "like a key",
        ),
        (lambda result: replace(result, identity=replace(result.identity, inputs={"text": "0"})), "differs in: text"),
        (lambda result: replace(result, identity=replace(result.identity, shared_process=True)), "--jobs 0"),
        (
            lambda result: replace(result, provenance=replace(result.provenance, origin="local")),
            "not marked as self-reported",
        ),
        (
            lambda result: replace(
                result, scores=pack_array(unpack_array(result.scores, FLOAT_DTYPE)[2:], FLOAT_DTYPE)
            ),
            "a probability for each class",
        ),
        (
            lambda result: replace(result, scores=pack_array(np.zeros(10**7), FLOAT_DTYPE)),
            "a probability for each class",
        ),
        (lambda result: replace(result, scores="not base64!"), "a probability for each class"),
        (make_note_setter("logged in with sk-abcdefghijklmnopqrstuvwx"), "like a key"),
    ],
)
def test_check_rejects_invalid_result(submission_directory, transform, expected_message):
    rewrite_results(submission_directory, transform)
    with pytest.raises(RumorbenchError, match=expected_message) as error_info:
        rumorbench.check_submission(submission_directory)
    assert "hunter2" not in str(error_info.value)


def test_check_rejects_dataset_text_and_ids_in_notes_and_card(submission_directory):
    items = rumorbench.load("demo").to_pandas()
    text = max(items["text"], key=len)
    rewrite_results(submission_directory, make_note_setter("a harmless note that is longer than any window of bytes"))
    assert rumorbench.check_submission(submission_directory)
    for note, expected_message in (
        (f"hardest:  {text.upper()}", "contains text from demo"),
        (items["id"][0], "contains an id"),
    ):
        rewrite_results(submission_directory, make_note_setter(note))
        with pytest.raises(RumorbenchError, match=expected_message):
            rumorbench.check_submission(submission_directory)
    rewrite_results(submission_directory, make_note_setter(""))
    with (submission_directory / "card.yaml").open("a") as card:
        card.write(f"# {text}\n")
    with pytest.raises(RumorbenchError, match=r"card\.yaml: contains text from demo"):
        rumorbench.check_submission(submission_directory)


@pytest.mark.parametrize("name", ["conftest.py", "results/demo/posts.csv", "results/x.json", ".rumorbench-files.json"])
def test_check_rejects_unexpected_file(submission_directory, name):
    (submission_directory / name).write_text('{"a": "b"}')
    with pytest.raises(RumorbenchError, match=Path(name).name):
        rumorbench.check_submission(submission_directory)


def test_check_rejects_extra_key_in_result_file(submission_directory):
    [path] = submission_directory.glob("results/**/*.json")
    path.write_text(path.read_text().replace('{"format"', f'{{"extra":{json.dumps("anything")},"format"'))
    with pytest.raises(RumorbenchError, match="contains extra data"):
        rumorbench.check_submission(submission_directory)


def test_submit_skips_shared_process_and_private_dataset_rows(submitter_directory):
    run_in_process("bayes", ["demo", write_csv(make_posts())], "random", plugins=submitter_directory / "bayes.py")
    with pytest.raises(RumorbenchError, match="no row of bayes that can be submitted"):
        rumorbench.submit("bayes", code=CODE)
    assert not Path("submissions").exists()


def test_resubmission_keeps_user_modified_files(submitter_directory, submission_directory):
    rumorbench.submit("bayes", submitter_directory / "runs", code=CODE, out=submission_directory, summary="Second try.")
    assert "Second try." in (submission_directory / "card.yaml").read_text()
    (submission_directory / "card.yaml").write_text("my edits")
    with pytest.raises(RumorbenchError, match="contains files that you added or modified"):
        rumorbench.submit("bayes", submitter_directory / "runs", code=CODE, out=submission_directory)
    assert (submission_directory / "card.yaml").read_text() == "my edits"
