"""A minimal project for the tests of result retention: one dataset, one plugin, and a lexicon in each directory."""

import os
from contextlib import chdir, closing
from functools import cache
from pathlib import Path

from helpers import make_posts, write_csv

import rumorbench
from rumorbench import DatasetInfo, DatasetSpec, Post, Thread
from rumorbench.executors import executor
from rumorbench.plugin import registry
from rumorbench.results.store import ResultStore

DIRECTORIES = ("north", "south", "empty")
"""Working directories. The last has no lexicon."""
TEST_IDS = [f"p{index}" for index in range(28, 40)]
PLUGIN = """
import numpy as np
from rumorbench import DetectorSpec, hookimpl

class Lexicon:
    def __init__(self, context):
        with open({path_expression}) as file:
            self.probability = (10 * {code_version} + int(file.read())) / 100
    def fit(self, train, valid):
        pass
    def predict_proba(self, test):
        return np.tile([self.probability, 1 - self.probability], (len(test), 1))

@hookimpl
def rumorbench_detectors():
    return [DetectorSpec("lexicon", Lexicon, params={params})]
"""


def load_threads(directory):
    for row in make_posts(40):
        split = "test" if row["id"] in TEST_IDS else "train"
        yield Thread(id=row["id"], label=row["label"], posts=[Post(row["text"])], split=split)


@cache
def list_installed_specs():
    installed = registry.load_registry()
    return [
        ("dataset", DatasetSpec("tiny", load_threads, DatasetInfo(synthetic=True, language="en"))),
        ("detector", installed.detectors["majority"]),
        ("protocol", installed.protocols["paper"]),
        ("perturbation", installed.perturbations["typos"]),
    ]


def patch_slow_steps(monkeypatch):
    """Install four specs, render no pages, and run every job in this process, marked as isolated unless jobs=0."""
    specs = list_installed_specs()

    def add_specs(target):
        for spec_type, spec in specs:
            target.add_spec(spec_type, spec, "rumorbench")

    def open_executor(*, worker_count, **options):
        in_process_executor = executor.InProcessExecutor("cpu")
        in_process_executor.is_isolated = worker_count != 0
        return closing(in_process_executor)

    monkeypatch.setattr(registry, "_add_installed_plugins", add_specs)
    monkeypatch.setattr("rumorbench.runner.context.open_executor", open_executor)
    monkeypatch.setattr("rumorbench.api.leaderboard.write_leaderboards", lambda *arguments: None)


class Project:
    """The detector `lexicon` outputs the probability 0.CL, where C is its code version and L its lexicon version."""

    def __init__(self, root, has_path_parameter=True):
        self.params = {"path": "lexicon.txt"} if has_path_parameter else {}
        self.root, self.output_directory, self.plugin = root, root / "runs", root / "lexicon_plugin.py"
        for directory in DIRECTORIES:
            (root / directory).mkdir()
        self.edit_code(1)
        self.edit_lexicon(1, "north")
        self.edit_lexicon(2, "south")

    def edit_code(self, version):
        path_expression = 'context.params["path"]' if self.params else '"lexicon.txt"'
        self.plugin.write_text(PLUGIN.format(code_version=version, path_expression=path_expression, params=self.params))

    def edit_lexicon(self, version, directory="north"):
        (self.root / directory / "lexicon.txt").write_text(str(version))

    def run(self, detector="lexicon", directory="north", **options):
        defaults = {"jobs": 1, "repeats": 1, "device": "cpu", "precision": "float32", "out": self.output_directory}
        with chdir(self.root / directory):
            return rumorbench.run(detector, "tiny", "paper", plugins=os.path.relpath(self.plugin), **defaults | options)

    def verify(self, directory="north"):
        with chdir(self.root / directory):
            return [verdict.outcome for verdict in rumorbench.verify(self.output_directory, plugins=[self.plugin])]

    def prune(self, directory="north", with_plugin=False):
        with chdir(self.root / directory):
            if with_plugin:
                return rumorbench.run(prune=True, out=self.output_directory, plugins=self.plugin).pruned
            return rumorbench.leaderboard(self.output_directory, prune=True).pruned

    def score(self, probability, directory="north", **options):
        rows = [{"id": item_id, "fold": 0, "p_news": probability, "p_rumor": 1 - probability} for item_id in TEST_IDS]
        with chdir(self.root / directory):
            path = Path(write_csv(rows, "predictions.csv"))
            return rumorbench.score(path, "tiny", **{"out": self.output_directory} | options)

    def submit(self, author, probability, name="external"):
        """Score predictions in the author's output directory, and add the submission to the project's."""
        source = self.root / f"runs-{author}"
        self.score(probability, name=name, out=source)
        code = f"https://example.org/{author}"
        submission = rumorbench.submit(name, source, code=code, author=author, out=self.root / f"{author}-{name}")
        rumorbench.check_submission(submission, into=self.output_directory)

    def list_results(self):
        return [result for result in ResultStore(self.output_directory).list_results() if result.status == "ok"]

    def list_rows(self):
        return [row for table in rumorbench.leaderboard(self.output_directory).tables for row in table.rows]
