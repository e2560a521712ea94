"""A project with a fast plugin detector that logs each fit, and can block or fail on request."""

import sys
from pathlib import Path

from helpers import make_posts, run_in_process, write_csv
from typer.testing import CliRunner

from rumorbench.cli import app

PLUGIN_SOURCE = """
import os, sys, time
from contextlib import suppress
from pathlib import Path
import numpy as np
from rumorbench import DetectorSpec, FeaturizerSpec, Unavailable, hookimpl
from helper import SHIFT

class Length:
    def __init__(self, context): pass
    def transform(self, part):
        return [[len(item.source.text) % 7] for item in part.items]

class Toy:
    def __init__(self, context):
        self.failure_mode = context.params["failure_mode"]
    def fit(self, train, valid):
        with open("fits.log", "a") as log:
            log.write("fit\\n")
        with suppress(KeyboardInterrupt):  # as scikit-learn's MLP does
            while os.access("block", os.F_OK) and len(Path("fits.log").read_text().split()) > 2:
                time.sleep(0.05)
        if self.failure_mode == "exit":
            sys.exit(143)
        if self.failure_mode == "unavailable":
            raise Unavailable("needs a license")
        if self.failure_mode == "raise":
            raise ZeroDivisionError
        if self.failure_mode == "crash":
            os._exit(9)
        if self.failure_mode == "hang":
            time.sleep(99)
    def predict_proba(self, test):
        probability = (test.features("length")[:, 0] + SHIFT + np.random.rand(len(test))) / 20
        probabilities = np.stack([probability, 1 - probability], axis=1)
        outputs = {"nan": probabilities * np.nan, "shape": probability, "logits": probabilities * 3}
        return outputs.get(self.failure_mode, probabilities)

@hookimpl
def rumorbench_featurizers():
    return [FeaturizerSpec("length", Length)]

@hookimpl
def rumorbench_detectors():
    failure_modes = ["raise", "crash", "hang", "nan", "shape", "logits", "exit", "unavailable"]
    requires = {"toy_library": "pip install toy-library"}
    optional = DetectorSpec("optional", Toy, params={"failure_mode": ""}, requires=requires)
    return [optional, *(DetectorSpec(name, Toy, params={"failure_mode": name}) for name in ["toy", *failure_modes])]
"""


TOY_ARGUMENTS = [
    "run",
    "-m",
    "toy",
    "-d",
    "posts.csv",
    "-p",
    "paper",
    "--plugin",
    "toy.py",
    "--repeats",
    "1",
    "--device",
    "cpu",
    "--precision",
    "float32",
]


def write_toy_project(monkeypatch):
    Path("toy.py").write_text(PLUGIN_SOURCE)
    Path("helper.py").write_text("SHIFT = 1\n")
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    write_csv(make_posts())


def count_fits():
    log_path = Path("fits.log")
    return len(log_path.read_text().split()) if log_path.exists() else 0


def pop_fit_count():
    """Return the number of folds that were trained since the previous call."""
    fit_count = count_fits()
    Path("fits.log").unlink(missing_ok=True)
    return fit_count


def run_toy(protocols="paper", **options):
    return run_in_process("toy", "posts.csv", protocols, plugins="toy.py", **options)


def invoke_cli(*arguments, expected_status=0):
    """Run the command in this process. A `RumorbenchError` propagates."""
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == expected_status, result.stderr
    return result


def replace_text(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def flip_bit(path):
    content = bytearray(path.read_bytes() or b"x")
    content[len(content) * 3 // 4] ^= 1
    path.write_bytes(content)
