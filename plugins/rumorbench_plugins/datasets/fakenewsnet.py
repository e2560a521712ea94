"""BuzzFeed and PolitiFact articles from FakeNewsNet (Shu et al. 2017), with the users who shared them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rumorbench import Post, Thread
from rumorbench_plugins.datasets.utils import iter_nonblank_lines, read_json, read_lines, wrap_parse_errors


def load_threads(directory: Path, site: str) -> Iterator[Thread]:
    """Yield a thread for each article of `site`. Each share becomes a reply with a user and no text or time."""
    root = directory / "Data" / site
    user_ids, article_ids = read_lines(root / "User.txt"), read_lines(root / "News.txt")
    users_by_article: dict[str, list[str]] = defaultdict(list)
    for location, line in iter_nonblank_lines(root / f"{site}NewsUser.txt"):
        with wrap_parse_errors(location):
            article_index, user_index, share_count = map(int, line.split())  # the indices are 1-based
            users_by_article[article_ids[article_index - 1]] += [user_ids[user_index - 1]] * share_count
    for article_id in filter(None, article_ids):
        label = "fake" if "_Fake_" in article_id else "real"
        path = root / f"{label.capitalize()}NewsContent" / f"{article_id}-Webpage.json"
        with wrap_parse_errors(path):
            page = read_json(path)
            text = f"{page.get('title') or ''}\n{page.get('text') or ''}".strip()
            timestamp_ms = (page.get("publish_date") or {}).get("$date")
            source = Post(text, timestamp_ms and timestamp_ms / 1000)
        # The order in the file leaks the label, so sort the shares by user id, which is a hash.
        replies = [Post(user=user_id) for user_id in sorted(users_by_article[article_id])]
        yield Thread(article_id, label, [source, *replies])


def load_follower_graph(directory: Path, site: str) -> Iterator[tuple[str, str]]:
    """Yield the `(follower, followee)` edges of `site`, or nothing if the edge file is missing."""
    root = directory / "Data" / site
    if (path := root / f"{site}UserUser.txt").exists():
        user_ids = read_lines(root / "User.txt")
        for location, line in iter_nonblank_lines(path):
            with wrap_parse_errors(location):
                follower, followee = (user_ids[int(index) - 1] for index in line.split())
            yield follower, followee
