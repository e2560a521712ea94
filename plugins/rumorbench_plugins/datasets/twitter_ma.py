"""The Twitter events of Ma et al. 2016. Only tweet ids are published, so users supply the tweets as JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from rumorbench import Post, Thread
from rumorbench_plugins.datasets.utils import list_directory, parse_tweet, read_event_index, wrap_parse_errors


def load_threads(directory: Path) -> Iterator[Thread]:
    """Yield a thread for each event with at least one available tweet. Missing events mark the copy as partial."""
    paths = [path for path in list_directory(directory) if path.suffix == ".jsonl"]
    tweet_by_id = {tweet.id: tweet for path in paths for tweet in _read_tweets(path)}
    for event_id, label, tweet_ids in read_event_index(directory / "Twitter.txt"):
        if posts := [tweet_by_id[tweet_id] for tweet_id in dict.fromkeys(tweet_ids) if tweet_id in tweet_by_id]:
            yield Thread(event_id, label, sorted(posts, key=lambda post: post.time or 0))


def _read_tweets(path: Path) -> Iterator[Post]:
    with path.open("rb") as file:
        for line_number, line in enumerate(file, 1):
            if line.strip():
                with wrap_parse_errors(f"{path}, line {line_number}"):
                    tweet = parse_tweet(json.loads(line))
                yield tweet
