"""CED (Song et al. 2018): Weibo posts with their reposts."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from rumorbench import Post, Profile, RumorbenchError, Thread
from rumorbench_plugins.datasets.utils import (
    BEIJING_TIMEZONE,
    SECONDS_PER_DAY,
    list_directory,
    parse_api_timestamp,
    parse_beijing_timestamp,
    read_json,
    wrap_parse_errors,
)


def load_threads(directory: Path) -> Iterator[Thread]:
    """Yield a thread for each source post, labeled by the directory that contains its reposts."""
    root = directory / "CED_Dataset"
    for path in list_directory(root / "original-microblog"):
        labels = [label for label in ("rumor", "non-rumor") if (root / f"{label}-repost" / path.name).exists()]
        if len(labels) != 1:
            raise RumorbenchError(
                f"{path}: expected a file of this name in exactly one of rumor-repost and non-rumor-repost, "
                f"found {len(labels)}"
            )
        with wrap_parse_errors(path):
            source = _parse_source_post(read_json(path), user_id=path.stem.rpartition("_")[2])
        reposts_path = root / f"{labels[0]}-repost" / path.name
        with wrap_parse_errors(reposts_path):
            replies = [
                Post(
                    text=record["text"],
                    time=_parse_repost_timestamp(record["date"], source.time or 0),
                    id=record["mid"],
                    parent=record["parent"] or None,
                    user=str(record["uid"]),
                )
                for record in read_json(reposts_path)
            ]
        yield Thread(path.stem, labels[0], [source, *replies])


def _parse_source_post(record: dict[str, Any], user_id: str) -> Post:
    time = parse_api_timestamp(record["time"]) if isinstance(record["time"], str) else record["time"]
    profile = None
    if isinstance(author := record["user"], dict):
        profile = Profile(
            followers=author["followers"],
            friends=author["friends"],
            statuses=author["messages"],
            account_days=(time - author["time"]) / SECONDS_PER_DAY,
            verified=author["verified"],
            has_bio=bool(author["description"]),
            male=author["gender"] == "m",
        )
    counts = {name: record[name] for name in ("reposts", "comments", "likes")}
    return Post(record["text"], time, user=user_id, profile=profile, **counts)


def _parse_repost_timestamp(date: str, source_time: float) -> float:
    if "月" not in date:
        return parse_beijing_timestamp(date)
    # This format has no year. Use the earliest one in which the day does not precede the source post.
    month, day, hour, minute = map(int, re.findall(r"\d+", date))
    source_date = datetime.fromtimestamp(source_time, BEIJING_TIMEZONE)
    year = source_date.year + ((month, day) < (source_date.month, source_date.day))
    return datetime(year, month, day, hour, minute, tzinfo=BEIJING_TIMEZONE).timestamp()
