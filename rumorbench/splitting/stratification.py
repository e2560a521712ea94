"""Stratified assignment of groups to bins. Published splits depend on it, so its output must never change."""

from collections.abc import Sequence

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import hash_with_seed


def count_classes_per_group(labels: Array, group_ids: Array) -> tuple[Array, Array, Array]:
    """Return the unique `group_ids`, each item's index into them, and item counts of shape (groups, classes)."""
    unique_groups, group_indices = np.unique(group_ids, return_inverse=True)
    counts = np.zeros((len(unique_groups), labels.max(initial=0) + 1), np.int64)
    np.add.at(counts, (group_indices, labels), 1)
    return unique_groups, group_indices, counts


def assign_stratified_groups(labels: Array, group_ids: Array, fractions: Sequence[float], *seed: object) -> Array:
    """Return a bin index for each item. No group is split, and bin `i` gets about `fractions[i]` of each class."""
    unique_groups, group_indices, counts = count_classes_per_group(labels, group_ids)
    group_sizes = counts.sum(axis=1)
    target_counts = np.outer(fractions, counts.sum(axis=0))
    assigned_counts = np.zeros_like(target_counts)
    bins = np.zeros(len(unique_groups), np.int64)
    order = np.lexsort((hash_with_seed(unique_groups, *seed), -group_sizes))

    # Greedy, largest group first: choose the bin with the lowest load in the group's classes.
    for group in order[group_sizes[order] > 1]:
        load_factors = (assigned_counts + counts[group]) / np.maximum(target_counts, 1e-9)
        bins[group] = np.argmin((load_factors * counts[group]).sum(axis=1).round(9))
        assigned_counts[bins[group]] += counts[group]

    # Distribute the singletons of each class in proportion to each bin's remaining capacity.
    singletons = order[group_sizes[order] == 1]
    for label in range(counts.shape[1]):
        members = singletons[counts[singletons, label] == 1]
        cumulative_capacity = np.cumsum(np.maximum(target_counts[:, label] - assigned_counts[:, label], 0))
        midpoints = (np.arange(len(members)) + 0.5) * cumulative_capacity[-1] / max(len(members), 1)
        bins[members] = np.searchsorted(cumulative_capacity.round(6), midpoints.round(6))
    return np.asarray(bins[group_indices])
