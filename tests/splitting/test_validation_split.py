"""The validation subset is as leakage-free as the test subset, and a split accounts for every item."""

from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from synthetic_rows import generate_story_rows, generate_unrelated_rows, get_true_story, open_rows

from rumorbench import RumorbenchError
from rumorbench.splitting.splits import make_inference_split, make_split

SECONDS_PER_DAY = 86400
STRICT_PROTOCOLS = ["story", "event", "domain", "temporal", "official-strict"]
ALL_PROTOCOLS = ["paper", "random", "grouped", "temporal-per-class", *STRICT_PROTOCOLS]


def generate_annotated_rows():
    """Return 80 stories. Every 15th row has a different event, domain, date and official subset than its story."""
    rows = generate_story_rows([5] * 80)
    for index, row in enumerate(rows):
        day = (index // 5 + 37 * (index % 15 == 0)) % 80
        row["story"] = get_true_story(row["id"])
        row["event"], row["domain"] = f"e{day // 10}", f"d{day // 12}"
        row["time"] = 1_600_000_000 + day * SECONDS_PER_DAY
        row["split"] = "train" if day < 50 else "valid" if day < 60 else "test"
    return rows


def generate_daily_rows(row_count, **columns):
    return generate_unrelated_rows(row_count, time=lambda index: 1_600_000_000 + index * SECONDS_PER_DAY, **columns)


def find_shared_values(values, left_indices, right_indices):
    return set(values[left_indices]) & set(values[right_indices])


@pytest.fixture(scope="module")
def table_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def annotated_dataset(table_directory):
    return open_rows(generate_annotated_rows(), table_directory / "annotated.csv")


@pytest.fixture(scope="module")
def unsplit_dataset(table_directory):
    rows = [row | {"split": ""} for row in generate_annotated_rows()]
    return open_rows(rows, table_directory / "unsplit.csv")


@pytest.fixture(scope="module")
def image_dataset(table_directory):
    """Has no story ids, and 20 images that two items each use."""
    for index, pixels in enumerate(np.random.default_rng(0).integers(0, 255, (20, 32, 32), np.uint8)):
        Image.fromarray(pixels).save(table_directory / f"{index}.png")
    rows = [row | {"story": "", "image": ""} for row in generate_annotated_rows()]
    for index, row in enumerate(rows[::10]):
        row["image"] = f"{index % 20}.png"
    return open_rows(rows, table_directory / "images.csv")


@pytest.fixture(scope="module")
def small_class_dataset(table_directory):
    rows = generate_annotated_rows()
    rows[1]["label"] = rows[2]["label"] = "satire"
    return open_rows(rows, table_directory / "small_class.csv")


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("protocol", STRICT_PROTOCOLS)
def test_subsets_are_story_disjoint(annotated_dataset, protocol, nested):
    story_ids = annotated_dataset.get_column("story")
    for fold in make_split(annotated_dataset, protocol, 0, nested).folds:
        assert not any(find_shared_values(story_ids, *pair) for pair in combinations(fold, 2))


@pytest.mark.parametrize("protocol", ["grouped", *STRICT_PROTOCOLS])
def test_subsets_are_image_disjoint(image_dataset, protocol):
    assert image_dataset.compute_counts()["images"] == 40
    image_keys = image_dataset.get_column("image_key")
    for fold in make_split(image_dataset, protocol, 0).folds:
        assert all(find_shared_values(image_keys, *pair) <= {None} for pair in combinations(fold, 2))


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("column_name", ["event", "domain"])
def test_leave_one_group_out_validates_on_other_groups(unsplit_dataset, column_name, nested):
    split, group_names = make_split(unsplit_dataset, column_name, 0, nested), unsplit_dataset.get_column(column_name)
    assert split.fold_names == sorted(set(group_names))
    for held_out_name, fold in zip(split.fold_names, split.folds, strict=True):
        assert not any(find_shared_values(group_names, *pair) for pair in combinations(fold, 2))
        if nested:
            assert held_out_name not in group_names[np.concatenate(fold)]
        else:
            assert set(group_names[fold.test]) == {held_out_name}


def test_validation_falls_back_to_stories_with_two_events():
    rows = [row | {"event": f"e{index // 100}"} for index, row in enumerate(generate_story_rows([5] * 40))]
    two_event_dataset = open_rows(rows)
    story_ids = np.array(list(map(get_true_story, two_event_dataset.get_column("id"))))
    for fold in make_split(two_event_dataset, "event", 0).folds:
        assert len(fold.train) > 4 * len(fold.valid) > 0
        assert not find_shared_values(story_ids, fold.train, fold.valid)


@pytest.mark.parametrize("nested", [False, True])
def test_temporal_subsets_are_in_chronological_order(nested):
    dated_dataset = open_rows(generate_daily_rows(200))
    [fold] = make_split(dated_dataset, "temporal", 0, nested).folds
    train_dates, valid_dates, test_dates = (dated_dataset.get_column("date")[subset] for subset in fold)
    assert train_dates.max() < valid_dates.min() <= valid_dates.max() < test_dates.min()


def test_temporal_extends_validation_subset_that_is_nearly_single_class():
    rows = generate_daily_rows(500, story=str)
    for row in rows[350:399]:
        row["label"] = "news"
    rows[399]["label"] = "rumor"
    dated_dataset = open_rows(rows)
    [fold], dates = make_split(dated_dataset, "temporal", 0).folds, dated_dataset.get_column("date")
    assert np.bincount(dated_dataset.labels[fold.valid]).min() > 10
    assert dates[fold.train].max() < dates[fold.valid].min()


@pytest.mark.parametrize("protocol", ALL_PROTOCOLS)
def test_nested_fold_excludes_official_and_outer_test_subsets(annotated_dataset, protocol):
    outer_split, nested_split = (make_split(annotated_dataset, protocol, 0, nested) for nested in (False, True))
    for outer_fold, nested_fold in zip(outer_split.folds, nested_split.folds, strict=True):
        assert "test" not in annotated_dataset.get_column("split")[np.concatenate(nested_fold)]
        assert set(np.concatenate(nested_fold)) <= {*outer_fold.train, *outer_fold.valid}


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("protocol", ALL_PROTOCOLS)
def test_every_item_is_used_or_excluded_with_reason(annotated_dataset, protocol, nested):
    split = make_split(annotated_dataset, protocol, 0, nested)
    used_indices = {index for fold in split.folds for subset in fold for index in subset}
    assert len(used_indices) + sum(split.excluded_counts.values()) == len(annotated_dataset)
    assert "in no fold of the protocol" not in split.excluded_counts


@pytest.mark.parametrize("protocol", ALL_PROTOCOLS)
def test_every_protocol_rejects_undersized_class(small_class_dataset, protocol):
    expected_message = r"the class 'satire' has 2 examples \(ids s0-1, s0-2\), but needs at least 5"
    with pytest.raises(RumorbenchError, match=expected_message):
        make_split(small_class_dataset, protocol, 0)


def test_inference_split_is_story_disjoint(annotated_dataset):
    [fold] = make_inference_split(annotated_dataset, 0).folds
    assert not find_shared_values(annotated_dataset.get_column("story"), fold.train, fold.valid)
    assert (len(fold.train), len(fold.valid)) == (350, 50)


def test_inference_split_falls_back_to_duplicate_groups_with_two_stories():
    two_story_dataset = open_rows([row | {"story": row["label"]} for row in generate_annotated_rows()])
    assert list(map(len, make_inference_split(two_story_dataset, 0).folds[0])) == [350, 50, 0]
