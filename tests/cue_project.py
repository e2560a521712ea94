"""A minimal project for the tests of stored results: posts.csv, and a detector that looks for one cue word."""

from pathlib import Path

from helpers import make_posts, run_in_process, write_csv
from typer.testing import CliRunner

import rumorbench
from rumorbench.cli import app

PLUGIN = """
import numpy as np
from rumorbench import DetectorSpec, hookimpl

class Cue:
    def __init__(self, context):
        self.params = context.params
    def fit(self, train, valid):
        if self.params["fails"]:
            raise ValueError(f"refused {self.params['api_key']} at {self.params['url']}")
    def predict_proba(self, test):
        return np.eye(2)[[int("cue1" in item.source.text) for item in test.items]]

@hookimpl
def rumorbench_detectors():
    return [DetectorSpec("cue", Cue, params={"fails": False, "api_key": "", "url": "", "max_tokens": 1})]
"""


def create_project(monkeypatch):
    Path("cue.py").write_text(PLUGIN)
    write_csv(make_posts())


def run_cue(protocols="paper", **options):
    return run_in_process("cue", "posts.csv", protocols, plugins="cue.py", **options)


def edit_cue(old='"cue1"', new='"cue0"'):
    Path("cue.py").write_text(Path("cue.py").read_text().replace(old, new))


def list_row_values(*fields):
    return [tuple(row[name] for name in fields) for row in rumorbench.leaderboard().rows]


def has_pending_training(results):
    return any("to train" in line for line in results.plan)


def invoke_cli(*arguments, expected_status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == expected_status, result.stderr
    return result
