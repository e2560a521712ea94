"""PHEME: Twitter threads about five breaking news events (Zubiaga et al. 2016) or nine (Kochkina et al. 2018)."""

from collections.abc import Iterator
from pathlib import Path

from rumorbench import Post, RumorbenchError, Thread
from rumorbench_plugins.datasets.utils import list_directory, parse_tweet, read_json, wrap_parse_errors


def load_threads(directory: Path, root: str, task: str = "rumor") -> Iterator[Thread]:
    """Yield the threads under `directory / root`. With `task="veracity"`, yield the rumors, labeled by veracity."""
    image_by_id = {path.stem: path for path in list_directory(directory / "images")}
    for event_directory in list_directory(directory / root):
        event = event_directory.name.removesuffix("-all-rnr-threads")
        for subdirectory, label in (("rumours", "rumor"), ("non-rumours", "non-rumor")):
            if task == "veracity" and label == "non-rumor":
                continue
            for thread_directory in list_directory(event_directory / subdirectory):
                thread_id, posts = thread_directory.name, _read_thread_posts(thread_directory)
                yield Thread(
                    thread_id,
                    _read_veracity(thread_directory / "annotation.json") if task == "veracity" else label,
                    posts,
                    event=event,
                    images=[image_by_id[thread_id]] if thread_id in image_by_id else [],
                )


def _read_thread_posts(directory: Path) -> list[Post]:
    sources = _read_tweets(directory / "source-tweet") or _read_tweets(directory / "source-tweets")
    if len(sources) != 1:
        raise RumorbenchError(f"{directory}: expected one source tweet, found {len(sources)}")
    return sources + [post for post in _read_tweets(directory / "reactions") if post.id != sources[0].id]


def _read_tweets(directory: Path) -> list[Post]:
    posts = []
    for path in list_directory(directory):
        with wrap_parse_errors(path):
            posts.append(parse_tweet(read_json(path)))
    return posts


def _read_veracity(path: Path) -> str:
    annotation = read_json(path)
    if str(annotation.get("misinformation")) == "1":
        return "false"
    return "true" if str(annotation.get("true")) == "1" else "unverified"
