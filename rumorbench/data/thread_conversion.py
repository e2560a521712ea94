"""Converts the threads that a loader yields to Arrow tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from rumorbench._utils.errors import RumorbenchError, format_truncated
from rumorbench._utils.ragged import lengths_to_offsets
from rumorbench.data.images import ImageIndex
from rumorbench.data.records import Post, Profile, Thread
from rumorbench.data.schema import (
    CONVERSION_BATCH_SIZE,
    COUNT_COLUMNS,
    ITEM_SCHEMA,
    PROFILE_COLUMNS,
    DatasetTables,
    UnsortedDataset,
    hash_name,
    sort_dataset,
    to_numpy,
)


def build_tables(threads: Iterable[Thread], source_name: str) -> DatasetTables:
    """Convert `threads` to item and post tables. Error messages start with `source_name`."""
    items: dict[str, list[Any]] = defaultdict(list)
    image_index, collector = ImageIndex(), _PostCollector()
    for thread in threads:
        if not thread.posts:
            raise RumorbenchError(f"{source_name}: thread {thread.id} has no source post")
        if thread.split not in (None, "train", "valid", "test"):
            raise RumorbenchError(
                f"{source_name}: thread {thread.id} has split={thread.split!r}, expected train, valid or test"
            )
        item = {
            "id": str(thread.id),
            "label": str(thread.label),
            "event": thread.event,
            "split": thread.split,
            "story": thread.story,
            "domain": thread.domain,
            "rewordings": sorted(thread.rewordings.items()),
        }
        for name, value in (item | image_index.describe_images(thread.images, thread.image_count)).items():
            items[name].append(value)
        collector.add_thread(thread.posts)
    if not items:
        raise RumorbenchError(f"{source_name}: the loader yielded no threads")
    if duplicate_ids := [name for name, count in Counter(items["id"]).items() if count > 1]:
        raise RumorbenchError(f"{source_name}: duplicate thread ids: {format_truncated(duplicate_ids)}")

    posts = collector.build_columns()
    unsorted = UnsortedDataset(
        items={name: pa.array(values, ITEM_SCHEMA.field(name).type) for name, values in items.items()},
        source_rows=lengths_to_offsets(collector.post_counts)[:-1],
        thread_indices=np.repeat(np.arange(len(collector.post_counts)), collector.post_counts),
        times=to_numpy(posts.pop("time")),
        parents=to_numpy(posts.pop("parent")),
        posts=posts,
    )
    sorted_items, sorted_posts = sort_dataset(unsorted)
    return DatasetTables(sorted_items, sorted_posts, dict(image_index.missing_counts), image_index.list_paths())


class _PostCollector:
    """Converts posts to Arrow in batches, because millions of Python objects would exhaust memory."""

    def __init__(self) -> None:
        self.post_counts: list[int] = []
        self._post_count = 0
        self._posts: list[Post] = []
        self._parents: list[int] = []
        self._chunks: dict[str, list[pa.Array]] = defaultdict(list)

    def add_thread(self, posts: Sequence[Post]) -> None:
        index_by_id = _index_replies_by_id(posts)
        self._parents += [self._post_count + index_by_id.get(post.parent, 0) for post in posts]
        self._posts += posts
        self._post_count += len(posts)
        self.post_counts.append(len(posts))
        if len(self._posts) >= CONVERSION_BATCH_SIZE:
            self._flush_batch()

    def build_columns(self) -> dict[str, pa.Array]:
        self._flush_batch()
        return {name: pa.concat_arrays(self._chunks.pop(name)) for name in list(self._chunks)}

    def _flush_batch(self) -> None:
        posts, empty_profile = self._posts, Profile()
        profiles = [post.profile or empty_profile for post in posts]
        columns = {
            # A lone surrogate from a truncated emoji is valid in JSON but cannot be encoded as UTF-8.
            "text": pa.array([post.text.encode(errors="replace") for post in posts], pa.large_string()),
            "time": np.array([post.time for post in posts], np.float64),
            "parent": np.array(self._parents, np.int64),
            "user": np.array([hash_name(post.user) for post in posts], np.int64),
        }
        columns |= {name: np.array(list(map(attrgetter(name), profiles)), np.float32) for name in PROFILE_COLUMNS}
        columns |= {name: np.array(list(map(attrgetter(name), posts)), np.float32) for name in COUNT_COLUMNS}
        for name, values in columns.items():
            self._chunks[name].append(pa.array(values))
        self._posts, self._parents = [], []


def _index_replies_by_id(posts: Sequence[Post]) -> dict[str | None, int]:
    """Map each reply's id to its index in `posts`. For a duplicate id, use the earliest reply."""
    index_by_id: dict[str | None, int] = {}
    for index, post in enumerate(posts):
        if post.id is not None and post.id != posts[0].id:
            indexed_post = posts[index_by_id.setdefault(post.id, index)]
            if post.time is not None and (indexed_post.time is None or post.time < indexed_post.time):
                index_by_id[post.id] = index
    return index_by_id
