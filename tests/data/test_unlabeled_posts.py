"""Reading unlabeled posts with the column mapping of the training set."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import make_posts, open_dataset, write_csv

from rumorbench.data.resolver import read_new_posts


@pytest.fixture
def training_dataset():
    lines = [
        {"tweet_id": row["id"], "body": row["text"], "label": row["label"], "domain": "b"} for row in make_posts(10)
    ]
    lines[0]["domain"] = "a"
    Path("datasets.yaml").write_text(f"mine: {{path: {write_csv(lines)}, columns: {{id: tweet_id, text: body}}}}")
    return open_dataset("mine")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,text\n2,one\n1,two\n", [("2", "one"), ("1", "two")]),
        ("tweet_id,body,id,label\nb,one,1,?\na,two,2,\n", [("b", "one"), ("a", "two")]),
        ("text,note\none,\n,\ntwo,\n", [("1", "one"), ("2", ""), ("3", "two")]),
        ("thread,text\n7,one\n7,reply\n2,two\n", [("7", "one"), ("7", "one"), ("2", "two")]),
    ],
    ids=["default columns", "training columns", "blank row", "threads"],
)
def test_new_posts_preserve_ids_and_order(training_dataset, content, expected):
    Path("new.csv").write_text(content)
    new_dataset, rows = read_new_posts(Path("new.csv"), training_dataset.info, training_dataset.domains)
    assert (
        list(zip(rows.ids, [new_dataset.list_source_texts()[index] for index in rows.item_indices], strict=True))
        == expected
    )


def test_text_list_uses_row_numbers_as_ids(training_dataset):
    assert read_new_posts(["one", "", "two"], training_dataset.info, training_dataset.domains)[1].ids == ["1", "2", "3"]


def test_new_posts_use_training_domain_codes(training_dataset):
    new_dataset, _ = read_new_posts(
        pd.DataFrame({"text": ["one"], "domain": ["b"]}), training_dataset.info, training_dataset.domains
    )
    assert new_dataset.build_view().domains.tolist() == [1]
