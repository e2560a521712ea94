"""File listing, error reporting and parsing that several loaders share."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from rumorbench import Post, Profile, RumorbenchError

BEIJING_TIMEZONE = timezone(timedelta(hours=8))
SECONDS_PER_DAY = 86400


def list_directory(directory: Path) -> list[Path]:
    """Return the sorted entries of `directory` without dotfiles, or an empty list if it does not exist."""
    names = os.listdir(directory) if directory.is_dir() else []  # noqa: PTH208 (strings sort far faster than paths)
    return [directory / name for name in sorted(names) if not name.startswith(".")]


def list_files_recursively(directory: Path) -> list[Path]:
    """Return the files under `directory` in sorted depth-first order, without dotfiles."""
    files = []
    for path in list_directory(directory):
        files += list_files_recursively(path) if path.is_dir() else [path]
    return files


@contextmanager
def wrap_parse_errors(location: Path | str) -> Iterator[None]:
    """Re-raise a parse error in the block as a `RumorbenchError` that names `location`."""
    try:
        yield
    except (ValueError, KeyError, IndexError, TypeError, AttributeError, RecursionError) as error:
        reason = f"key {error} is missing" if isinstance(error, KeyError) else str(error)
        raise RumorbenchError(f"{location}: not in the publisher's format: {reason}") from error


def read_json(path: Path) -> Any:
    """Parse the JSON file at `path`."""
    with wrap_parse_errors(path):
        return json.loads(path.read_bytes())


def read_lines(path: Path) -> list[str]:
    """Return the lines of the UTF-8 file at `path`, without their line endings."""
    with wrap_parse_errors(path):
        text = path.read_bytes().decode("utf-8-sig")
    # `str.splitlines` would also split at characters that occur inside posts, such as U+2028.
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]


def iter_nonblank_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield `(location, line)` for each nonblank line of `path`, where `location` is "PATH, line N"."""
    for line_number, line in enumerate(read_lines(path), 1):
        if line.strip():
            yield f"{path}, line {line_number}", line


def parse_api_timestamp(text: str) -> float:
    """Convert a date of the Twitter or Weibo API, such as "Sat Jun 29 12:40:09 +0800 2013", to Unix time."""
    _, month, day, time_of_day, utc_offset, year = text.replace(": ", ":").split()
    return parsedate_to_datetime(f"{day} {month} {year} {time_of_day} {utc_offset}").timestamp()


def parse_beijing_timestamp(text: str) -> float:
    """Convert an ISO 8601 date in Beijing local time to Unix time."""
    return datetime.fromisoformat(text).replace(tzinfo=BEIJING_TIMEZONE).timestamp()


def parse_tweet(tweet: dict[str, Any]) -> Post:
    """Convert a tweet object of the Twitter API v1.1 to a `Post`."""
    user, time = tweet["user"], parse_api_timestamp(tweet["created_at"])
    parent_id = tweet.get("in_reply_to_status_id")
    account_days = (time - parse_api_timestamp(user["created_at"])) / SECONDS_PER_DAY if "created_at" in user else None
    profile = Profile(
        followers=user.get("followers_count"),
        friends=user.get("friends_count"),
        statuses=user.get("statuses_count"),
        account_days=account_days,
        verified=user.get("verified"),
        has_bio=bool(user.get("description")),
        has_avatar=not user.get("default_profile_image"),
    )
    return Post(
        text=tweet.get("full_text") or tweet["text"],
        time=time,
        id=str(tweet["id"]),
        parent=None if parent_id is None else str(parent_id),
        user=str(user["id"]),
        profile=profile,
        reposts=tweet.get("retweet_count"),
        likes=tweet.get("favorite_count"),
    )


def read_event_index(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield `(event_id, label, post_ids)` for each line of Weibo.txt or Twitter.txt (Ma et al. 2016)."""
    for location, line in iter_nonblank_lines(path):
        with wrap_parse_errors(location):
            event_field, label_field, *post_ids = line.split()
            label = {"label:1": "rumor", "label:0": "non-rumor"}[label_field]
        yield event_field.removeprefix("eid:"), label, post_ids
