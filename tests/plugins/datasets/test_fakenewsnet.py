import pytest
from corpus_files import write_file
from helpers import get_items_by_id, open_dataset


@pytest.fixture(autouse=True)
def site_directory(data_directory):
    root = data_directory / "fakenewsnet" / "Data" / "BuzzFeed"
    write_file(root / "News.txt", "BuzzFeed_Real_1\nBuzzFeed_Fake_1\n")
    write_file(root / "User.txt", "ann\nbob\n")
    write_file(root / "BuzzFeedNewsUser.txt", "1\t2\t3\n2\t1\t1\n")
    real_page, fake_page = {"title": "T", "publish_date": {"$date": 5000}}, {"text": "x", "publish_date": None}
    write_file(root / "RealNewsContent" / "BuzzFeed_Real_1-Webpage.json", real_page)
    write_file(root / "FakeNewsContent" / "BuzzFeed_Fake_1-Webpage.json", fake_page)
    return root


def test_fakenewsnet_reports_missing_follower_graph():
    assert "no follower graph" in open_dataset("buzzfeed").list_count_mismatches()


def test_fakenewsnet_reads_shares_and_follower_graph_with_one_based_indices(site_directory):
    open_dataset("buzzfeed")  # a cached copy must not hide the new file
    write_file(site_directory / "BuzzFeedUserUser.txt", "1\t2\n")
    corpus = open_dataset("buzzfeed")
    items = get_items_by_id(corpus)
    real, fake = items["BuzzFeed_Real_1"], items["BuzzFeed_Fake_1"]
    assert (len(real.posts), len(fake.posts)) == (4, 2)
    assert corpus.follows.tolist() == [[fake.posts[1].user, real.posts[1].user]]
