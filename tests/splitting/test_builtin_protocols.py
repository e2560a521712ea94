"""The behavior that is specific to each built-in protocol."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from helpers import make_posts, open_dataset, run_in_process, write_csv
from synthetic_rows import generate_story_rows, generate_unrelated_rows, get_true_story, open_rows

import rumorbench
from rumorbench import RumorbenchError
from rumorbench.similarity.near_duplicates import find_duplicate_groups
from rumorbench.splitting.splits import make_split

SECONDS_PER_DAY = 86400


@pytest.fixture(scope="module")
def demo_dataset():
    return open_dataset("demo")


def count_leaked_items(split, group_ids):
    subset_pairs = (pair for fold in split.folds for pair in combinations(fold, 2))
    return sum(np.isin(group_ids[left], group_ids[right]).sum() for left, right in subset_pairs)


def write_rows_with_class_shift():
    """Write a table in which every "news" row is older than every "rumor" row."""
    rows = sorted(make_posts(), key=lambda row: row["label"])
    return write_csv([row | {"time": 1_600_000_000 + day * SECONDS_PER_DAY} for day, row in enumerate(rows)])


@pytest.mark.parametrize("protocol", ["random", "grouped", "story", "event", "temporal", "temporal-per-class"])
def test_subsets_are_disjoint_and_cover_dataset(demo_dataset, protocol):
    split = make_split(demo_dataset, protocol, 0)
    for fold, purged_count in zip(split.folds, split.purged_counts, strict=True):
        assert len(set(np.concatenate(fold))) == sum(map(len, fold)) == len(demo_dataset) - purged_count
    if len(split.folds) > 1:
        assert sorted(np.concatenate([fold.test for fold in split.folds])) == list(range(len(demo_dataset)))


def test_split_depends_on_content_and_seed_but_not_row_order():
    rows = make_posts()
    assignments = rumorbench.splits(write_csv(rows, "a.csv"))
    assert assignments == rumorbench.splits(write_csv(rows[::-1], "b.csv"))
    assert assignments != rumorbench.splits("a.csv", seed=1)


def test_split_fingerprint_is_stable():
    """Published results are keyed by their split, so a new value here invalidates all of them."""
    assert make_split(open_rows(make_posts()), "random", 0).fingerprint == "fd74073bd17c61f7"


def test_near_duplicates_leak_under_random_but_not_grouped(demo_dataset):
    group_ids = find_duplicate_groups(demo_dataset)
    assert count_leaked_items(make_split(demo_dataset, "grouped", 0), group_ids) == 0
    assert count_leaked_items(make_split(demo_dataset, "random", 0), group_ids) > 0


def test_nested_fold_tests_outer_validation_subset(demo_dataset):
    outer_split, nested_split = (make_split(demo_dataset, "random", 0, nested) for nested in (False, True))
    for outer_fold, nested_fold in zip(outer_split.folds, nested_split.folds, strict=True):
        assert set(nested_fold.test) == set(outer_fold.valid)
        assert {*nested_fold.train, *nested_fold.valid} == set(outer_fold.train)


@pytest.mark.parametrize("nested", [False, True])
def test_stories_leak_under_grouped_but_not_story(nested):
    story_dataset = open_rows(generate_story_rows([5] * 40))
    story_ids = np.array(list(map(get_true_story, story_dataset.get_column("id"))))
    assert count_leaked_items(make_split(story_dataset, "story", 0, nested), story_ids) == 0
    assert count_leaked_items(make_split(story_dataset, "grouped", 0, nested), story_ids) > 0


@pytest.mark.parametrize(
    ("columns", "expected_message"),
    [
        ({"story": lambda index: max(index, 89)}, "the largest story has 90 of the 100 examples"),
        ({"text": lambda index: f"The bridge has fallen, says report {index}"}, "largest story has 100 of the 100"),
        ({"story": lambda index: index % 4}, "the dataset has 4 stories, too few for 5 folds"),
        (
            {"story": lambda index: max(index, 29), "label": lambda index: "rumor" if index < 30 else "news"},
            "all examples of the class 'rumor' are one story",
        ),
    ],
)
def test_story_rejects_too_few_stories(columns, expected_message):
    with pytest.raises(RumorbenchError, match=expected_message):
        make_split(open_rows(generate_unrelated_rows(100, **columns)), "story", 0)


def test_temporal_tests_only_later_items(demo_dataset):
    [fold], dates = make_split(demo_dataset, "temporal", 0).folds, demo_dataset.get_column("date")
    assert dates[np.concatenate([fold.train, fold.valid])].max() < dates[fold.test].min()


def test_temporal_rejects_single_class_test_subset():
    with pytest.raises(RumorbenchError, match="every example from 2020-12-02 on has the class 'rumor'"):
        run_in_process("majority", write_rows_with_class_shift(), "temporal")


def test_temporal_per_class_accepts_class_shift():
    assert len(make_split(open_dataset(write_rows_with_class_shift()), "temporal-per-class", 0).folds) == 1


def test_event_holds_out_one_event_per_fold(demo_dataset):
    split, events = make_split(demo_dataset, "event", 0), demo_dataset.get_column("event")
    for event_name, fold in zip(split.fold_names, split.folds, strict=True):
        assert set(events[fold.test]) == {event_name}
        assert event_name not in {*events[fold.train], *events[fold.valid]}


def test_event_rejects_dataset_without_events():
    with pytest.raises(RumorbenchError, match="have no event"):
        make_split(open_rows(make_posts()), "event", 0)


def test_holdout_drops_short_threads_and_reuses_one_validation_subset():
    rows = [row | {"parent": ""} for row in make_posts(120)]
    rows += [{"id": f"r{index}", "text": "re", "label": "", "parent": f"p{index}"} for index in range(100)]
    Path("set.yaml").write_text(f"set: {{path: {write_csv(rows)}, paper: holdout, paper_min_posts: 2}}")
    folds = make_split(open_dataset("set.yaml"), "paper", 0).folds
    assert {sum(map(len, fold)) for fold in folds} == {100}
    assert [len(valid) for valid in {frozenset(fold.valid) for fold in folds}] == [10]


def test_holdout_counts_short_threads_as_excluded():
    rows = generate_unrelated_rows(80, parent="")
    rows += [{"id": f"r{index}", "text": "re", "label": "", "parent": f"p{index % 60}"} for index in range(120)]
    Path("set.yaml").write_text(f"set: {{path: {write_csv(rows)}, paper: holdout, paper_min_posts: 3}}")
    split = make_split(open_dataset("set.yaml"), "paper", 0)
    assert split.excluded_counts == {"too short, with fewer than 3 posts": 20}
    assert {len(fold.valid) for fold in split.folds} == {6}
    assert sum(len(fold.test) for fold in split.folds) == 54


def test_paper_uses_official_split_unchanged():
    subset_names = ["train"] * 20 + ["valid"] * 10 + ["test"] * 70
    split = make_split(open_rows(generate_unrelated_rows(100, split=subset_names.__getitem__)), "paper", 0)
    assert (list(map(len, split.folds[0])), split.excluded_counts) == ([20, 10, 70], {})


def test_official_strict_keeps_test_set_and_counts_purged_items():
    rows = generate_unrelated_rows(
        100, split=lambda index: "train" if index < 80 else "test", story=lambda index: index % 93
    )
    official_dataset = open_rows(rows)
    split = make_split(official_dataset, "official-strict", 0)
    assert set(official_dataset.get_column("id")[split.folds[0].test]) == {row["id"] for row in rows[80:]}
    assert (split.excluded_counts, split.purged_counts) == ({"whose story is in the test set": 7}, [7])
