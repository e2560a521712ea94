"""Secrets in the parameters of a run."""

import json
from pathlib import Path

import numpy as np
import pytest
from code_project import write_split_posts
from helpers import collect_scores, run_cli, run_in_process
from typer.testing import CliRunner

import rumorbench
from rumorbench import DetectorSpec
from rumorbench.cli import app
from rumorbench.runner.param_serialization import serialize_params

API_KEY = "sk-Zq81made0up0key"
PLUGIN = """
import os
import numpy as np
from rumorbench import DetectorSpec, FeaturizerSpec, hookimpl

class RemoteFeaturizer:
    def __init__(self, context): self.context = context
    def fit(self, train): self.context.note(f"signed in with {self.context.params['auth_token']}")
    def transform(self, part): return np.ones((len(part), 1))

class ApiDetector:
    def __init__(self, context): self.params = context.params
    def fit(self, train, valid):
        train.features("remote")
        if self.params["fail"]:
            raise ValueError(f"401 for {self.params['api_key']} at {self.params['url']}")
    def predict_proba(self, test): return np.full((len(test), 2), 0.5)

@hookimpl
def rumorbench_featurizers():
    return [FeaturizerSpec("remote", RemoteFeaturizer, params={"auth_token": os.environ["MY_KEY"]})]

@hookimpl
def rumorbench_detectors():
    key = os.environ["MY_KEY"]
    params = {"api_key": key, "url": f"http://me:{key}@localhost/v1", "max_tokens": 77, "fail": False}
    return [DetectorSpec("api", ApiDetector, params=params),
            DetectorSpec("failing", ApiDetector, params=params | {"fail": True})]
"""


class TokenDetector:
    def __init__(self, context):
        self.token = context.params["rumor_token"]

    def fit(self, train, valid):
        pass

    def predict_proba(self, test):
        return np.eye(2)[[int(self.token in item.source.text) for item in test.items]]


def run_token_detector(default, **options):
    spec = DetectorSpec("token", TokenDetector, params={"rumor_token": default})
    return [
        np.array(values)
        for values in collect_scores(run_in_process(spec, write_split_posts(), "paper", **options)).values()
    ]


def test_setting_ambiguous_secret_adds_row_without_storing_value():
    run_token_detector("cue1")
    first, second = run_token_detector("cue1", settings={"token.rumor_token": "cue0"})
    assert np.array_equal(first, 1 - second)
    assert not [path for path in Path("runs").rglob("*.*") if path.is_file() and b"cue0" in path.read_bytes()]


def test_new_default_of_ambiguous_secret_retrains():
    [first], [second] = run_token_detector("cue1"), run_token_detector("cue0")
    assert np.array_equal(first, 1 - second)


def test_mask_is_rejected_as_parameter_value():
    with pytest.raises(rumorbench.RumorbenchError, match=r"token\.rumor_token may be a secret"):
        run_token_detector("cue1", settings={"token.rumor_token": serialize_params({"token": "cue0"})["token"]})


def invoke_cli(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    return result


def test_credential_is_never_stored_or_printed_and_rotation_keeps_cache(monkeypatch, empty_cache):
    Path("remote.py").write_text(PLUGIN)
    command = ["run", "--plugin", "remote.py", "-d", write_split_posts(), "-p", "paper", "--jobs", "1", "-m", "api"]
    monkeypatch.setenv("MY_KEY", API_KEY)
    list_results = [
        invoke_cli("list", kind, "--json", "--plugin", "remote.py") for kind in ("detectors", "featurizers")
    ]
    run_result = run_cli(*command, "-m", "failing", expect=1)
    assert "401 for ***" in run_result.stderr
    assert not any(API_KEY in result.stdout + result.stderr for result in [*list_results, run_result])
    assert json.loads(list_results[0].stdout)[-1]["params"]["max_tokens"] == 77
    assert [path for path in Path().rglob("*") if path.is_file() and API_KEY.encode() in path.read_bytes()] == []
    monkeypatch.setenv("MY_KEY", "another-key")
    assert "to train" not in invoke_cli(*command, "--dry-run").stdout
