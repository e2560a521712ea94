"""Operations on partitions of items. A partition is an array with one group id per item."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rumorbench._utils import revisions
from rumorbench._utils.cache import CacheEntry
from rumorbench._utils.files import compute_digest
from rumorbench._utils.ragged import Array

MAX_EXCERPT_LENGTH = 120


def load_or_compute_groups(name: str, inputs_key: object, compute_groups: Callable[[], Array]) -> Array:
    """Return the cached result of `compute_groups`. `inputs_key` must identify all the data that it reads."""
    entry = CacheEntry("analysis", f"{name}-{compute_digest(inputs_key, revisions.ANALYSIS)}")
    entry_directory = entry.get_or_build(lambda directory: np.save(directory / "groups.npy", compute_groups()))
    return np.asarray(np.load(entry_directory / "groups.npy"))


def encode_categories(names: Array) -> Array:
    """Return the index of each name among the sorted unique `names`, or -1 for a missing name."""
    index_by_name = {name: index for index, name in enumerate(sorted(set(filter(None, names))))}
    return np.array([index_by_name.get(name, -1) for name in names], np.int64)


def canonicalize_groups(group_ids: Array) -> Array:
    """Relabel each group with the index of its first item. An item with a negative id is a singleton group."""
    _, first_indices, inverse = np.unique(group_ids, return_index=True, return_inverse=True)
    return np.where(group_ids < 0, np.arange(len(group_ids)), first_indices[inverse])


def merge_groups(group_ids: Array, pairs: Array) -> Array:
    """Merge the groups of the two items in each column of `pairs`. All ids must be less than `len(group_ids)`."""
    if not pairs.size:
        return group_ids
    left, right = group_ids[pairs]
    graph = sparse.coo_matrix((np.ones(len(left), bool), (left, right)), shape=(len(group_ids), len(group_ids)))
    return np.asarray(connected_components(graph, directed=False)[1][group_ids])


def merge_partitions(left: Array, right: Array) -> Array:
    """Return the finest partition that splits no group of `left` or `right`, with canonical group ids."""
    pairs = np.stack([np.arange(len(right)), canonicalize_groups(right)])
    return canonicalize_groups(merge_groups(canonicalize_groups(left), pairs))


def find_largest_groups(group_ids: Array, max_count: int) -> list[Array]:
    """Return the item indices of up to `max_count` groups, largest first. Singletons are omitted."""
    sizes = np.bincount(group_ids)
    largest_ids = np.argsort(-sizes, kind="stable")[:max_count]
    return [np.flatnonzero(group_ids == group_id) for group_id in largest_ids if sizes[group_id] > 1]


def format_excerpt(text: str) -> str:
    """Return `text` as one truncated line, without control characters that a terminal would interpret."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= MAX_EXCERPT_LENGTH else f"{line[:MAX_EXCERPT_LENGTH]}..."
