"""Fitted featurizers in separate processes."""

import os
import subprocess
import sys

from helpers import ROOT


def test_word2vec_doc2vec_and_lda_are_deterministic_across_processes():
    script = """
import hashlib
from helpers import get_subset, make_fold_runner, open_dataset
test = get_subset(make_fold_runner("majority", open_dataset("demo")), "test")
for name in ("word2vec", "doc2vec", "lda"):
    print(hashlib.sha256(test.features(name, posts=5).values.tobytes()).hexdigest())
"""
    path = os.pathsep.join([str(ROOT / "tests"), *sys.path])
    environments = [{"PYTHONHASHSEED": seed, "RUMORBENCH_CACHE": seed, "PYTHONPATH": path} for seed in "12"]
    processes = [
        subprocess.Popen([sys.executable, "-c", script], env=os.environ | env, stdout=subprocess.PIPE)
        for env in environments
    ]
    first, second = (process.communicate()[0].split() for process in processes)
    assert len(set(first)) == 3
    assert first == second
