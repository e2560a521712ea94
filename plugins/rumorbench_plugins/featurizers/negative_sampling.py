"""Trains skip-gram word vectors (Mikolov et al. 2013) and DBOW paragraph vectors (Le and Mikolov 2014).

In both, an input vector (a word's, or a text's) predicts words against negative samples. Training examples form
blocks that share their negative samples, so an SGD step is three batched matrix products.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from rumorbench import Array, Ragged
from rumorbench_plugins.featurizers.vocabulary import NEGATIVES_PER_PAIR, WordVocabulary

WINDOW = 3
SKIP_GRAM_LEARNING_RATE, DBOW_LEARNING_RATE = 0.025, 0.05
SKIP_GRAM_BLOCK_SIZE, DBOW_BLOCK_SIZE = 32, 16
NEGATIVES_PER_BLOCK = 8
MIN_BATCH_SIZE, MAX_BATCH_SIZE = 256, 2048
WORDS_PER_CHUNK = 2**16
MAX_ROW_CURVATURE = 16.0


class Embedding:
    """A table of vectors that takes sparse gradient steps."""

    def __init__(self, vectors: Array) -> None:
        self.vectors = torch.from_numpy(vectors)
        self.total_weights = torch.zeros(len(vectors))

    def gather_rows(self, indexes: Tensor) -> Tensor:
        """Return a vector for each of `indexes`."""
        return torch.nn.functional.embedding(indexes, self.vectors)

    def compute_damping(self, indexes: Tensor, weights: Tensor, partner_vectors: Tensor) -> Tensor:
        """Return a factor of at most 1 for the update at each of `indexes`.

        A row that occurs often in a batch receives many updates computed from the same value, which can diverge.
        The curvature of its loss grows with the sum of its `weights`, times the squared norm of `partner_vectors`.
        The factor limits that product to `MAX_ROW_CURVATURE`.
        """
        flat_indexes, flat_partners = indexes.ravel(), partner_vectors.ravel()
        mean_squared_norm = flat_partners.dot(flat_partners) / partner_vectors.shape[:2].numel()
        totals = self.total_weights.scatter_add_(0, flat_indexes, weights.ravel()).take(indexes)
        self.total_weights.index_fill_(0, flat_indexes, 0)
        return MAX_ROW_CURVATURE / (totals * mean_squared_norm).clamp(min=MAX_ROW_CURVATURE)

    def add_to_rows(self, indexes: Tensor, updates: Tensor) -> None:
        """Add `updates` to the vectors at `indexes`, which may repeat."""
        self.vectors.index_add_(0, indexes.ravel(), updates.flatten(0, 1))


class NegativeSamplingModel:
    """Input vectors, and an output vector for each word of the vocabulary."""

    def __init__(self, vocabulary: WordVocabulary, input_count: int, size: int, seed: int) -> None:
        self.vocabulary, self.random = vocabulary, np.random.default_rng(seed)
        initial = self.random.random((input_count, size), np.float32)
        initial -= 0.5
        initial *= 2 / size
        self.inputs = Embedding(initial)
        self.outputs = Embedding(np.zeros((len(vocabulary), size), np.float32))
        # With a small vocabulary, a large batch would repeat most rows, and damping would slow convergence.
        self.batch_size = min(max(len(vocabulary), MIN_BATCH_SIZE), MAX_BATCH_SIZE)

    def draw_integers(self, *shape: int) -> Array:
        """Return random 32-bit integers."""
        return self.random.integers(2**32, size=shape, dtype=np.uint32)

    def iterate_chunks(self, texts: Ragged, epochs: int) -> Iterator[tuple[Array, Array, float]]:
        """Yield shuffled and subsampled `texts` in chunks, so that temporary arrays do not grow with the corpus.

        A chunk is the text index of each occurrence, its word index, and the linear decay of the learning rate.
        """
        chunk_count = len(texts.rows) // WORDS_PER_CHUNK + 1
        for epoch in range(epochs):
            for index, text_indexes in enumerate(np.array_split(self.random.permutation(len(texts)), chunk_count)):
                chunk = texts.take(text_indexes)
                chunk = chunk.where(self.vocabulary.subsample_words(chunk.rows, self.draw_integers(len(chunk.rows))))
                if len(chunk.rows):
                    yield text_indexes[chunk.owners], chunk.rows, 1 - (epoch + index / chunk_count) / epochs

    def iterate_batches(self, block_size: int, *columns: Array) -> Iterator[tuple[Tensor, ...]]:
        """Yield batches of `columns` and of negative samples, one row per block. The last block wraps around."""
        block_count = -(-len(columns[0]) // block_size)
        blocks = [np.resize(column, (block_count, block_size)) for column in columns]
        blocks.append(self.vocabulary.sample_negatives(self.draw_integers(block_count, NEGATIVES_PER_BLOCK)))
        batches = (torch.from_numpy(array).long().split(self.batch_size // block_size) for array in blocks)
        return zip(*batches, strict=True)

    def train_batch(self, inputs: Tensor, words: Tensor, negatives: Tensor, pair_weights: Tensor) -> None:
        """Take one SGD step on a batch of blocks.

        Args:
            inputs: Indexes of input vectors, of shape (blocks, block size).
            words: Indexes of the words to predict, of the same shape.
            negatives: Indexes of the negative samples that all pairs of a block share.
            pair_weights: At [block, i, j], the learning rate with which input i predicts word j, or 0.
        """
        targets = torch.cat([words, negatives], dim=1)
        input_weights = pair_weights.sum(dim=2)
        # An input's negative samples together weigh as much as NEGATIVES_PER_PAIR for each of its pairs.
        negative_weights = input_weights[:, :, None] * (NEGATIVES_PER_PAIR / negatives.shape[1])
        weights = torch.cat([pair_weights, negative_weights.expand(-1, -1, negatives.shape[1])], dim=2)
        input_vectors, target_vectors = self.inputs.gather_rows(inputs), self.outputs.gather_rows(targets)
        labels = (torch.arange(targets.shape[1]) < words.shape[1]).float()
        errors = (labels - (input_vectors @ target_vectors.mT).sigmoid_()).mul_(weights)
        input_damping = self.inputs.compute_damping(inputs, input_weights * (1 + NEGATIVES_PER_PAIR), target_vectors)
        target_damping = self.outputs.compute_damping(targets, weights.sum(dim=1), input_vectors)
        self.inputs.add_to_rows(inputs, (errors * input_damping[:, :, None]) @ target_vectors)
        self.outputs.add_to_rows(targets, (errors * target_damping[:, None]).mT @ input_vectors)


@contextmanager
def _use_one_thread() -> Iterator[None]:
    """Limit torch to one thread: the operations are small, and their rounding would depend on the thread count."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)


