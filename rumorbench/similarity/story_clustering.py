"""Assignment of items to stories: by the dataset's story ids where present, otherwise by clustering the texts."""

import re
from typing import Any

import numpy as np

from rumorbench._utils.errors import format_truncated
from rumorbench._utils.ragged import Array
from rumorbench.data.dataset import Dataset, hash_columns
from rumorbench.similarity.groups import (
    canonicalize_groups,
    encode_categories,
    find_largest_groups,
    format_excerpt,
    load_or_compute_groups,
    merge_partitions,
)
from rumorbench.similarity.near_duplicates import find_duplicate_groups
from rumorbench.similarity.story_inference import StoryPartitions, infer_stories

MAX_EXAMPLE_STORIES = 3
MAX_EXCERPTS_PER_STORY = 3
# Without a suffix, a column such as `claim` or `rumor` usually holds a text or a label.
_GROUP_COLUMN_PATTERN = re.compile(
    r"(.*[\W_])?(event|story|topic|cluster|group|incident|narrative|事件|话题)[\W_]?(id|key|code|name|no|number|index)?"
    r"|(.*[\W_])?(claim|rumou?r|news|article|case|fact[\W_]?check)[\W_]?(id|key)|[eg]id",
    re.IGNORECASE,
)


def find_story_groups(dataset: Dataset) -> Array:
    """Return, for each item, the index of the first item of its story. Near-duplicates always share a story."""
    return _find_partitions(dataset).stories


def find_story_clusters(dataset: Dataset) -> Array:
    """Return, for each item, the index of the first item of its story cluster. It equals the story if all have ids."""
    return _find_partitions(dataset).clusters


def _find_partitions(dataset: Dataset) -> StoryPartitions:
    def compute_groups() -> Array:
        annotated_ids = encode_categories(dataset.get_column("story"))
        has_story_id = annotated_ids >= 0
        group_ids = merge_partitions(find_duplicate_groups(dataset), annotated_ids)
        if has_story_id.all():
            return np.stack([group_ids, group_ids])
        event_codes = encode_categories(dataset.get_column("event"))
        partitions = infer_stories(dataset.list_source_texts(), group_ids, has_story_id, event_codes)
        return np.stack(list(map(canonicalize_groups, partitions)))

    annotations_digest = hash_columns([dataset.items["story"], dataset.items["event"]])
    inputs_key = [dataset.content_digest, annotations_digest]
    return StoryPartitions(*load_or_compute_groups("stories", inputs_key, compute_groups))


def describe_story_origin(dataset: Dataset) -> str:
    """Return leaderboard sentences that say if the stories are inferred, and name unread columns that may hold ids."""
    description = f"Stories are {_describe_story_source(dataset)}."
    if dataset.get_column("story").astype(bool).all():
        return description
    description += " An inferred story can miss a paraphrase, so scores may be optimistic."
    layouts = dataset.read_report.layouts if dataset.read_report else []
    unread_columns = sorted({name.strip() for layout in layouts for name in layout.unused_columns})
    if group_columns := [repr(name) for name in unread_columns if _GROUP_COLUMN_PATTERN.fullmatch(name)]:
        description += (
            f" An unread column may hold story ids: {format_truncated(group_columns)}."
            " To use it, map the field story to it under columns in datasets.yaml."
        )
    return description


def describe_stories(dataset: Dataset) -> dict[str, Any]:
    """Return story statistics for `data info`. They include corpus text, so never store them with results."""
    story_ids = find_story_groups(dataset)
    sizes = np.unique(story_ids, return_counts=True)[1]
    return {
        "source": _describe_story_source(dataset),
        "count": len(sizes),
        "cluster_count": len(np.unique(find_story_clusters(dataset))),
        "single_items": int((sizes == 1).sum()),
        "median_size": float(np.median(sizes)),
        "largest_sizes": np.sort(sizes)[::-1][:10].tolist(),
        "examples": [
            {"items": len(indices), "texts": _list_excerpts(dataset, indices)}
            for indices in find_largest_groups(story_ids, MAX_EXAMPLE_STORIES)
        ],
    }


def _describe_story_source(dataset: Dataset) -> str:
    annotated_count = int(dataset.get_column("story").astype(bool).sum())
    if annotated_count == len(dataset):
        return "the dataset's ids"
    if annotated_count:
        return f"the dataset's ids for {annotated_count:,} examples, otherwise inferred from the text"
    return "inferred from the text"


def _list_excerpts(dataset: Dataset, indices: Array) -> list[str]:
    texts = dataset.posts["text"].take(dataset.offsets[indices]).unique()
    return [format_excerpt(text) for text in texts[:MAX_EXCERPTS_PER_STORY].to_pylist()]
