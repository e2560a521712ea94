"""Near-duplicate detection for texts and images, by locality-sensitive hashing (LSH).

Two texts are near-duplicates if the Jaccard similarity of their shingles (character n-grams) is at least `MIN_JACCARD`.
Two images are if their perceptual hashes are within `MAX_HAMMING_DISTANCE`. LSH bands generate the candidate pairs, and
each candidate is then verified exactly.
"""

import re
import sys
from collections.abc import Sequence
from itertools import batched

import numpy as np
from scipy import sparse

from rumorbench._utils.ragged import Array, concatenate_ranges, lengths_to_offsets
from rumorbench._utils.seeded_hash import splitmix64
from rumorbench.data.dataset import Dataset
from rumorbench.similarity.groups import canonicalize_groups, load_or_compute_groups, merge_groups, merge_partitions
from rumorbench.similarity.minhash import TEXTS_PER_BLOCK, compute_signatures, iter_candidate_pairs, to_code_points

MIN_JACCARD = 0.5
TEXT_LENGTHS_BY_SHINGLE_SIZE = {3: range(601), 10: range(300, sys.maxsize)}
"""A long text contains most trigrams of its language, so it needs longer shingles.

The ranges overlap by a factor of 1 / `MIN_JACCARD`, so that two texts of comparable length always share a range.
"""
MAX_HAMMING_DISTANCE = 32  # of 256 bits; unrelated images differ in about 128
_BAND_COUNT, _ROWS_PER_BAND = 48, 3  # finds 99.8% of the pairs at MIN_JACCARD
_IMAGE_BAND_COUNT = 16  # of 16 bits each
_WINDOW_SIZE = 3
_ESTIMATE_MARGIN = 0.15  # allows for the error of the MinHash estimate of Jaccard similarity


def find_duplicate_groups(dataset: Dataset) -> Array:
    """Return, for each item, the index of the first item of its near-duplicate group. Grouping is transitive."""

    def compute_groups() -> Array:
        image_groups = group_duplicate_images(dataset.get_column("image_key"), dataset.get_column("image_phash"))
        return merge_partitions(group_duplicate_texts(dataset.list_source_texts()), image_groups)

    return load_or_compute_groups("groups", dataset.content_digest, compute_groups)


def normalize_text(text: str) -> str:
    """Lowercase `text`, collapse whitespace and remove URLs, since each retweet has its own short URL."""
    return " ".join(re.sub(r"https?://[!-~]+", " ", text.lower()).split())


def group_duplicate_texts(texts: Sequence[str]) -> Array:
    """Return, for each text, the index of its first near-duplicate. Each empty text is a singleton group."""
    index_by_text: dict[str, int] = {}
    unique_indices = np.array(
        [index_by_text.setdefault(text, len(index_by_text)) if text else -1 for text in map(normalize_text, texts)]
    )
    unique_texts = list(index_by_text)
    group_ids = np.arange(len(unique_texts))
    for shingle_size, lengths in TEXT_LENGTHS_BY_SHINGLE_SIZE.items():
        if indices := [index for index, text in enumerate(unique_texts) if len(text) in lengths]:
            first_matches = _group_shingle_sets(
                _hash_shingles([unique_texts[index] for index in indices], shingle_size)
            )
            group_ids = merge_groups(group_ids, np.stack([indices, np.take(indices, first_matches)]))
    return _expand_to_items(group_ids, unique_indices)


def group_duplicate_images(content_hashes: Array, perceptual_hashes: Array) -> Array:
    """Return, for each item, the index of the first item with a near-duplicate image."""
    # A uniform image has no perceptual hash (bytes), so it matches only by its content hash (str).
    image_hashes = [
        perceptual_hash or content_hash
        for content_hash, perceptual_hash in zip(content_hashes, perceptual_hashes, strict=True)
    ]
    # Perceptual hashes sort first, so their indices are also row indices of `bands`.
    unique_hashes = sorted(set(filter(None, image_hashes)), key=lambda value: (isinstance(value, str), value))
    index_by_hash = {image_hash: index for index, image_hash in enumerate(unique_hashes)}
    hash_bytes = b"".join(image_hash for image_hash in unique_hashes if isinstance(image_hash, bytes))
    bands = np.frombuffer(hash_bytes, np.uint16).reshape(-1, _IMAGE_BAND_COUNT)
    group_ids = np.arange(len(unique_hashes))
    for band in range(_IMAGE_BAND_COUNT):
        candidates = iter_candidate_pairs(bands[:, band], bands[:, band - 1], group_ids, _WINDOW_SIZE)
        if duplicate_pairs := [_filter_image_pairs(pairs, bands) for pairs in candidates]:
            group_ids = merge_groups(group_ids, np.hstack(duplicate_pairs))
    return _expand_to_items(group_ids, np.array([index_by_hash.get(image_hash, -1) for image_hash in image_hashes]))


