"""The steps of docs/external-splits.md, on `demo` in place of `twitter15`."""

import re
from pathlib import Path

import pandas as pd
from cue_project import invoke_cli
from helpers import ROOT

SENTENCE_PATTERN = (
    r" has a macro-F1 of [\d.]+ \[.+?\] on the (\d+) test examples .*?whose story is seen in training, "
    r"and [\d.]+ \[.+?\] on the (\d+) test examples .*?whose story is unseen\."
)


def test_page_leads_from_random_folds_to_seen_and_unseen_scores():
    page = (ROOT / "docs" / "external-splits.md").read_text("utf-8").replace("twitter15", "demo")
    script, *commands = re.findall(r"```\w+ untested\n(.*?)```", page, re.DOTALL)
    exec(script.replace("random_state=0", "random_state=7"), {})  # with seed 0, no story of demo is unseen
    folds = pd.read_csv("folds.csv", dtype=str)
    folds.assign(prediction="rumor").to_csv("predictions.csv", index=False)
    audit_output, run_output, score_output = (invoke_cli(*command.split()[1:]).stdout for command in commands)

    sentence = re.search(f"tfidf-svm{SENTENCE_PATTERN}", run_output)
    seen_count, unseen_count = map(int, sentence.groups())
    assert seen_count + unseen_count == len(folds)
    assert f"{seen_count / len(folds):.1%} of the {len(folds)} test examples have their story" in audit_output
    assert re.search(rf"predictions \(self-reported\){SENTENCE_PATTERN}", score_output).groups() == sentence.groups()
    for page_name in ("demo.md", "pages/demo.html"):
        assert sentence[0] in Path("runs", page_name).read_text("utf-8")
