"""A run retrains when a file that the detector reads has changed."""

from pathlib import Path

import numpy as np
import pytest
from code_project import write_split_posts
from helpers import collect_scores, run_in_process

from rumorbench.results.store import ResultStore

LEXICON_PLUGIN = """
import functools
from pathlib import Path
import numpy as np
from rumorbench import DetectorSpec, FeaturizerSpec, hookimpl

@functools.cache
def read_word(): return Path("lexicon.txt").read_text()

def match_word(part): return np.eye(2)[[int(read_word() in item.source.text) for item in part.items]]

class Featurizer:
    def __init__(self, context): self.context = context
    def transform(self, part):
        use_memo = self.context.params["memo"]
        return self.context.memo(["all"], lambda: match_word(part)) if use_memo else match_word(part)

class Detector:
    def __init__(self, predict): self.predict_proba = predict
    def fit(self, train, valid): pass

@hookimpl
def rumorbench_featurizers(): return [FeaturizerSpec("match", Featurizer, params={"memo": False})]

@hookimpl
def rumorbench_detectors():
    return [
        DetectorSpec("direct", lambda context: Detector(match_word)),
        DetectorSpec("featurizer", lambda context: Detector(lambda part: part.features("match"))),
        DetectorSpec("memo", lambda context: Detector(lambda part: part.features("match", memo=True))),
    ]
"""


@pytest.mark.parametrize(("detector", "jobs"), [("direct", 1), ("direct", 0), ("featurizer", 0), ("memo", 0)])
def test_run_retrains_after_lexicon_edit_and_not_before(detector, jobs, tmp_path, monkeypatch):
    Path("lexicon.py").write_text(LEXICON_PLUGIN)
    dataset_path = write_split_posts()
    monkeypatch.setattr("rumorbench.api.leaderboard.write_leaderboards", lambda *arguments: None)

    def run_with_lexicon(word):
        Path("lexicon.txt").write_text(word)
        results = run_in_process(
            detector, dataset_path, "paper", plugins="lexicon.py", jobs=jobs, device="cpu", precision="float32"
        )
        return np.array([*collect_scores(results).values()])

    first_scores = run_with_lexicon("cue1")
    stored_results = ResultStore("runs").list_results("posts")
    assert tmp_path.name not in str(stored_results)
    run_with_lexicon("cue1")
    assert ResultStore("runs").list_results("posts") == stored_results
    assert np.array_equal(run_with_lexicon("cue0"), 1 - first_scores)
