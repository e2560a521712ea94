"""Tests of datasets.yaml, and of the datasets that it defines as tables with no loader."""

import numpy as np
import pandas as pd
import pytest
from corpus_files import list_sorted_rows, write_file
from helpers import open_dataset

from rumorbench.plugin.registry import load_registry


@pytest.fixture
def liar(data_directory):
    metadata = "\ttaxes\tann-lee\tMayor\tOhio\tnone\t0\t1\t0\t0\t7\ta speech\n"
    for index, split in enumerate(("train", "valid", "test")):
        rows = f'{index}1.json\tfalse\t"Open {split}{metadata}{index}2.json\tpants-fire\tClosed {split}"{metadata}'
        write_file(data_directory / "liar" / f"{split}.tsv", rows)
    return open_dataset("liar")


def test_liar_ignores_quotes(liar):
    assert len(liar) == 6
    expected_rows = {('"Open valid', "false", "valid"), ('Closed test"', "pants-fire", "test")}
    assert expected_rows < set(list_sorted_rows(liar, "label", "split"))


def test_liar_reads_speaker_but_not_rating_counts(liar):
    assert liar.build_view().compute_coverage("users") == 1
    assert np.isnan([liar.posts[name].to_numpy() for name in ("followers", "reposts", "comments", "likes")]).all()


def test_constraint_reads_labeled_test_file_despite_duplicate_ids(data_directory):
    label_by_file_stem = {"Constraint_Train": "fake", "Constraint_Val": "real", "english_test_with_labels": "fake"}
    for stem, label in label_by_file_stem.items():
        write_file(data_directory / "constraint" / f"{stem}.csv", f'id,tweet,label\n1,"{stem[-3:]}, too",{label}\n')
    write_file(data_directory / "constraint" / "Constraint_Test.csv", "id,tweet\n1,unlabeled\n")
    expected = [("Val, too", "real", "valid"), ("ain, too", "fake", "train"), ("els, too", "fake", "test")]
    assert list_sorted_rows(open_dataset("constraint"), "label", "split") == expected


def test_fakedes_reads_both_file_schemas_and_ignores_outlet(data_directory):
    root = data_directory / "fakedes"
    root.mkdir(parents=True)
    train_header = ["Id", "Category", "Topic", "Source", "Headline", "Text", "Link"]
    test_header = ["ID", "CATEGORY", "TOPICS", "SOURCE", "HEADLINE", "TEXT", "LINK"]
    table_by_file_stem = {
        "train": (train_header, [("Fake", "Uno", "Uno\n\ncuerpo")]),
        "development": (train_header, [("True", "Dos", "Dos\n\ncuerpo")]),
        "test": (test_header, [(True, "Tres", "cuerpo"), (False, None, "solo")]),
    }
    for stem, (header, articles) in table_by_file_stem.items():
        rows = [(index, label, "Salud", "Diario", *texts, "http://x") for index, (label, *texts) in enumerate(articles)]
        pd.DataFrame(rows, columns=header).to_excel(root / f"{stem}.xlsx", index=False)
    corpus = open_dataset("fakedes")
    assert list_sorted_rows(corpus, "label", "split") == [
        ("Dos\n\ncuerpo", "real", "valid"),
        ("Tres\n\ncuerpo", "real", "test"),
        ("Uno\n\ncuerpo", "fake", "train"),
        ("solo", "fake", "test"),
    ]
    assert corpus.build_view().compute_coverage("context") == 0


def test_every_real_dataset_has_complete_bibtex_entries():
    for name, spec in load_registry().datasets.items():
        entries = spec.info.bibtex.split("@")[1:]
        assert entries or spec.info.synthetic, name
        for entry in entries:
            assert entry.count("{") == entry.count("}"), name
            assert all(f"{field} = " in entry for field in ("author", "title", "year")), name
