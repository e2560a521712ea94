"""Each command through Python and the command line, on 2,000 posts and on ten times as many."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from workloads import run_cli, write_table

import rumorbench

POSTS_CSV, SVM = "posts.csv", "tfidf-svm"
COLD_CACHE_COMMANDS = {
    "load": (lambda: rumorbench.data_info(POSTS_CSV), f"data info {POSTS_CSV}"),
    "audit": (lambda: rumorbench.audit(POSTS_CSV), f"audit {POSTS_CSV}"),
    "splits": (lambda: rumorbench.splits(POSTS_CSV, "story"), f"splits -d {POSTS_CSV} -p story"),
    "run": (lambda: rumorbench.run(SVM, POSTS_CSV, "story"), f"run -m {SVM} -d {POSTS_CSV} -p story"),
    "fit": (lambda: rumorbench.fit(SVM, POSTS_CSV, out="new.model"), f"fit -m {SVM} -d {POSTS_CSV} --out new.model"),
}
WARM_CACHE_COMMANDS = {
    "rerun": COLD_CACHE_COMMANDS["run"],
    "tune": (
        lambda: rumorbench.run(SVM, POSTS_CSV, "story", tune=3, repeats=1),
        f"run -m {SVM} -d {POSTS_CSV} -p story --tune 3 --repeats 1",
    ),
    "perturb": (
        lambda: rumorbench.run(SVM, POSTS_CSV, "story", perturb="flat", repeats=1),
        f"run -m {SVM} -d {POSTS_CSV} -p story --perturb flat --repeats 1",
    ),
    "leaderboard": (rumorbench.leaderboard, "leaderboard"),
    "compare": (lambda: rumorbench.compare(SVM, "majority"), f"compare {SVM} majority"),
    "table": (lambda: rumorbench.table(against=SVM, out="paper"), f"table --against {SVM} --out paper"),
    "cite": (rumorbench.cite, "cite"),
    "verify": (lambda: rumorbench.verify(detectors=[SVM]), f"verify -m {SVM}"),
    "score": (
        lambda: rumorbench.score("predictions.csv", POSTS_CSV, "story"),
        f"score predictions.csv -d {POSTS_CSV} -p story",
    ),
    "predict": (
        lambda: rumorbench.load_model("svm.model").predict(Path(POSTS_CSV)),
        f"predict {POSTS_CSV} --model svm.model",
    ),
}

pytestmark = [
    pytest.mark.parametrize("scale", [1, 10], scope="module"),
    pytest.mark.parametrize("interface", ["python", "cli"]),
]


@pytest.fixture(scope="module")
def run_directory(scale, tmp_path_factory):
    """Return a working directory, with its cache, after a run and a fit."""
    directory = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(directory)
        monkeypatch.setenv("RUMORBENCH_CACHE", str(directory / "cache"))
        posts = pd.read_csv(write_table(POSTS_CSV, 2000 * scale))
        posts.assign(text=posts["text"] + "!").to_csv(POSTS_CSV, index=False)  # so that `flat` has something to change
        rumorbench.run([SVM, "majority"], POSTS_CSV, "story")
        rumorbench.fit(SVM, POSTS_CSV, out="svm.model")
        posts[["id"]].assign(prediction=0).to_csv("predictions.csv", index=False)
    return directory


def build_command(interface, function, arguments):
    return function if interface == "python" else lambda: run_cli(*arguments.split())


@pytest.mark.parametrize("command", COLD_CACHE_COMMANDS)
def test_command_with_empty_cache(scaling_timer, run_directory, empty_cache, command, interface):
    shutil.copy(run_directory / POSTS_CSV, POSTS_CSV)
    scaling_timer(build_command(interface, *COLD_CACHE_COMMANDS[command]))


@pytest.mark.parametrize("command", WARM_CACHE_COMMANDS)
def test_command_after_run(scaling_timer, run_directory, empty_cache, command, interface):
    shutil.copytree(run_directory, ".", dirs_exist_ok=True)
    scaling_timer(build_command(interface, *WARM_CACHE_COMMANDS[command]))
