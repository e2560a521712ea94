import pytest
from corpus_files import list_post_tuples, make_tweet, write_file, write_image
from helpers import get_items_by_id, get_labels_by_id, open_dataset


@pytest.fixture
def pheme(data_directory):
    event_directory = data_directory / "pheme" / "pheme-rnr-dataset" / "flood"
    rumor_directory = event_directory / "rumours" / "1"
    write_file(rumor_directory / "source-tweet" / "1.json", make_tweet(1, "claim"))
    write_file(rumor_directory / "reactions" / "1.json", make_tweet(1, "claim"))
    write_file(rumor_directory / "reactions" / "2.json", make_tweet(2, "cut \ud83d", 9, parent_id=404))
    write_file(event_directory / "non-rumours" / "3" / "source-tweet" / "3.json", make_tweet(3, "news"))
    write_file(event_directory.parent / "README", "not an event")
    write_image(data_directory / "pheme" / "images" / "1.jpg")
    return open_dataset("pheme")


def test_pheme_drops_source_tweet_from_reactions(pheme):
    assert list_post_tuples(get_items_by_id(pheme)["1"]) == [("claim", 0, None), ("cut ?", 9, 0)]


def test_pheme_finds_image_by_thread_id(pheme):
    items = get_items_by_id(pheme)
    assert items["1"].image.open().size == (20, 20)
    assert items["3"].image is None


def test_pheme_computes_account_age(pheme):
    assert get_items_by_id(pheme)["1"].source.account_days == 2


def test_pheme_names_event_after_directory(pheme):
    assert set(pheme.get_column("event")) == {"flood"}


def test_pheme9_parses_string_and_integer_veracity_annotations(data_directory):
    root = data_directory / "pheme9" / "all-rnr-annotated-threads" / "flood-all-rnr-threads" / "rumours"
    annotations = [{"misinformation": "1", "true": 1}, {"misinformation": 0, "true": "1"}, {"misinformation": 0}]
    for tweet_id, annotation in enumerate(annotations):
        write_file(root / str(tweet_id) / "source-tweets" / f"{tweet_id}.json", make_tweet(tweet_id, "claim"))
        write_file(root / str(tweet_id) / "annotation.json", annotation)
    assert get_labels_by_id(open_dataset("pheme9-veracity")) == {"0": "false", "1": "true", "2": "unverified"}
    assert set(get_labels_by_id(open_dataset("pheme9")).values()) == {"rumor"}
