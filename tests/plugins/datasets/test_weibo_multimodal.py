import pytest
from corpus_files import write_file, write_image
from helpers import get_items_by_id, open_dataset

RUMOR_TEMPLATE = "{}|name|url|null|2012-11-13 16:55|true|1|2|3|77|0|5|6|7|web\nhttp://x/a.jpg|null\n{}\n"
NON_RUMOR_TEMPLATE = (
    "{}|null|null|null|1447078683000|true|1|2|3|null|0|null|null|null|web\nx/no.jpg|x/Pic.JPG?v=1|null\n好\n"
)


@pytest.fixture
def corpus(data_directory):
    root = data_directory / "weibo-multimodal"
    write_file(root / "train_rumor.txt", RUMOR_TEMPLATE.format(1, "") + RUMOR_TEMPLATE.format(1, "假\u2028的"))
    write_file(root / "test_rumor.txt", "\ufeff" + RUMOR_TEMPLATE.format(2, ""))
    write_file(root / "train_nonrumor.txt", NON_RUMOR_TEMPLATE.format(3))
    write_file(root / "test_nonrumor.txt", NON_RUMOR_TEMPLATE.format(4))
    write_image(root / "nonrumor_images" / "pic.jpg")
    return open_dataset("weibo-multimodal")


def test_weibo_multimodal_keeps_empty_texts_and_duplicate_ids(corpus):
    expected = {"1": "", "1-2": "假\u2028的", "2": "", "3": "好", "4": "好"}
    assert {item_id: item.source.text for item_id, item in get_items_by_id(corpus).items()} == expected


def test_weibo_multimodal_uses_first_existing_image_and_counts_missing_ones(corpus):
    assert {item_id for item_id, item in get_items_by_id(corpus).items() if item.image} == {"3", "4"}
    assert sorted(corpus.get_column("image_count")) == [1, 1, 1, 2, 2]
    assert corpus.missing_images == {"not found": 3}


def test_weibo_multimodal_withholds_author_profile_and_counts(corpus):
    sources = [item.source for item in get_items_by_id(corpus).values()]
    assert {(source.user, source.followers, source.reposts) for source in sources} == {(None, None, None)}
