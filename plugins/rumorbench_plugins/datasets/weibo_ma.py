"""The Weibo events of Ma et al. 2016."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rumorbench import Post, Profile, Thread
from rumorbench_plugins.datasets.utils import SECONDS_PER_DAY, read_event_index, read_json, wrap_parse_errors


def load_threads(directory: Path) -> Iterator[Thread]:
    """Yield a thread for each event that Weibo.txt lists."""
    index_path = next(directory.glob("**/Weibo.txt"))  # some copies of the archive have a top-level directory
    for event_id, label, _ in read_event_index(index_path):
        path = index_path.parent / "Weibo" / f"{event_id}.json"
        with wrap_parse_errors(path):
            posts = [_parse_post(record) for record in read_json(path)]
        yield Thread(event_id, label, posts)


def _parse_post(record: dict[str, Any]) -> Post:
    account_created_at = record.get("user_created_at")
    profile = Profile(
        followers=record.get("followers_count"),
        friends=record.get("friends_count"),
        statuses=record.get("statuses_count"),
        account_days=(record["t"] - account_created_at) / SECONDS_PER_DAY if account_created_at else None,
        verified=record.get("verified"),
        has_bio=bool(record.get("user_description")),
        has_avatar=bool(record.get("user_avatar")),
        male={"m": True, "f": False}.get(record.get("gender", "")),
    )
    return Post(
        text=record["text"],
        time=record["t"],
        id=str(record["mid"]),  # `parent` refers to `mid`, not to `id`
        parent=None if record["parent"] is None else str(record["parent"]),
        user=str(record["uid"]),
        profile=profile,
        reposts=record.get("reposts_count"),
        comments=record.get("comments_count"),
        likes=record.get("attitudes_count"),
    )