@_use_one_thread()
@torch.inference_mode()
def train_skip_gram(texts: Ragged, vocabulary: WordVocabulary, size: int, epochs: int, seed: int) -> Array:
    """Return a vector for each word of `vocabulary`, trained on the encoded `texts`."""
    model = NegativeSamplingModel(vocabulary, len(vocabulary), size, seed)
    positions = torch.arange(SKIP_GRAM_BLOCK_SIZE)
    distances = (positions[:, None] - positions).abs()
    # The probability that a window of random width from 1 to WINDOW includes each distance.
    window_weights = ((WINDOW + 1 - distances) / WINDOW).clamp(min=0).fill_diagonal_(0)
    for chunk_texts, chunk_words, decay in model.iterate_chunks(texts, epochs):
        weights = window_weights * (SKIP_GRAM_LEARNING_RATE * decay)
        for text_indexes, words, negatives in model.iterate_batches(SKIP_GRAM_BLOCK_SIZE, chunk_texts, chunk_words):
            is_same_text = text_indexes[:, :, None] == text_indexes[:, None]
            model.train_batch(words, words, negatives, is_same_text * weights)
    return model.inputs.vectors.numpy()


@_use_one_thread()
@torch.inference_mode()
def train_dbow(texts: Ragged, vocabulary: WordVocabulary, size: int, epochs: int, seed: int) -> Array:
    """Return an output vector for each word of `vocabulary`, trained on the encoded `texts`."""
    model = NegativeSamplingModel(vocabulary, len(texts), size, seed)
    for chunk_texts, chunk_words, decay in model.iterate_chunks(texts, epochs):
        weights = torch.eye(DBOW_BLOCK_SIZE) * (DBOW_LEARNING_RATE * decay)
        # Shuffling spreads the updates of a text's vector over several batches.
        order = model.random.permutation(len(chunk_words))
        for text_indexes, words, negatives in model.iterate_batches(
            DBOW_BLOCK_SIZE, chunk_texts[order], chunk_words[order]
        ):
            model.train_batch(text_indexes, words, negatives, weights.expand(len(words), -1, -1))
    return model.outputs.vectors.numpy()
