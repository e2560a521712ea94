"""MinHash signatures and candidate pair generation, which avoid an all-pairs comparison."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rumorbench._utils.ragged import Array, lengths_to_offsets
from rumorbench._utils.seeded_hash import splitmix64

TEXTS_PER_BLOCK = 2_000
PAIRS_PER_BLOCK = 20_000


def to_code_points(texts: list[str]) -> tuple[Array, Array]:
    """Return the concatenated code points of `texts`, and the offsets that delimit the texts."""
    code_points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32).astype(np.uint64)
    return code_points, lengths_to_offsets(list(map(len, texts)))


def compute_signatures(sets: sparse.csr_matrix, hash_count: int) -> Array:
    """Return MinHash signatures of shape (rows, `hash_count`). No row of `sets` may be empty.

    The fraction of equal entries in two signatures estimates the Jaccard similarity of the two sets.
    """
    multipliers = _generate_multipliers(hash_count)
    signatures = np.empty((sets.shape[0], hash_count), np.uint32)
    for start in range(0, len(signatures), TEXTS_PER_BLOCK):
        block = sets[start : start + TEXTS_PER_BLOCK]
        elements = block.indices.astype(np.uint32)
        minima = [np.minimum.reduceat(elements * multiplier, block.indptr[:-1]) for multiplier in multipliers]
        signatures[start : start + TEXTS_PER_BLOCK] = np.stack(minima, axis=1)
    return signatures


def compute_weighted_signatures(vectors: sparse.csr_matrix, hash_count: int) -> Array:
    """Return weighted MinHash signatures: `hash_count` column indices per row, sampled by squared weight.

    No row of `vectors` may be empty. Weights must be integers up to 4,096, in fewer than 2**24 columns.
    """
    multipliers = _generate_multipliers(hash_count)
    signatures = np.empty((vectors.shape[0], hash_count), np.uint32)
    for start in range(0, len(signatures), TEXTS_PER_BLOCK):
        block = vectors[start : start + TEXTS_PER_BLOCK]
        columns, column_hashes = block.indices.astype(np.uint64), splitmix64(block.indices).astype(np.uint32)
        inverse_weights = 2**24 // block.data.astype(np.uint64) ** 2
        for hash_index, multiplier in enumerate(multipliers):
            # The low 24 bits hold the column, so the minimum key also gives the argmin.
            keys = (column_hashes * multiplier >> 16) * inverse_weights << 24 | columns
            minima = np.minimum.reduceat(keys, block.indptr[:-1])
            signatures[start : start + TEXTS_PER_BLOCK, hash_index] = minima % 2**24
    return signatures


def _generate_multipliers(hash_count: int) -> Array:
    """Return one odd multiplier per hash function, which makes each a permutation of the 32-bit integers."""
    return splitmix64(np.arange(hash_count)).astype(np.uint32) | np.uint32(1)


def iter_candidate_pairs(bucket_keys: Array, sort_keys: Array, group_ids: Array, window_size: int) -> Iterator[Array]:
    """Yield blocks of index pairs, of shape (2, pairs), that have equal `bucket_keys` and different `group_ids`.

    Within a bucket, an item is paired only with the next `window_size` in `sort_keys` order, so the cost is linear.
    """
    order = np.lexsort((sort_keys, bucket_keys))
    sorted_buckets = bucket_keys[order]
    for offset in range(1, window_size + 1):
        matches = np.flatnonzero(sorted_buckets[:-offset] == sorted_buckets[offset:])
        pairs = np.stack([order[matches], order[matches + offset]])
        pairs = pairs[:, group_ids[pairs[0]] != group_ids[pairs[1]]]
        for start in range(0, pairs.shape[1], PAIRS_PER_BLOCK):
            yield pairs[:, start : start + PAIRS_PER_BLOCK]
