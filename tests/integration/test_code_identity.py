"""Code digests across interpreters and runs."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from code_project import PROJECT_FILES, compute_digests, replace_in_file, write_files, write_split_posts
from helpers import ROOT, collect_scores, run_in_process

from rumorbench.features.versions import FeaturizerSet
from rumorbench.plugin.registry import load_registry
from rumorbench.user_code.source_hash import compute_source_digest

IMPORT_SOURCE_DIGEST = f"from {compute_source_digest.__module__} import {compute_source_digest.__name__} as hash_code\n"
RULE_PLUGIN = """
import numpy as np
from rumorbench import DetectorSpec, hookimpl
from rule import WORD
class Rule:
    def fit(self, train, valid): pass
    def predict_proba(self, test): return np.eye(2)[[int(WORD in item.source.text) for item in test.items]]
@hookimpl
def rumorbench_detectors(): return [DetectorSpec("rule", lambda context: Rule())]
"""


def run_python(code, **env):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | env).stdout


def test_digest_ignores_comments_unused_files_directory_and_process():
    write_files(PROJECT_FILES, "original")
    write_files(PROJECT_FILES, "copy")
    replace_in_file("copy/det.py", "class Model:", "# Why.\n\nclass Model:\n    'What.'")
    replace_in_file("copy/unused.py", "1", "2")
    code = "from code_project import compute_digests; print(*compute_digests('copy/det.py'))"
    path = os.pathsep.join([str(ROOT / "tests"), os.environ.get("PYTHONPATH", "")])
    assert compute_digests("original/det.py") == run_python(code, PYTHONPATH=path, PYTHONHASHSEED="5").split()


def test_notebook_class_is_hashed_by_bytecode_and_referenced_globals():
    cell = """
def print_digest(scale, sign, other):
    exec(f'''
SCALE, OTHER = {scale}, {other}
def scale_value(x): return x {sign} SCALE
class Base:
    @staticmethod
    def score(x): return scale_value(x)
class Model(Base): pass
''', globals())
    print(hash_code(Model))
for case in [(1, "+", 0), (1, "+", 5), (2, "+", 0), (1, "-", 0)]: print_digest(*case)
"""
    digests = run_python(IMPORT_SOURCE_DIGEST + cell).split()
    assert digests[0] == digests[1] and len(set(digests)) == 3
    assert run_python(IMPORT_SOURCE_DIGEST + cell).split() == digests


def test_string_target_digest_covers_file_read_at_import(monkeypatch):
    write_files({"named.py": "SIZE = open('size.txt').read()\nclass Model:\n    def fit(self): return SIZE\n"})
    digests = set()
    for size in "121":
        Path("size.txt").write_text(size)
        digests.add(run_python(IMPORT_SOURCE_DIGEST + "print(hash_code('named:Model'))"))
    assert len(digests) == 2


def test_edit_of_core_modules_changes_no_plugin_version(tmp_path):
    shutil.copytree(ROOT / "rumorbench", "copy/rumorbench", ignore=shutil.ignore_patterns("__pycache__"))
    for module in Path("copy").rglob("*.py"):
        module.write_bytes(module.read_bytes() + b"\nUNUSED = 1\n")
    code = f"""{IMPORT_SOURCE_DIGEST}
import rumorbench, sys
from {load_registry.__module__} import {load_registry.__name__} as load_specs
from {FeaturizerSet.__module__} import {FeaturizerSet.__name__} as FeaturizerSet
registry = load_specs()
print(hasattr(rumorbench, "UNUSED"), "torch" in sys.modules)
print([hash_code(spec.build) for spec in registry.detectors.values()])
print([FeaturizerSet(registry.featurizers).get_versions(name) for name in registry.featurizers])
"""
    path = os.pathsep.join([str(tmp_path / "copy"), os.environ.get("PYTHONPATH", "")])
    before, after = run_python(code).splitlines(), run_python(code, PYTHONPATH=path).splitlines()
    assert (before[0], after[0]) == ("False False", "True False")
    assert before[1:] == after[1:]


@pytest.mark.parametrize("jobs", [0, 1])
def test_second_run_in_one_interpreter_uses_edited_module(jobs):
    write_files({"det.py": RULE_PLUGIN, "rule.py": "WORD = 'cue1'\n"})
    run_detector = partial(run_in_process, "rule", write_split_posts(), "paper", plugins="det.py", jobs=jobs)
    first_scores = collect_scores(run_detector())
    replace_in_file("rule.py", "cue1", "cue0")
    assert np.array_equal(np.array([*collect_scores(run_detector()).values()]), 1 - np.array([*first_scores.values()]))
