"""Helpers for the loader tests, which generate files with the layout and the irregularities of each real release."""

import hashlib
import json
from dataclasses import replace

import msgspec
from PIL import Image

from rumorbench.data.resolver import get_registered_source
from rumorbench.plugin.registry import load_registry


def write_file(path, content):
    """Write `content` to `path`: bytes as they are, a string as UTF-8, and any other value as JSON."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (20, 20), "red").save(path, "PNG")


def make_tweet(tweet_id, text, second=0, parent_id=None):
    user = {"id": tweet_id + 1000, "followers_count": 7, "created_at": "Mon Jan 05 00:00:00 +0000 2015"}
    created_at = f"Wed Jan 07 00:00:{second:02} +0000 2015"
    return {"id": tweet_id, "text": text, "created_at": created_at, "in_reply_to_status_id": parent_id, "user": user}


def get_column_by_id(corpus, column_name):
    return dict(zip(corpus.get_column("id"), corpus.items[column_name].to_pylist(), strict=True))


def list_sorted_rows(corpus, *column_names):
    """Return the source text and the values of `column_names` for each example of `corpus`."""
    return sorted(zip(corpus.list_source_texts(), *map(corpus.get_column, column_names), strict=True))


def list_post_tuples(item):
    return [(post.text, post.time, post.parent) for post in item.posts]


def open_pickled_dataset(name, files):
    """Open the dataset `name` with the checksums of `files`, which maps each checksum key to `(path, content)`."""
    for path, content in files.values():
        write_file(path, content)
    spec = load_registry().datasets[name]
    assert files.keys() == spec.info.options["sha256"].keys()
    options = {"sha256": {key: hashlib.sha256(content).hexdigest() for key, (_, content) in files.items()}}
    return get_registered_source(replace(spec, info=msgspec.structs.replace(spec.info, options=options))).open()