def _group_shingle_sets(shingles: sparse.csr_matrix) -> Array:
    """Return, for each row of `shingles`, the first row of its near-duplicate group."""
    group_ids = np.arange(shingles.shape[0])
    signatures = compute_signatures(shingles, _BAND_COUNT * _ROWS_PER_BAND)
    byte_signatures = signatures.astype(np.uint8)
    for band_start in range(0, _BAND_COUNT * _ROWS_PER_BAND, _ROWS_PER_BAND):
        bucket_keys = np.zeros(len(group_ids), np.uint64)
        for row in range(band_start, band_start + _ROWS_PER_BAND):
            bucket_keys = splitmix64(bucket_keys + signatures[:, row])
        candidates = iter_candidate_pairs(bucket_keys, signatures[:, band_start - 1], group_ids, _WINDOW_SIZE)
        if duplicate_pairs := [_filter_text_pairs(pairs, shingles, byte_signatures) for pairs in candidates]:
            group_ids = merge_groups(group_ids, np.hstack(duplicate_pairs))
    return canonicalize_groups(group_ids)


def _hash_shingles(texts: list[str], shingle_size: int) -> sparse.csr_matrix:
    """Return a boolean matrix with one row per text and one column per hashed run of `shingle_size` characters."""
    blocks = []
    for start in range(0, len(texts), TEXTS_PER_BLOCK):
        padded_texts = [text.ljust(shingle_size) for text in texts[start : start + TEXTS_PER_BLOCK]]
        code_points, offsets = to_code_points(padded_texts)
        shingle_counts = np.diff(offsets) - shingle_size + 1
        starts = concatenate_ranges(offsets[:-1], shingle_counts)
        hashes = np.zeros(len(starts), np.uint64)
        for positions in batched(range(shingle_size), 3, strict=False):  # 64 bits hold three code points
            packed = np.zeros(len(starts), np.uint64)
            for position in positions:
                packed = packed << 21 | code_points[starts + position]
            hashes = splitmix64(hashes ^ packed)
        columns, shape = (hashes >> 34).astype(np.int32), (len(shingle_counts), 2**30)
        block = sparse.csr_matrix((np.ones(len(starts), bool), columns, lengths_to_offsets(shingle_counts)), shape)
        block.sum_duplicates()
        blocks.append(block)
    return sparse.vstack(blocks, "csr")


def _filter_text_pairs(pairs: Array, shingles: sparse.csr_matrix, byte_signatures: Array) -> Array:
    """Return the `pairs` that reach `MIN_JACCARD`. The signatures discard most others before the exact check."""
    estimated_jaccard = (byte_signatures[pairs[0]] == byte_signatures[pairs[1]]).mean(axis=1)
    pairs = pairs[:, estimated_jaccard >= MIN_JACCARD - _ESTIMATE_MARGIN]
    left, right = shingles[pairs[0]], shingles[pairs[1]]
    intersection_sizes = np.diff(left.multiply(right).indptr)
    union_sizes = np.diff(left.indptr) + np.diff(right.indptr) - intersection_sizes
    return np.asarray(pairs[:, intersection_sizes >= MIN_JACCARD * union_sizes])


def _filter_image_pairs(pairs: Array, bands: Array) -> Array:
    distances = np.bitwise_count(bands[pairs[0]] ^ bands[pairs[1]]).sum(axis=1)
    return np.asarray(pairs[:, distances <= MAX_HAMMING_DISTANCE])


def _expand_to_items(group_ids: Array, unique_indices: Array) -> Array:
    """Map the `group_ids` of unique values back to items. An item whose index is -1 is a singleton group."""
    return canonicalize_groups(np.concatenate([group_ids, [-1]])[unique_indices])
