import json

from corpus_files import make_tweet, write_file
from helpers import get_items_by_id, open_dataset


def test_twitter_ma_skips_unavailable_tweets_and_reports_missing_events(data_directory):
    root = data_directory / "twitter-ma"
    write_file(root / "Twitter.txt", "eid:E17\tlabel:1\t1 2 3\neid:Airfrance\tlabel:0\t9\n")
    write_file(root / "tweets.jsonl", f"{json.dumps(make_tweet(2, 'b', 5))}\n\n{json.dumps(make_tweet(3, 'a'))}\n")
    corpus = open_dataset("twitter-ma")
    texts_by_id = {item_id: [post.text for post in item.posts] for item_id, item in get_items_by_id(corpus).items()}
    assert texts_by_id == {"E17": ["a", "b"]}
    assert corpus.list_count_mismatches() == ["1 of 992 items"]
