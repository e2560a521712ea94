"""Strategies that select a validation subset. Each selector returns a boolean mask over the candidate items."""

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import hash_with_seed
from rumorbench.splitting.stratification import count_classes_per_group

VALIDATION_FRACTION = 1 / 8  # of the training subset, which gives 70/10/20 with five folds
MIN_CLASS_FRACTION = VALIDATION_FRACTION / 8  # less of a class than this is too little for model selection


def select_groups(labels: Array, group_ids: Array, *seed: object) -> Array:
    """Select whole groups in seeded random order, up to about `VALIDATION_FRACTION` of each class.

    Every class keeps at least one training item. Stratified assignment is not used, because it processes the largest
    groups first and would leave only the smallest for validation, unlike the test subset.
    """
    unique_groups, group_indices, counts = count_classes_per_group(labels, group_ids)
    class_totals = counts.sum(axis=0)
    is_present = class_totals > 0
    target_counts = class_totals * VALIDATION_FRACTION
    random_order = np.argsort(hash_with_seed(unique_groups, *seed), kind="stable")
    is_selected = np.zeros(len(unique_groups), bool)
    selected_counts = np.zeros_like(class_totals)
    for group in random_order:
        new_counts = selected_counts + counts[group]
        is_closer = _compute_distance(new_counts, target_counts) < _compute_distance(selected_counts, target_counts)
        if is_closer and (new_counts < class_totals)[is_present].all():
            is_selected[group], selected_counts = True, new_counts

    # With few, large groups a class can still be missing. Add the smallest group that contains it.
    size_order = random_order[np.argsort(counts[random_order].sum(axis=1), kind="stable")]
    for label in np.flatnonzero(class_totals):
        if selected_counts[label]:
            continue
        is_eligible = (selected_counts + counts[size_order] < class_totals)[:, is_present].all(axis=1)
        if len(candidates := size_order[is_eligible & (counts[size_order, label] > 0)]):
            is_selected[candidates[0]] = True
            selected_counts = selected_counts + counts[candidates[0]]
    return np.asarray(is_selected[group_indices])


def _compute_distance(counts: Array, target_counts: Array) -> float:
    # Multiples of 1/8 are exact in floating point, so this L1 distance is the same on every platform.
    return float(np.abs(counts - target_counts).sum())


def select_latest(dates: Array, strata: Array, fraction: float) -> Array:
    """Select the latest `fraction` of each stratum. Items of a stratum with equal `dates` are not separated."""
    is_selected = np.zeros(len(dates), bool)
    for stratum in np.unique(strata):
        in_stratum = strata == stratum
        cutoff_date = np.sort(dates[in_stratum])[int(in_stratum.sum() * (1 - fraction))]
        is_selected[in_stratum] = dates[in_stratum] >= cutoff_date
    return is_selected


def is_usable_for_validation(labels: Array, is_selected: Array) -> bool:
    """Return whether the selection has over `MIN_CLASS_FRACTION` of two classes and leaves every class in training."""
    class_totals = np.bincount(labels)
    selected_counts = np.bincount(labels[is_selected], minlength=len(class_totals))
    has_two_classes = np.sum(selected_counts > MIN_CLASS_FRACTION * class_totals) >= 2
    return bool(has_two_classes and (selected_counts < class_totals)[class_totals > 0].all())
