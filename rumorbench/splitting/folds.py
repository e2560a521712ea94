"""Construction and validation of a fold from its specification, a `Cut`."""

from typing import NamedTuple

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench.plugin.protocol_spec import Cut
from rumorbench.splitting.splitter import SplitError, Splitter

# Exclusion reasons. The leaderboard prints each after a count of examples.
STORY_IN_TEST = "whose story is in the test set"
STORY_IN_VALIDATION = "whose story is in the validation set"
RESERVED_FOR_TEST = "reserved for the test set"


class Fold(NamedTuple):
    """Dataset indices of the training, validation and test subsets. A `Split` holds them shuffled."""

    train: Array
    valid: Array
    test: Array


class FoldBuilder:
    """Builds one fold from a `Cut`, and records why items are excluded.

    To prevent leakage, an item that shares a group with a held-out subset is purged from the training side.
    """

    def __init__(self, splitter: Splitter, cut: Cut, fold_index: int, strict: bool) -> None:
        self.splitter, self.fold_index = splitter, fold_index
        self.name = str(cut.name) or f"fold {fold_index}"
        self.description = f"the fold for {cut.name!r}" if cut.name else self.name
        self.exclusions: list[tuple[str, Array]] = []
        self.purged_count = 0

        self.test = self._to_indices(cut.test, "test")
        self.valid = None if cut.valid is None else self._to_indices(cut.valid, "validation")
        held_out = self.test if self.valid is None else np.concatenate([self.test, self.valid])
        if cut.train is None:
            self.train = _remove_indices(splitter.items, held_out)
        else:
            self.train = self._to_indices(cut.train, "training")
        if np.bincount(np.concatenate([held_out, self.train]), minlength=1).max() > 1:
            raise SplitError(f"{self.description} contains an example twice; its subsets must not overlap")

        self.group_ids = None if cut.apart is None else np.asarray(cut.apart)
        if self.group_ids is None and strict:
            self.group_ids = splitter.stories
        if self.group_ids is not None and self.group_ids.shape != splitter.items.shape:
            raise SplitError(
                f"`apart` of {self.description} needs one group id for each of the {len(splitter.items):,} examples, "
                f"but has shape {self.group_ids.shape}"
            )
        self.select_validation = cut.carve or (
            splitter.carve_new(splitter.stories) if strict else splitter.carve_share(splitter.copies)
        )

    def build_test_fold(self) -> Fold:
        """Return the fold that scores the test subset of the `Cut`."""
        train = self._purge_overlap(self.train, self.test, STORY_IN_TEST)
        if self.valid is None:
            return self._split_validation(train, self.test, self.fold_index)
        valid = self._purge_overlap(self.valid, self.test, STORY_IN_TEST)
        return Fold(self._purge_overlap(train, valid, STORY_IN_VALIDATION), valid, self.test)

    def build_nested_fold(self) -> Fold:
        """Return the fold that scores the validation subset, and contains no item of an official test set."""
        outer_fold = self.build_test_fold()
        official_test = np.flatnonzero(self.splitter.official == "test")
        self.exclusions[:0] = [(RESERVED_FOR_TEST, self.test), (RESERVED_FOR_TEST, official_test)]
        train = _remove_indices(outer_fold.train, official_test)
        valid = _remove_indices(outer_fold.valid, official_test)
        if self.valid is None and len(valid) < len(outer_fold.valid):  # the remainder may be too small or empty
            train, valid, _ = self._split_validation(np.union1d(train, valid), self.test, self.fold_index)
        return self._split_validation(train, valid, "nested")

    def _split_validation(self, candidates: Array, test: Array, purpose: object) -> Fold:
        """Split `candidates` into training and validation subsets. `purpose` is hashed into the seed."""
        if not len(candidates):
            return Fold(candidates, candidates, test)
        valid = np.unique(self._to_indices(self.select_validation(candidates.copy(), purpose), "validation"))
        if len(unexpected := _remove_indices(valid, candidates)):
            raise SplitError(
                f"`carve` of {self.description} returned the index {unexpected[0]}, which is not in `items`"
            )
        return Fold(self._purge_overlap(_remove_indices(candidates, valid), valid, STORY_IN_VALIDATION), valid, test)

    def _purge_overlap(self, indices: Array, held_out: Array, reason: str) -> Array:
        """Return the `indices` that share no group with `held_out`, and record the others under `reason`."""
        if self.group_ids is None:
            return indices
        is_overlapping = np.isin(self.group_ids[indices], self.group_ids[held_out])
        self.exclusions.append((reason, indices[is_overlapping]))
        self.purged_count += int(is_overlapping.sum())
        return np.asarray(indices[~is_overlapping])

    def _to_indices(self, selection: object, subset_name: str) -> Array:
        """Convert a boolean mask or a sequence of indices to sorted indices."""
        values, item_count = np.asarray(selection), len(self.splitter.items)
        if values.dtype == bool and values.shape == (item_count,):
            return np.flatnonzero(values)
        subset = f"the {subset_name} set of {self.description}"
        if values.ndim != 1 or (len(values) and values.dtype.kind not in "iu"):
            raise SplitError(
                f"{subset} is neither indices nor a mask over the {item_count:,} examples: "
                f"it has dtype {values.dtype} and shape {values.shape}"
            )
        if len(out_of_range := values[(values < 0) | (values >= item_count)]):
            raise SplitError(f"{subset} has the index {out_of_range[0]}, outside 0 to {item_count - 1}")
        return np.sort(values).astype(np.int64)


def validate_folds(splitter: Splitter, folds: list[Fold], builders: list[FoldBuilder]) -> None:
    """Raise `SplitError` if a subset is empty, training lacks a class, or all test items have one class."""
    for fold, builder in zip(folds, builders, strict=True):
        reason = "there are too few examples, or too many are near-duplicates or belong to one story"
        if builder.purged_count:
            reason = f"{builder.purged_count:,} examples were removed from training because their story is held out"
        if not len(fold.test):
            raise SplitError(f"{builder.description} has no test examples; {reason}")
        if len(missing_labels := np.setdiff1d(np.arange(len(splitter.classes)), splitter.labels[fold.train])):
            class_name = splitter.classes[missing_labels[0]]
            message = f"{builder.description} has no training example of the class {class_name!r}"
            raise SplitError(message if builder.group_ids is None else f"{message}; {reason}")
        if not len(fold.valid):
            raise SplitError(f"{builder.description} has no validation examples; {reason}")
    test_labels = np.unique(splitter.labels[np.concatenate([fold.test for fold in folds])])
    if len(test_labels) < 2:
        raise SplitError(f"every test example has the class {splitter.classes[test_labels[0]]!r}")


def _remove_indices(indices: Array, excluded: Array) -> Array:
    return np.asarray(indices[~np.isin(indices, excluded)])
