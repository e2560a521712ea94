"""The argument of a protocol function: dataset metadata, and helpers for stratified and validation splits."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rumorbench._utils.errors import RumorbenchError, format_truncated
from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import shuffle_with_seed
from rumorbench.data.dataset import Dataset
from rumorbench.plugin.protocol_spec import ValidationSplitter
from rumorbench.similarity.groups import encode_categories
from rumorbench.similarity.near_duplicates import find_duplicate_groups
from rumorbench.similarity.story_clustering import find_story_clusters, find_story_groups
from rumorbench.splitting.stratification import assign_stratified_groups
from rumorbench.splitting.validation_split import (
    VALIDATION_FRACTION,
    is_usable_for_validation,
    select_groups,
    select_latest,
)

DEFAULT_FOLD_COUNT = 5


class SplitError(RumorbenchError):
    """Raised when a protocol cannot produce a split of the dataset that can be scored."""


class Splitter:
    """The argument of a protocol function. Each array has one value per item, and items are identified by index.

    Reading `events`, `domains` or `dates` raises an error that rejects the split, unless every item has a value.

    Attributes:
        seed: The split seed. The methods already use it.
        info: The dataset's catalog entry.
        classes: The class names that `labels` index.
        labels: Each item's class index.
        items: All indices, from 0. Pass it as `groups` for an ungrouped split.
        posts: Each item's post count.
        official: Each item's subset in the dataset's official split: "train", "valid", "test" or None.

    Example:
        ```python
        def split_in_half(splitter: Splitter):
            bins = splitter.deal(splitter.items, [0.5, 0.5], splitter.stories)
            return [Cut(bins == 0), Cut(bins == 1)]
        ```
    """

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self._dataset = dataset
        self.seed = seed
        self.info = dataset.info
        self.classes = dataset.classes
        self.labels = _to_read_only(dataset.labels)
        self.items = _to_read_only(np.arange(len(dataset)))
        self.posts = _to_read_only(dataset.get_column("posts"))
        self.official = _to_read_only(dataset.get_column("split"))
        self.exclusions: dict[str, Array] = {}
        """The indices passed to `leave_out`, by reason."""

    @cached_property
    def ids(self) -> Array:
        """Each item's id in the dataset, as a string. `rumorbench splits` prints the same ids."""
        return _to_read_only(self._dataset.get_column("id"))

    @cached_property
    def copies(self) -> Array:
        """Each item's near-duplicate group id, by text or image."""
        return _to_read_only(find_duplicate_groups(self._dataset))

    @cached_property
    def stories(self) -> Array:
        """Each item's story id. Near-duplicates always share a story."""
        return _to_read_only(find_story_groups(self._dataset))

    @cached_property
    def story_clusters(self) -> Array:
        """Each item's cluster of related `stories`. Cross-validate on these, since inferred stories are fragmented."""
        return _to_read_only(find_story_clusters(self._dataset))

    @cached_property
    def event_names(self) -> list[str]:
        """The dataset's event names, sorted."""
        return sorted(set(filter(None, self._dataset.get_column("event"))))

    @cached_property
    def events(self) -> Array:
        """Each item's index into `event_names`."""
        return self._encode_column("event")

    @cached_property
    def domain_names(self) -> list[str]:
        """The dataset's domain names, sorted."""
        return sorted(set(filter(None, self._dataset.get_column("domain"))))

    @cached_property
    def domains(self) -> Array:
        """Each item's index into `domain_names`."""
        return self._encode_column("domain")

    @cached_property
    def dates(self) -> Array:
        """The Unix timestamp of each item's source post, in seconds."""
        dates = self._dataset.get_column("date")
        self._require_values(~np.isnan(dates), "time")
        return _to_read_only(dates)

    def deal(self, items: Array, shares: Sequence[float], groups: Array, purpose: object = "deal") -> Array:
        """Assign items to bins at random, stratified by class and without splitting a group.

        Args:
            items: The indices to assign.
            shares: The fraction of each class for each bin. The fractions sum to 1.
            groups: A group id for each item of the dataset, such as `stories`.
            purpose: A string or number that is hashed into the seed. Different values give independent assignments.

        Returns:
            The bin index of each of `items`, from 0.
        """
        return assign_stratified_groups(self.labels[items], groups[items], shares, self.seed, purpose)

    def folds(self, groups: Array, items: Array | None = None, count: int = DEFAULT_FOLD_COUNT) -> list[Array]:
        """Return the test subsets of a stratified, grouped cross-validation.

        Args:
            groups: A group id for each item of the dataset. Items with equal ids are in the same test subset.
            items: The indices to split. Defaults to all.
            count: The number of folds.

        Returns:
            The test indices of each fold.
        """
        items = self.items if items is None else items
        self.require_of_each_class(items, count)
        fractions = [1 / count] * count
        bins = self.deal(items, fractions, groups, "folds")
        if len(np.unique(bins)) < count:  # with few groups, stratification can leave a fold empty
            constant_labels = np.zeros(len(items), np.int64)
            bins = assign_stratified_groups(constant_labels, groups[items], fractions, self.seed, "folds")
        return [items[bins == fold_index] for fold_index in range(count)]

    def carve_share(self, groups: Array) -> ValidationSplitter:
        """Return a validation split function for `Cut.carve` that selects a stratified eighth, as papers do.

        Args:
            groups: A group id for each item of the dataset. No group is split.
        """

        def select_validation(indices: Array, purpose: object) -> Array:
            fractions = [1 - VALIDATION_FRACTION, VALIDATION_FRACTION]
            is_selected = self.deal(indices, fractions, groups, ["valid", purpose]) == 1
            if not is_selected.any():  # the fraction rounded to zero items, so select one group of the majority class
                majority_indices = indices[self.labels[indices] == np.bincount(self.labels[indices]).argmax()]
                is_selected = groups[indices] == groups[shuffle_with_seed(majority_indices, self.seed, purpose)[0]]
            return np.asarray(indices[is_selected])

        return select_validation

    def carve_new(self, groups: Array) -> ValidationSplitter:
        """Return a validation split function for `Cut.carve` that holds out randomly chosen groups.

        The groups contain about an eighth of the items, and every class if possible.

        Args:
            groups: A group id for each item of the dataset, such as `events`. If no groups with two classes can be
                held out, as when training has one event, stories are held out instead.
        """

        def select_validation(indices: Array, purpose: object) -> Array:
            labels = self.labels[indices]
            is_selected = select_groups(labels, groups[indices], self.seed, "valid", purpose)
            if not is_usable_for_validation(labels, is_selected):
                is_selected = select_groups(labels, self.stories[indices], self.seed, "valid", purpose)
            return np.asarray(indices[is_selected])

        return select_validation

    def carve_latest(self, *, per_class: bool = False) -> ValidationSplitter:
        """Return a validation split function for `Cut.carve` that selects the latest eighth of the items.

        If that has only one class, the function tries the latest quarter, and then the latest eighth of each class.

        Args:
            per_class: Always select the latest eighth of each class.
        """

        def select_validation(indices: Array, purpose: object) -> Array:
            labels, dates = self.labels[indices], self.dates[indices]
            strategies = [(labels, VALIDATION_FRACTION)]
            if not per_class:
                single_stratum = np.zeros(len(indices))
                strategies[:0] = [(single_stratum, VALIDATION_FRACTION), (single_stratum, 2 * VALIDATION_FRACTION)]
            for strata, fraction in strategies:
                is_selected = select_latest(dates, strata, fraction)
                if is_usable_for_validation(labels, is_selected):
                    return np.asarray(indices[is_selected])
            return self.carve_new(self.stories)(indices, purpose)  # too few distinct dates for a chronological split

        return select_validation

    def leave_out(self, items: Array, cause: str) -> None:
        """Record why `items` are excluded from every `Cut`. The leaderboard prints their count and the reason.

        Args:
            items: Indices, or a boolean mask over the dataset.
            cause: The reason, as a phrase that follows a count, such as "with fewer than 10 posts".
        """
        self.exclusions[cause] = self.items[items]

    def require_of_each_class(self, items: Array, count: int) -> None:
        """Reject the split if a class has fewer than `count` of `items`. The error lists the ids in that class.

        Args:
            items: The indices to check.
            count: The minimum number of items per class.
        """
        for label, class_name in enumerate(self.classes):
            if len(members := items[self.labels[items] == label]) < count:
                ids = f" (ids {self._format_ids(members)})" if len(members) else ""
                raise SplitError(
                    f"the class {class_name!r} has {len(members)} examples{ids}, but needs at least {count}"
                )

    def _encode_column(self, column_name: str) -> Array:
        codes = encode_categories(self._dataset.get_column(column_name))
        self._require_values(codes >= 0, column_name)
        return _to_read_only(codes)

    def _require_values(self, has_value: Array, column_name: str) -> None:
        if not has_value.any():
            raise SplitError(f"the examples have no {column_name}")
        if not has_value.all():
            raise SplitError(
                f"{(~has_value).sum():,} examples have no {column_name} (ids {self._format_ids(~has_value)})"
            )

    def _format_ids(self, selection: Array) -> str:
        return format_truncated(
            sorted(self._dataset.get_column("id")[selection], key=lambda item_id: (len(item_id), item_id))
        )


def _to_read_only(values: Array) -> Array:
    """Return a read-only view, so that a bug in a protocol cannot modify the labels that scoring uses."""
    view = values.view()
    view.flags.writeable = False
    return view
