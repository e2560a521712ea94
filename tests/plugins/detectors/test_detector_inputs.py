"""Input preprocessing of the bundled detectors."""

import numpy as np
import pytest
from helpers import get_subset, make_fold_runner, make_posts, open_dataset, write_csv

from rumorbench_plugins.detectors.inputs import extract_post_embeddings
from rumorbench_plugins.detectors.param_types import DEFAULT_MAX_POSTS
from rumorbench_plugins.detectors.pseudo_groups import GroupEncoder
from rumorbench_plugins.detectors.sequence.time_intervals import assign_densest_intervals


@pytest.mark.parametrize(
    ("relative_times", "expected"),
    [
        ([0, 0, 0], [0, 0, 0]),
        ([0, 0.3, 0.6, 1], [0, 1, 2, 3]),
        ([0, 0.13, 0.26, 0.4, 1], [0, 1, 2, 3, -1]),
        ([0, 0.01, 1], [0, 0, -1]),
    ],
)
def test_interval_width_is_halved_while_longest_run_grows(relative_times, expected):
    assert assign_densest_intervals(np.array(relative_times, float), 4).tolist() == expected


def test_empty_replies_are_removed_before_truncation(tiny_encoders):
    rows = []
    for thread_id in range(20):
        texts = ["source", *[""] * DEFAULT_MAX_POSTS, "first", "second"]
        parent_indices = [*[0] * DEFAULT_MAX_POSTS, 1, DEFAULT_MAX_POSTS + 1]
        parent_ids = ["", *(f"{thread_id}-{index}" for index in parent_indices)]
        rows += [
            {"id": f"{thread_id}-{index}", "label": "" if index else thread_id % 2, "text": text, "parent": parent_id}
            for index, (text, parent_id) in enumerate(zip(texts, parent_ids, strict=True))
        ]
    train = get_subset(make_fold_runner("majority", open_dataset(write_csv(rows)), tiny_encoders), "train")
    threads = {tuple((post.text, post.parent) for post in item.posts) for item in train.without_empty_replies().items}
    assert threads == {(("source", None), ("first", 0), ("second", 1))}
    assert set(extract_post_embeddings(train, "bert", DEFAULT_MAX_POSTS, skip_empty=True).lengths) == {3}


def test_group_encoder_maps_unseen_domain_to_uniform_row():
    rows = [row | {"domain": "abc"[index % 3]} for index, row in enumerate(make_posts(60))]
    train = get_subset(make_fold_runner("majority", open_dataset(write_csv(rows))), "train")
    encoder = GroupEncoder("domains", train.take(train.domains != 1), 9, 0, pytest.fail)
    assert encoder.transform(train).tolist() == [[[1, 0], [0.5, 0.5], [0, 1]][domain] for domain in train.domains]
