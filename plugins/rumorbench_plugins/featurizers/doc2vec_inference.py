"""Infers DBOW paragraph vectors by SGD against fixed output vectors, for many texts at once.

Each text has its own random stream, seeded by its CRC-32, so its vector does not depend on the other texts. The stream,
the order of the updates and the sigmoid table are the same as gensim's, which migrated models were fitted with.
"""

import zlib

import numpy as np

from rumorbench import Array, Ragged
from rumorbench_plugins.featurizers.vocabulary import NEGATIVES_PER_PAIR, WordVocabulary

LEARNING_RATES = np.linspace(0.2, 0.02, 5, dtype=np.float32)
TEXTS_PER_BATCH = 512
MAX_WORDS_PER_TEXT = 10_000
# The sigmoid is a lookup table, and a logit beyond it gives no update.
MAX_LOGIT, BINS_PER_UNIT = 6, 83

_SIGMOID_TABLE = (1 / (1 + np.exp(-np.linspace(-MAX_LOGIT, MAX_LOGIT, 1000, endpoint=False)))).astype(np.float32)
_LABELS = np.array([1] + [0] * NEGATIVES_PER_PAIR, np.float32)


def infer_vectors(texts: Array, vocabulary: WordVocabulary, output_vectors: Array) -> Array:
    """Return a paragraph vector for each of `texts`. A text with no word in `vocabulary` gets zeros."""
    vectors = np.zeros((len(texts), output_vectors.shape[1]), np.float32)
    if not vocabulary:
        return vectors
    length_order = np.argsort([text.count(" ") for text in texts])
    for start in range(0, len(texts), TEXTS_PER_BATCH):
        batch = length_order[start : start + TEXTS_PER_BATCH]
        vectors[batch] = _infer_batch(texts[batch], vocabulary, output_vectors)
    return vectors


def _infer_batch(texts: Array, vocabulary: WordVocabulary, output_vectors: Array) -> Array:
    vectors = np.zeros((len(texts), output_vectors.shape[1]), np.float32)
    encoded = vocabulary.encode_texts(texts)
    streams = RandomStreams(encoded.lengths.max() * (1 + NEGATIVES_PER_PAIR))
    for learning_rate, seeds in zip(LEARNING_RATES, _derive_seeds(texts), strict=True):
        is_retained = vocabulary.subsample_words(
            encoded.rows, streams.draw_integers(seeds[encoded.owners], encoded.steps)
        )
        # Subsampling takes one draw for each word until MAX_WORDS_PER_TEXT are kept. The negative samples follow.
        retained_counts = np.cumulative_sum(is_retained, include_initial=True)
        is_read = retained_counts[:-1] - retained_counts[encoded.offsets[encoded.owners]] < MAX_WORDS_PER_TEXT
        words = encoded.where(is_retained & is_read)
        first_draws = encoded.where(is_read).lengths[words.owners] + words.steps * NEGATIVES_PER_PAIR
        draws = streams.draw_integers(seeds[words.owners, None], first_draws[:, None] + np.arange(NEGATIVES_PER_PAIR))
        targets = np.column_stack([words.rows, vocabulary.sample_negatives(draws)])
        _run_epoch(vectors, Ragged.of(targets, words.lengths), output_vectors, learning_rate)
    return vectors


def _run_epoch(vectors: Array, targets: Ragged, output_vectors: Array, learning_rate: np.float32) -> None:
    """Update `vectors` in place, one word at a time. A step of `targets` is a word and its negative samples."""
    # In descending order of length, the texts that have a word at a given position are a prefix.
    order = np.argsort(-targets.lengths)
    sorted_vectors, starts = vectors[order], targets.offsets[order]
    # A negative sample that equals its word is ignored.
    rates = learning_rate * np.maximum(targets.table != targets.table[:, :1], _LABELS)
    for position, text_count in enumerate(np.bincount(targets.steps)):
        rows, active = starts[:text_count] + position, sorted_vectors[:text_count]
        target_vectors = output_vectors.take(targets.table.take(rows, axis=0), axis=0)
        logits = np.vecdot(target_vectors, active[:, None])
        probabilities = _SIGMOID_TABLE.take(((logits + MAX_LOGIT) * BINS_PER_UNIT).astype(np.intp), mode="clip")
        errors = (_LABELS - probabilities) * rates.take(rows, axis=0) * (np.abs(logits) < MAX_LOGIT)
        active += np.vecmat(errors, target_vectors)
    vectors[order] = sorted_vectors


def _derive_seeds(texts: Array) -> Array:
    """Return 48-bit seeds, with a row for each epoch and a column for each text."""
    random, seed_halves = np.random.RandomState(0), np.empty((len(texts), len(LEARNING_RATES), 2), np.uint64)
    for index, text in enumerate(texts):
        random.seed(zlib.crc32(text.encode()))
        seed_halves[index] = random.randint(2**24, size=seed_halves.shape[1:])
    return (seed_halves[..., 0] << 24 | seed_halves[..., 1]).T


class RandomStreams:
    """Random access to the first `length` outputs of drand48's linear congruential generator, for any seed."""

    def __init__(self, length: int) -> None:
        # After n steps of x -> a * x + c, the state is a**n * x + c * (1 + a + ... + a**(n - 1)), modulo 2**48.
        self.multipliers = np.cumulative_prod(np.full(length, 0x5DEECE66D, np.uint64), include_initial=True)
        self.increments = 11 * np.cumulative_sum(self.multipliers[:-1], include_initial=True)

    def draw_integers(self, seeds: Array, positions: Array) -> Array:
        """Return the 32-bit output at each of `positions` in the stream of the corresponding seed."""
        states = self.multipliers[positions] * seeds + self.increments[positions]
        return np.asarray(states >> 16).astype(np.uint32)
