"""The vocabulary of a negative-sampling model, with its subsampling and noise distributions."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from rumorbench import Array, Ragged

SUBSAMPLING_THRESHOLD = 1e-3
NOISE_EXPONENT = 0.75
NEGATIVES_PER_PAIR = 5


def count_words(texts: Iterable[str]) -> Counter[str]:
    """Count the words of texts in which spaces separate them."""
    return Counter(chain.from_iterable(map(str.split, texts)))


@dataclass(frozen=True, eq=False)
class WordVocabulary:
    """Word indexes, and two distributions that are sampled with random 32-bit integers (Mikolov et al. 2013).

    Attributes:
        indexes: The index of each word, in descending order of frequency.
        keep_thresholds: Subsampling keeps an occurrence of a word if its random integer is at most this.
        cumulative_noise: The cumulative distribution of negative samples, scaled to integers.
    """

    indexes: dict[str, int]
    keep_thresholds: Array
    cumulative_noise: Array

    @classmethod
    def from_counts(cls, word_counts: Counter[str], min_count: int) -> Self:
        """Build the vocabulary of the words that occur at least `min_count` times."""
        words = [word for word, count in word_counts.most_common() if count >= min_count]
        counts = np.array([word_counts[word] for word in words], np.float64)
        ratios = SUBSAMPLING_THRESHOLD * counts.sum() / counts
        noise = counts**NOISE_EXPONENT
        return cls(
            {word: index for index, word in enumerate(words)},
            (np.minimum(np.sqrt(ratios) + ratios, 1) * (2**32 - 1)).astype(np.uint32),
            (noise.cumsum() / noise.sum() * (2**31 - 1)).round().astype(np.uint32),
        )

    def __len__(self) -> int:
        return len(self.indexes)

    def encode_texts(self, texts: Iterable[str]) -> Ragged:
        """Return each text's word indexes as `rows`, without the words that are out of vocabulary."""
        indexes, rows, offsets = self.indexes, array("i"), array("q", [0])
        for text in texts:
            rows.extend([index for index in map(indexes.get, text.split()) if index is not None])
            offsets.append(len(rows))
        return Ragged(np.arange(len(self)), np.asarray(rows), np.asarray(offsets))

    def subsample_words(self, words: Array, random_integers: Array) -> Array:
        """Return a mask of the occurrences in `words` to keep, given one random integer for each."""
        return np.asarray(random_integers <= self.keep_thresholds[words])

    def sample_negatives(self, random_integers: Array) -> Array:
        """Map each random integer to a word index from the noise distribution."""
        return np.asarray(self.cumulative_noise.searchsorted(random_integers % self.cumulative_noise[-1]))
