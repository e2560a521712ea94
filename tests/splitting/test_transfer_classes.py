"""Matching classes and stories between two datasets."""

from pathlib import Path

import pytest
from helpers import make_posts, open_dataset, write_csv

from rumorbench import RumorbenchError
from rumorbench.splitting.transfer import build_transfer_dataset, describe_class_mapping, find_overlapping_items


def build_dataset_pair(source_classes, target_classes, settings=("", ""), **columns):
    for seed, (name, classes) in enumerate((("a", source_classes), ("b", target_classes))):
        write_csv([row | columns for row in make_posts(20, seed, classes)], f"{name}.csv")
    Path("datasets.yaml").write_text(f"a: {{path: a.csv, {settings[0]}}}\nb: {{path: b.csv, {settings[1]}}}")
    return open_dataset("a"), open_dataset("b")


def test_numeric_classes_require_rumor_class():
    source, target = build_dataset_pair("01", "01")
    with pytest.raises(RumorbenchError, match=r"classes are numbers.*rumor_class"):
        build_transfer_dataset(target, source)


def test_rumor_class_inverts_labels_and_is_reported():
    source, target = build_dataset_pair("01", "01", ("rumor_class: 1", "rumor_class: 0"), story="1")
    combined_dataset = build_transfer_dataset(target, source)
    assert combined_dataset.labels[len(target) :].tolist() == (1 - source.labels).tolist()
    expected = "Classes were matched by rumor_class: 0 in a is 1 in b; 1 in a is 0 in b (rumor)."
    assert describe_class_mapping(source, target) == expected


def test_named_classes_match_by_name():
    source, target = build_dataset_pair(("fake", "real"), ("real", "fake"))
    assert describe_class_mapping(source, target) == "The classes of a and b were matched by name: fake, real."


def test_items_with_same_story_name_overlap():
    assert find_overlapping_items(*build_dataset_pair("xy", "xy", story="moon landing")).all()


def test_file_names_do_not_cause_overlap():
    for seed, directory in enumerate("cd"):
        Path(directory).mkdir()
        for name in ("training-posts", "testing-posts"):
            write_csv(make_posts(10, f"{seed}{name}"), f"{directory}/{name}.csv")
    assert not find_overlapping_items(open_dataset("c"), open_dataset("d")).any()
