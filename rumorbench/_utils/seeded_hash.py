"""Pseudorandom values from seeded hashes, which do not depend on a library's version."""

import numpy as np

from rumorbench._utils.files import compute_digest
from rumorbench._utils.ragged import Array


def splitmix64(values: Array) -> Array:
    """Apply the SplitMix64 mixing function to each value."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> 31))


def hash_with_seed(values: Array, *seed: object) -> Array:
    """Return a pseudorandom key for each value, which depends only on that value and `seed`."""
    return splitmix64(values.astype(np.uint64) ^ np.uint64(int(compute_digest(*seed), 16)))


def shuffle_with_seed(values: Array, *seed: object) -> Array:
    """Return `values` in the order of their seeded hashes."""
    return np.asarray(values[np.argsort(hash_with_seed(values, *seed), kind="stable")])
