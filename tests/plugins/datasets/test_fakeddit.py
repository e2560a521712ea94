import pytest
from corpus_files import write_file
from helpers import get_items_by_id, get_labels_by_id, open_dataset

HEADER = (
    "Unnamed: 0\tauthor\tclean_title\tcreated_utc\tid\tnum_comments\tscore\t2_way_label\t3_way_label\t6_way_label\n"
)
ROWS_BY_SPLIT = {
    "train": '0\ta\t"two\nlines"\t1.0\tx\t2.0\t3\t1\t0\t0\n',
    "validate": "0\t\tnull\t2.0\ty\t\t3\t0\t2\t4\n",
    "test_public": "",
}


@pytest.mark.parametrize(
    ("name", "expected_label"),
    [("fakeddit", "fake"), ("fakeddit-3", "fake with false text"), ("fakeddit-6", "manipulated")],
)
@pytest.mark.parametrize(
    "path_prefix", ["multimodal_only_samples/multimodal", "all_samples (also includes non multimodal)/all"]
)
def test_fakeddit_reads_labels_and_comments_from_either_release(data_directory, name, expected_label, path_prefix):
    root = data_directory / "fakeddit"
    for split, rows in ROWS_BY_SPLIT.items():
        write_file(root / f"{path_prefix}_{split}.tsv", HEADER + rows)
    write_file(root / "all_comments.tsv", "id\tsubmission_id\tbody\nc1\tx\tnice\n")
    corpus = open_dataset(name)
    items = get_items_by_id(corpus)
    assert get_labels_by_id(corpus) == {"x": "true", "y": expected_label}
    assert [post.text for item_id in "xy" for post in items[item_id].posts] == ["two\nlines", "nice", "null"]
    assert items["x"].source.comments is None
