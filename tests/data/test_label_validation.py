"""Detection of mistyped labels."""

from pathlib import Path

import pytest
from helpers import open_dataset

from rumorbench import RumorbenchError


def open_table(content, name="posts.csv", settings=""):
    Path(name).write_bytes(content.encode())
    Path("datasets.yaml").write_text(f"mine: {{path: {name}, {settings}}}", "utf-8")
    return open_dataset("mine")


def build_labeled_csv(**counts):
    labels = [label for label, count in counts.items() for _ in range(count)]
    return "text,label\n" + "".join(f"post {index},{label}\n" for index, label in enumerate(labels))


@pytest.mark.parametrize(
    "counts",
    [
        {"rumour": 2, "rumor": 40, "news": 40},
        {"fkae": 7, "fake": 90, "real": 90},
        {"non rumor": 20, "non-rumor": 30, "rumor": 30},
        {"True": 20, "False": 21, "1": 25, "0": 25},
    ],
)
def test_mistyped_label_is_rejected(counts):
    with pytest.raises(RumorbenchError, match=rf"lines 2, 3.*'{next(iter(counts)).lower()}' appears to be a variant"):
        open_table(build_labeled_csv(**counts))


@pytest.mark.parametrize(
    "labels",
    ["true,untrue,half-true", "type a,type b,type c", "-1,0,1", "class 1,class 2,class 12", "谣言,非谣言,未知"],
)
def test_similar_distinct_classes_are_accepted(labels):
    assert len(open_table(build_labeled_csv(**dict.fromkeys(labels.split(","), 6))).classes) == 3


def test_labels_option_merges_or_keeps_similar_label():
    content = build_labeled_csv(rumour=2, rumor=9, news=9)
    assert open_table(content, settings="labels: {rumour: rumor}").compute_counts()["classes"] == {
        "news": 9,
        "rumor": 11,
    }
    assert len(open_table(content, settings="labels: {rumour: rumour}").classes) == 3


def test_typo_in_labels_option_is_rejected():
    content = build_labeled_csv(rumour=2, rumor=9, news=9)
    with pytest.raises(RumorbenchError, match="'news' appears to be a variant of 'nwes'"):
        open_table(content, settings="labels: {rumour: rumor, nwes: real}")
