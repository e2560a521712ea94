"""Assignment of a thread's posts to time intervals."""

import numpy as np

from rumorbench import Array, Part, Ragged


def compute_relative_times(part: Part, max_posts: int) -> Ragged:
    """Return each post's time as a fraction of its thread's duration. A thread with a missing time uses indices."""
    times = part.column("time", max_posts)
    has_all_times = times.map(np.isnan).sum()[times.owners] == 0
    values = np.where(has_all_times, times.values, times.steps).astype(float)
    durations = values[times.offsets[times.owners + 1] - 1]
    return Ragged.of(values / np.where(durations > 0, durations, 1), times.lengths)


def assign_equal_intervals(relative_times: Array, interval_count: int) -> Array:
    """Return each post's index among `interval_count` intervals of equal width."""
    return np.minimum((relative_times * interval_count).astype(np.int64), interval_count - 1)


def assign_densest_intervals(relative_times: Array, target_count: int) -> Array:
    """Return each post's index in the longest run of consecutive non-empty intervals, or -1 outside that run.

    As in Ma et al. 2016, the interval width is halved while the run is shorter than `target_count` and still grows.
    """
    best_intervals, best_length, interval_count = np.zeros(len(relative_times), np.int64), 0, target_count
    while best_length < target_count:
        intervals = assign_equal_intervals(relative_times, interval_count)
        non_empty = np.unique(intervals)
        longest_run = max(np.split(non_empty, np.flatnonzero(np.diff(non_empty) > 1) + 1), key=len)
        if len(longest_run) <= best_length:
            break
        is_in_run = (intervals >= longest_run[0]) & (intervals <= longest_run[-1])
        best_intervals = np.where(is_in_run, intervals - longest_run[0], -1)
        best_length, interval_count = len(longest_run), 2 * interval_count
    return best_intervals


def prepend_source_interval(intervals: Array) -> Array:
    """Give the source post a separate first interval if `intervals` excludes it."""
    if intervals[0] >= 0:
        return intervals
    return np.concatenate([[0], np.where(intervals[1:] < 0, -1, intervals[1:] + 1)])


def sum_by_interval(posts: Ragged, intervals: Array) -> Ragged:
    """Sum the rows of `posts` per interval. `intervals` starts at 0 within each item, and -1 excludes a post."""
    included = posts.where(intervals >= 0)
    lengths = np.zeros(len(posts), np.int64)
    np.maximum.at(lengths, posts.owners, intervals + 1)
    segment_ids = (np.cumsum(lengths) - lengths)[included.owners] + intervals[intervals >= 0]
    return Ragged.of(included.sum(segment_ids, int(lengths.sum())), lengths)
