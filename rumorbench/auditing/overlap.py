"""Near-duplicate statistics, and the train-test overlap under each protocol."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench.auditing.schema import DuplicateGroup, NearDuplicates
from rumorbench.data.dataset import Dataset
from rumorbench.similarity.groups import find_largest_groups, format_excerpt
from rumorbench.similarity.near_duplicates import find_duplicate_groups
from rumorbench.splitting.folds import Fold

MAX_REPORTED_GROUPS = 5


def summarize_near_duplicates(dataset: Dataset, folds_by_protocol: Mapping[str, list[Fold]]) -> NearDuplicates:
    """Return the near-duplicate statistics of `dataset`."""
    group_ids, labels = find_duplicate_groups(dataset), dataset.labels
    has_duplicate = np.bincount(group_ids)[group_ids] > 1
    # A group id is the index of the group's first item, so `labels[group_ids]` is that item's label.
    conflicting_groups = np.unique(group_ids[labels != labels[group_ids]])
    return NearDuplicates(
        share=float(has_duplicate.mean()),
        by_class={name: float(has_duplicate[labels == label].mean()) for label, name in enumerate(dataset.classes)},
        conflicting_items=int(np.isin(group_ids, conflicting_groups).sum()),
        across_folds=compute_overlap_by_protocol(group_ids, folds_by_protocol),
        largest=[_summarize_group(dataset, indices) for indices in find_largest_groups(group_ids, MAX_REPORTED_GROUPS)],
    )


def compute_overlap_by_protocol(
    group_ids: Array, folds_by_protocol: Mapping[str, list[Fold]]
) -> dict[str, float | None]:
    """Return the fraction of test items whose group is in training or validation. None if there are no folds."""
    return {
        protocol: float(find_seen_examples(group_ids, folds).mean()) if folds else None
        for protocol, folds in folds_by_protocol.items()
    }


def find_seen_examples(group_ids: Array, folds: list[Fold]) -> Array:
    """Return whether each test item's group is in its fold's training or validation subset, ordered by fold."""
    masks = [np.isin(group_ids[fold.test], group_ids[np.concatenate([fold.train, fold.valid])]) for fold in folds]
    return np.concatenate(masks)


def _summarize_group(dataset: Dataset, indices: Array) -> DuplicateGroup:
    [(text, _)] = Counter(dataset.posts["text"].take(dataset.offsets[indices]).to_pylist()).most_common(1)
    class_counts = Counter(dataset.classes[label] for label in dataset.labels[indices])
    return DuplicateGroup(len(indices), dict(class_counts.most_common()), format_excerpt(text))
