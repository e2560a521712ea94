"""A submission must not contain an absolute path in a parameter, or extra data in its manifest."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from retention_project import Project, patch_slow_steps

import rumorbench
from rumorbench import RumorbenchError
from rumorbench._utils.output_files import OUTPUT_MANIFEST_NAME, write_output_directory
from rumorbench.results.schema import TuningRecord
from rumorbench.submissions.files import Submission, read_submission

CODE_URL = "https://example.org/lexicon"


@pytest.fixture
def project(tmp_path, monkeypatch):
    patch_slow_steps(monkeypatch)
    return Project(tmp_path)


@pytest.fixture
def submission_directory(project):
    project.run()
    return rumorbench.submit("lexicon", project.output_directory, code=CODE_URL)


def rewrite_result(directory, tuning=None, **config_fields):
    submission = read_submission(directory)
    [result] = submission.results.values()
    result = replace(result, address=replace(result.address, **config_fields), tuning=tuning)
    write_output_directory(directory, Submission.from_results(submission.card, [result]).to_files())


def test_submit_rejects_absolute_path_parameter(project):
    project.run(settings={"lexicon.path": str(project.root / "north" / "lexicon.txt")})
    with pytest.raises(RumorbenchError, match="parameter 'path' contains the absolute path"):
        rumorbench.submit("lexicon", project.output_directory, code=CODE_URL)
    assert not Path("submissions").exists()


@pytest.mark.parametrize(
    ("fields", "expected_name"),
    [
        ({"params": {"path": "/home/alice/lexicon.txt"}}, "path"),
        ({"params": {"path": "file:///home/alice/lexicon.txt"}}, "path"),
        ({"params": {"files": {"en": [r"C:\Users\alice\lexicon.txt"]}}}, "files"),
        ({"settings": ("bert.model=/home/alice/bert",)}, "bert.model"),
        ({"settings": ('words.files=["/home/alice/vectors.txt"]',)}, "words.files"),
        (
            {"tuning": TuningRecord(trials=[{"path": "/home/alice/lexicon.txt"}], scores=[], chosen=[], seconds=0.0)},
            "path",
        ),
    ],
)
def test_check_rejects_absolute_path_parameter(submission_directory, fields, expected_name):
    rewrite_result(submission_directory, **fields)
    with pytest.raises(RumorbenchError, match=f"parameter '{expected_name}' contains the absolute path"):
        rumorbench.check_submission(submission_directory)


def test_check_accepts_relative_path_url_and_separator(submission_directory):
    params = {"path": "data/lexicon.txt", "model": "org/model", "url": "https://example.org/v1", "separator": "/"}
    rewrite_result(submission_directory, params=params)
    assert len(rumorbench.check_submission(submission_directory)) == 1


@pytest.mark.parametrize("content", [b"not json", b'{"card.yaml":"not a checksum"}', b"{ }", b'{"\xff":""}'])
def test_check_rejects_manifest_with_extra_data(submission_directory, content):
    (submission_directory / OUTPUT_MANIFEST_NAME).write_bytes(content)
    with pytest.raises(RumorbenchError, match=re.escape(f"{OUTPUT_MANIFEST_NAME}: is not a manifest")):
        rumorbench.check_submission(submission_directory)


def test_check_accepts_missing_manifest(submission_directory):
    (submission_directory / OUTPUT_MANIFEST_NAME).unlink()
    assert len(rumorbench.check_submission(submission_directory)) == 1
