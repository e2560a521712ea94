"""Plugin packages, plugin files and adapters, end to end."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from cue_project import invoke_cli
from helpers import ROOT, run_cli, run_in_process
from plugin_packages import install_plugin
from sklearn.svm import LinearSVC

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.plugin.registry import load_registry
from rumorbench.user_code.pickling import dumps

TYPED_PLUGIN_SOURCE = """
import functools, os
from typing import Annotated
from rumorbench import DetectorSpec, Params, Range, hookimpl
print("loading")
os.write(1, b"from a C library")

class Settings(Params, frozen=True):
    rate: Annotated[float, Range(0.1, 1.0)] = 0.5
    def double_rate(self): return 2 * self.rate

@functools.cache
def build_detector(context): return Settings(rate=context).double_rate()

@hookimpl
def rumorbench_detectors(): return [DetectorSpec("typed", build_detector, params=Settings())]
"""


def test_generated_plugin_passes_its_test(monkeypatch):
    invoke_cli("new-plugin", "my-model")
    project = tomllib.loads(Path("my-model/pyproject.toml").read_text())["project"]
    assert project["requires-python"] == ">=3.14"
    install_plugin(monkeypatch, "my-model", project["entry-points"]["rumorbench"]["my-model"], directory="my-model")
    subprocess.run([sys.executable, "-m", "pytest", "-q", "my-model/tests"], check=True)
    with pytest.raises(RumorbenchError, match="already"):
        invoke_cli("new-plugin", "my-model")


def test_example_package_learns_its_dataset(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "rumorbench-example")
    if "shouting" not in [record["name"] for record in rumorbench.installed("detectors")]:
        install_plugin(monkeypatch, "example", "rumorbench_example")
    assert run_in_process("shouting", "headlines", "paper").rows[0]["accuracy"] > 0.7


@pytest.fixture
def adapter_specs():
    from torch import nn

    return {
        "svm": rumorbench.sklearn_detector("svm", LinearSVC(), "tfidf", {"posts": 5}),
        "linear": rumorbench.torch_detector("linear", nn.Linear, "tfidf", params={"learning_rate": 0.05}),
        "pooled": rumorbench.sklearn_detector("pooled", LinearSVC(), "bert", {"posts": 5}),
    }


@pytest.mark.parametrize("name", ["svm", "linear", "pooled"])
def test_adapter_passes_conformance_checks(name, adapter_specs, tiny_encoders):
    checks = rumorbench.check(adapter_specs[name], settings=tiny_encoders, jobs=0)
    assert [check for check in checks if check.problem] == []


def test_adapters_learn_demo_dataset(adapter_specs):
    results = run_in_process([adapter_specs["svm"], adapter_specs["linear"]], "demo", "paper", settings={"svm.C": 0.5})
    assert min(row["auc"] for row in results.rows) > 0.75


def test_plugin_import_output_is_redirected_to_stderr():
    Path("typed.py").write_text(TYPED_PLUGIN_SOURCE)
    process = run_cli("list", "detectors", "typed", "--json", "--plugin", "typed.py")
    assert json.loads(process.stdout)[0]["params"] == {"rate": 0.5}
    assert "loading" in process.stderr
    assert "from a C library" in process.stderr


def test_typed_params_and_cached_functions_unpickle_without_plugin_file():
    Path("typed.py").write_text(TYPED_PLUGIN_SOURCE)
    Path("spec.pickle").write_bytes(dumps(load_registry(["typed.py"]).get_detector("typed")))
    code = "import pickle; spec = pickle.load(open('spec.pickle', 'rb')); print(spec.params, spec.build(2))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "Settings(rate=0.5) 4"
