import numpy as np
import pytest
from corpus_files import list_post_tuples, write_file
from helpers import get_items_by_id, get_labels_by_id, open_dataset

import rumorbench
from rumorbench import RumorbenchError


@pytest.fixture(autouse=True)
def ced_directory(data_directory):
    root = data_directory / "ced" / "CED_Dataset"
    counts = {"reposts": 3, "comments": 1, "likes": 0}
    user = {"followers": 1, "friends": 2, "messages": 3, "time": 0, "verified": True, "description": 1, "gender": "m"}
    rumor = {"text": "甲", "time": "Mon Dec 31 23:00:00 +0800 2012", "user": "empty"}
    non_rumor = {"text": "乙", "time": 1356966000, "user": user}
    write_file(root / "original-microblog" / "1_a_11.json", rumor | counts)
    write_file(root / "original-microblog" / "2_b_22.json", non_rumor | counts)
    write_file(root / "original-microblog" / "._1_a_11.json", "invalid")
    reposts = [
        {"uid": "u2", "mid": "m2", "parent": "m1", "text": "", "date": "01月01日 01:00"},
        {"uid": "u1", "mid": "m1", "parent": "", "text": "假的", "date": "2012-12-31 23:30:00"},
    ]
    write_file(root / "rumor-repost" / "1_a_11.json", reposts)
    write_file(root / "non-rumor-repost" / "2_b_22.json", [])
    return root


def test_ced_infers_label_from_repost_directory():
    assert get_labels_by_id(open_dataset("ced")) == {"1_a_11": "rumor", "2_b_22": "non-rumor"}


def test_ced_parses_both_date_formats_and_sorts_reposts():
    corpus = open_dataset("ced")
    assert set(corpus.get_column("date")) == {1356966000}
    assert list_post_tuples(get_items_by_id(corpus)["1_a_11"]) == [("甲", 0, None), ("假的", 1800, 0), ("", 7200, 1)]


def test_ced_withholds_profile_that_leaks_label():
    corpus = open_dataset("ced")
    assert np.nansum(corpus.posts["followers"].to_numpy()) == 1
    assert get_items_by_id(corpus)["2_b_22"].source.followers is None


def test_copy_with_unexpected_counts_is_reported_as_partial():
    assert rumorbench.data_info("ced")["partial"] == ["2 of 3,387 items", "4 of 1,278,567 posts"]


def test_modified_file_changes_fingerprint(ced_directory):
    original_fingerprint = open_dataset("ced").fingerprint
    reposts_path = ced_directory / "rumor-repost" / "1_a_11.json"
    write_file(reposts_path, reposts_path.read_text().replace("u1", "u9"))
    assert open_dataset("ced").fingerprint != original_fingerprint


def test_invalid_json_error_names_file_and_line(ced_directory):
    open_dataset("ced")  # a cached copy must not hide the error
    write_file(ced_directory / "rumor-repost" / "1_a_11.json", "[{")
    with pytest.raises(RumorbenchError, match=r"rumor-repost.1_a_11\.json.*line 1"):
        open_dataset("ced")
