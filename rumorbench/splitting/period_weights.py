"""Sample weights that balance the classes within each time period, so that the date cannot predict the label."""

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench.data.dataset import Dataset
from rumorbench.splitting.stratification import count_classes_per_group

MIN_MATCHED_PER_CLASS = 10
MIN_MONTHLY_SPAN_SECONDS = 90 * 86400


def compute_period_weights(dataset: Dataset, indices: Array) -> Array | None:
    """Return weights for `indices` such that, within a period, each class sums to the count of the rarest class.

    A period is a calendar month in UTC, or a day if the dates span less than 90 days. An item has weight 0 if it has
    no date or its period lacks a class. Return None if a class's weights would sum to under `MIN_MATCHED_PER_CLASS`.
    """
    dates = dataset.get_column("date")[indices]
    has_date = np.isfinite(dates)
    if not has_date.any():
        return None
    unit = "D" if np.ptp(dates[has_date]) < MIN_MONTHLY_SPAN_SECONDS else "M"
    periods = dates[has_date].astype(np.int64).astype("datetime64[s]").astype(f"datetime64[{unit}]")
    classes, labels = np.unique(dataset.labels[indices], return_inverse=True)
    _, period_indices, counts = count_classes_per_group(labels[has_date], periods)
    matched_counts = counts.min(axis=1)
    if counts.shape[1] < len(classes) or matched_counts.sum() < MIN_MATCHED_PER_CLASS:
        return None
    weights = np.zeros(len(indices))
    weights[has_date] = matched_counts[period_indices] / counts[period_indices, labels[has_date]]
    return weights
