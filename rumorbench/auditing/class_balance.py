"""Sampling problems in a dataset's classes, and the class distribution over time."""

from collections.abc import Iterator

import numpy as np

from rumorbench._utils.errors import format_truncated
from rumorbench.auditing.schema import Period
from rumorbench.data.dataset import Dataset, format_utc_date
from rumorbench.data.schema import NO_USER, to_numpy
from rumorbench.splitting.splits import MIN_CLASS_SIZE

PERIOD_COUNT = 5
MIN_AUTHOR_FRACTION_GAP = 0.5  # an author's fraction of one class, minus that author's fraction of the other items


def find_class_problems(dataset: Dataset) -> list[str]:
    """Return sentences on classes that are too small, missing from an official subset, or dominated by one author."""
    return [*_check_class_sizes(dataset), *_check_official_split(dataset), *_check_dominant_authors(dataset)]


def _check_class_sizes(dataset: Dataset) -> Iterator[str]:
    sizes = dict(zip(dataset.classes, np.bincount(dataset.labels), strict=True))
    if len(sizes) == 1:
        yield f"Every example has the class {dataset.classes[0]!r}."
    elif small_classes := [f"{name!r} has {size}" for name, size in sizes.items() if size < MIN_CLASS_SIZE]:
        yield f"A class needs {MIN_CLASS_SIZE} examples, and {format_truncated(small_classes)}."


def _check_official_split(dataset: Dataset) -> Iterator[str]:
    subsets = dataset.get_column("split")
    train_labels, test_labels = (set(dataset.labels[subsets == name].tolist()) for name in ("train", "test"))
    if not (train_labels and test_labels):
        return
    for subset_name, missing_labels in (("training", test_labels - train_labels), ("test", train_labels - test_labels)):
        if class_names := [repr(dataset.classes[label]) for label in sorted(missing_labels)]:
            yield f"The official {subset_name} set has no example of the class {format_truncated(class_names)}."


def _check_dominant_authors(dataset: Dataset) -> Iterator[str]:
    authors = to_numpy(dataset.posts["user"])[dataset.offsets[:-1]]
    for label in np.flatnonzero(np.bincount(dataset.labels) >= MIN_CLASS_SIZE):
        in_class = dataset.labels == label
        class_authors, item_counts = np.unique(authors[in_class & (authors != NO_USER)], return_counts=True)
        if in_class.all() or item_counts.max(initial=0) < MIN_CLASS_SIZE:
            continue
        is_top_author = authors == class_authors[item_counts.argmax()]
        class_fraction, other_fraction = is_top_author[in_class].mean(), is_top_author[~in_class].mean()
        if class_fraction - other_fraction >= MIN_AUTHOR_FRACTION_GAP:
            yield (
                f"One account wrote {class_fraction:.0%} of the class {dataset.classes[label]!r}, "
                f"and {other_fraction:.0%} of the other examples."
            )


def compute_class_drift(dataset: Dataset) -> list[Period]:
    """Return the class distribution in each of `PERIOD_COUNT` date quantiles, or [] if too few items have a date."""
    dates = dataset.get_column("date")
    chronological_order = np.argsort(dates, kind="stable")[: np.isfinite(dates).sum()]
    if len(chronological_order) < PERIOD_COUNT:
        return []
    periods = []
    for indices in np.array_split(chronological_order, PERIOD_COUNT):
        start, end = format_utc_date(dates[indices[0]]), format_utc_date(dates[indices[-1]])
        fractions = np.bincount(dataset.labels[indices], minlength=len(dataset.classes)) / len(indices)
        periods.append(Period(start, end, dict(zip(dataset.classes, fractions.tolist(), strict=True))))
    return periods
