"""A saved model predicts without the corpus, the cache or the source files of its plugin."""

import csv
import io
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import CPU_OPTIONS, make_posts, run_cli, write_csv

import rumorbench

NEW_TEXTS = ["cue0 something else", "cue1 something else"]


@pytest.mark.parametrize("detector", ["fusion", "gru-1", "cmtf-ann"])
def test_saved_model_predicts_without_corpus_or_cache(detector, tiny_encoders, empty_cache, tmp_path, monkeypatch):
    model = rumorbench.fit(detector, "demo", settings=tiny_encoders, out="saved.model", jobs=0, **CPU_OPTIONS)
    new_posts = rumorbench.load("demo").list_source_texts()[:20]
    expected = model.predict(new_posts)
    assert expected["p_rumor"].nunique() > 1
    shutil.rmtree(empty_cache)
    pd.testing.assert_frame_equal(rumorbench.load_model("saved.model").predict(new_posts), expected)
    assert not list(empty_cache.glob("corpora/demo*"))


HELPER_SOURCE = """
from sklearn.naive_bayes import MultinomialNB

MODEL = MultinomialNB()

class Counting:
    def fit(self, train, valid):
        MODEL.fit(train.features("tfidf"), train.labels)
    def predict_proba(self, test):
        return MODEL.predict_proba(test.features("tfidf"))
"""


PLUGIN_SOURCE = """
from counting_helper import Counting
from rumorbench import DetectorSpec, hookimpl

@hookimpl
def rumorbench_detectors():
    return [DetectorSpec("counting", lambda context: Counting())]
"""


def test_plugin_model_loads_in_new_process_without_source_files(empty_cache):
    Path("code").mkdir()
    Path("code/counting_helper.py").write_text(HELPER_SOURCE)
    Path("code/plugin.py").write_text(PLUGIN_SOURCE)
    run_cli(
        "fit",
        "-m",
        "counting",
        "--plugin",
        "code/plugin.py",
        "-d",
        write_csv(make_posts()),
        "-o",
        "saved.model",
        "--device",
        "cpu",
    )
    for directory in ("code", empty_cache):
        shutil.rmtree(directory)
    Path("posts.csv").unlink()
    process = run_cli("predict", write_csv([{"text": text} for text in NEW_TEXTS], "new.csv"), "--model", "saved.model")
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(process.stdout))] == ["news", "rumor"]
    assert "counting, fitted on 100 examples of posts" in process.stderr


LAZY_IMPORT_PLUGIN_SOURCE = """
import importlib
import numpy as np
from rumorbench import DetectorSpec, hookimpl

class Keyword:
    def fit(self, train, valid): pass
    def predict_proba(self, test):
        {statement}
        return np.eye(2)[[int(WORD in item.source.text) for item in test.items]]

@hookimpl
def rumorbench_detectors(): return [DetectorSpec("keyword", lambda context: Keyword())]
"""


@pytest.mark.parametrize(
    ("statement", "helper_source", "jobs"),
    [
        ("from wordlists.words import WORD", "WORD = 'cue1'", 1),
        ("WORD = importlib.import_module('wordlists.' + 'words').WORD", "WORD = 'cue1'", 0),
        ("from wordlists.words import WORD", "import threading\nLOCK, WORD = threading.Lock(), 'cue1'", 0),
        ("from wordlists.words import WORD", "import pathlib\nWORD = pathlib.Path('code/word.txt').read_text()", 0),
        ("WORD = 'cue0'\n        if len(test) == 2: from wordlists.words import WORD", "WORD = 'cue1'", 0),
    ],
)
def test_saved_model_holds_module_imported_during_prediction(statement, helper_source, jobs, monkeypatch, empty_cache):
    Path("code/wordlists").mkdir(parents=True)
    files = {
        "plugin.py": LAZY_IMPORT_PLUGIN_SOURCE.format(statement=statement),
        "wordlists/words.py": helper_source,
        "word.txt": "cue1",
    }
    for name, text in (files | {"wordlists/__init__.py": ""}).items():
        Path("code", name).write_text(text)
    rumorbench.fit(
        "keyword", write_csv(make_posts()), plugins=["code/plugin.py"], out="saved.model", jobs=jobs, **CPU_OPTIONS
    )
    shutil.rmtree("code")
    assert "wordlists.words" not in sys.modules
    assert list(rumorbench.load_model("saved.model").predict(NEW_TEXTS)["prediction"]) == ["news", "rumor"]
