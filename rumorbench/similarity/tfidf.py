"""TF-IDF vectors of hashed words and character n-grams, for text in any script.

The weights are integers, so that their sums, and therefore the story clusters, are the same on every platform.
"""

import unicodedata

import numpy as np
import regex
from scipy import sparse

from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import splitmix64
from rumorbench.similarity.minhash import TEXTS_PER_BLOCK, to_code_points
from rumorbench.similarity.near_duplicates import normalize_text

VECTOR_NORM = 4096  # the fixed-point value of an L2 norm of 1
MAX_TFIDF_CHARACTERS = 1000  # the lead of an article identifies its story
SHORT_TEXT_BYTES = 80  # a shorter text gets a smaller norm, so that one word weighs no more than in a typical tweet
WORD_WEIGHT = 2  # a word has about four n-grams, so words and n-grams contribute about equally to a cosine
MIN_WORD_LENGTH = 4  # a shorter word counts only through its n-grams
IDF_OFFSET = 0.5  # at 1, frequent words link unrelated texts; at 0, the keywords of a large story count too little
_HASH_BITS = 24
_WORD_HASH_BITS = 22
_WORD_PATTERN = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CJK_PATTERN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_SPACE = ord(" ")


def compute_tfidf_vectors(texts: list[str]) -> sparse.csr_matrix:
    """Return one integer TF-IDF vector per text.

    A term that occurs in only one text counts toward the norm and is then dropped, as it affects no dot product.
    """
    blocks, target_norms = [], []
    for start in range(0, len(texts), TEXTS_PER_BLOCK):
        documents = [_preprocess_text(text) for text in texts[start : start + TEXTS_PER_BLOCK]]
        blocks.append(sparse.hstack([_count_block_ngrams(documents), _count_block_words(documents)], "csr"))
        relative_lengths = [min(len(document.encode()) / SHORT_TEXT_BYTES, 1) for document in documents]
        target_norms.append(VECTOR_NORM * np.sqrt(relative_lengths))
    document_frequencies = np.zeros(2**_HASH_BITS + 2**_WORD_HASH_BITS, np.int32)
    for block in blocks:
        np.add.at(document_frequencies, block.indices, np.int32(1))
    vocabulary = np.flatnonzero(document_frequencies > 1)
    for block_index, block in enumerate(blocks):
        block_frequencies = document_frequencies[block.indices]
        weights = compute_tfidf_weights(block.data, block_frequencies, len(texts), IDF_OFFSET)
        weights[block.indices >= 2**_HASH_BITS] *= WORD_WEIGHT
        rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
        weights *= target_norms[block_index][rows] / np.sqrt(np.bincount(rows, weights**2))[rows]
        in_vocabulary = block_frequencies > 1
        coordinates = rows[in_vocabulary], np.searchsorted(vocabulary, block.indices[in_vocabulary])
        shape = block.shape[0], len(vocabulary)
        blocks[block_index] = sparse.csr_matrix((weights[in_vocabulary].round(), coordinates), shape, np.int32)
    return sparse.vstack(blocks, "csr")


def compute_tfidf_weights(
    term_counts: Array, document_frequencies: Array, document_count: int, idf_offset: float = 1
) -> Array:
    """Return the elementwise product of sublinear term frequency and smoothed inverse document frequency."""
    inverse_frequencies = idf_offset + np.log((1 + document_count) / (1 + document_frequencies))
    return np.asarray((1 + np.log(term_counts)) * inverse_frequencies)


def count_ngrams(texts: list[str]) -> sparse.csr_matrix:
    """Return n-gram counts, with one row per text and one column per hash value."""
    blocks = (texts[start : start + TEXTS_PER_BLOCK] for start in range(0, len(texts), TEXTS_PER_BLOCK))
    return sparse.vstack([_count_block_ngrams(list(map(_preprocess_text, block))) for block in blocks], "csr")


def _count_block_ngrams(documents: list[str]) -> sparse.csr_matrix:
    """Count hashed n-grams: 4-grams within space-padded words, and bigrams of CJK characters."""
    code_points, offsets = to_code_points(documents)
    first, second, third, fourth = (np.roll(code_points, -shift) for shift in range(4))
    is_cjk = _compute_cjk_mask(code_points)
    is_next_cjk = np.roll(is_cjk, -1)
    is_bigram = is_cjk & is_next_cjk
    is_four_gram = (second != _SPACE) & (third != _SPACE) & ~is_cjk & ~is_next_cjk
    bigram_hashes = splitmix64(first << 21 | second)
    hashes = np.where(is_bigram, bigram_hashes, splitmix64(bigram_hashes ^ (third << 21 | fourth))) >> (64 - _HASH_BITS)
    starts = np.flatnonzero(is_bigram | is_four_gram)
    rows = np.searchsorted(offsets, starts, side="right") - 1
    return sparse.csr_matrix((np.ones(len(starts), np.int32), (rows, hashes[starts])), (len(documents), 2**_HASH_BITS))


def _count_block_words(documents: list[str]) -> sparse.csr_matrix:
    """Count hashed words. A run with a CJK character is omitted, because it is usually a whole clause."""
    code_points, offsets = to_code_points(documents)
    starts = np.flatnonzero(code_points == _SPACE)
    lengths = np.diff(starts, append=len(code_points))  # each includes the leading space
    positions = (np.arange(len(code_points)) - np.repeat(starts, lengths)).astype(np.uint64)
    hashes = np.add.reduceat(splitmix64(positions << 21 | code_points), starts) >> (64 - _WORD_HASH_BITS)
    is_word = (lengths > MIN_WORD_LENGTH) & ~np.logical_or.reduceat(_compute_cjk_mask(code_points), starts)
    rows = np.searchsorted(offsets, starts[is_word], side="right") - 1
    shape = len(documents), 2**_WORD_HASH_BITS
    return sparse.csr_matrix((np.ones(len(rows), np.int32), (rows, hashes[is_word])), shape)


def _preprocess_text(text: str) -> str:
    """Return the normalized words in the first `MAX_TFIDF_CHARACTERS` of `text`, delimited and padded by spaces."""
    prefix = unicodedata.normalize("NFKC", normalize_text(text)[:MAX_TFIDF_CHARACTERS])
    return f" {' '.join(_WORD_PATTERN.findall(prefix))} "


def _compute_cjk_mask(code_points: Array) -> Array:
    unique_code_points = np.flatnonzero(np.bincount(code_points.astype(np.int64)))
    cjk_code_points = [code_point for code_point in unique_code_points if _CJK_PATTERN.match(chr(code_point))]
    return np.isin(code_points, cjk_code_points)
