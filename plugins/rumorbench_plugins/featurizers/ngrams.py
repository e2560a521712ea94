"""Bags of n-grams. They are counted once per dataset, and each fold only selects and weights the columns."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from rumorbench import FeaturizerContext, Part, Ragged
from rumorbench_plugins.featurizers.params import HashedNgramParams, NgramVocabularyParams
from rumorbench_plugins.featurizers.tokenization import lowercase_and_mask_urls, select_post_rows

HASH_BUCKET_COUNT = 2**30  # large enough to make collisions negligible
UNSPACED_LANGUAGES = ("zh", "yue", "wuu", "ja", "th", "lo", "km", "my")


class HashedNgramFeaturizer:
    """The `ngrams` featurizer: hashed counts of word or character n-grams."""

    def __init__(self, context: FeaturizerContext[HashedNgramParams]) -> None:
        self.max_posts, self.ngram, self.unit = context.params.posts, context.params.ngram, context.params.unit
        if self.unit == "auto":
            self.unit = "char" if context.language in UNSPACED_LANGUAGES else "word"

    def transform(self, part: Part) -> Any:
        """Return a sparse row of `HASH_BUCKET_COUNT` counts for each post of `part`."""
        options = {
            "ngram_range": (1, self.ngram),
            "n_features": HASH_BUCKET_COUNT,
            "alternate_sign": False,
            "norm": None,
            "dtype": np.float32,
        }
        if self.unit == "char":
            vectorizer = HashingVectorizer(analyzer="char", preprocessor=lowercase_and_mask_urls, **options)
            texts = part.column("text", self.max_posts or 1)
        else:
            vectorizer = HashingVectorizer(tokenizer=str.split, token_pattern=None, **options)
            texts = part.features("tokens", posts=self.max_posts or 1)
        return select_post_rows(texts.map(vectorizer.transform), self.max_posts)


class NgramVocabulary:
    """The `max_terms` most frequent n-grams among those that occur in at least `min_count` training posts."""

    def __init__(self, posts: Ragged, max_terms: int | None, min_count: int) -> None:
        posts = posts.map(lambda table: table)  # `map` drops the unused rows of the table
        post_counts = np.bincount(posts.rows, minlength=posts.table.shape[0])
        entry_weights = np.repeat(post_counts, np.diff(posts.table.indptr))
        encoded_terms = pa.array(posts.table.indices).dictionary_encode()
        terms = encoded_terms.dictionary.to_numpy()
        document_frequencies = np.bincount(encoded_terms.indices.to_numpy(), entry_weights)
        is_frequent = document_frequencies >= min_count
        terms, document_frequencies = terms[is_frequent], document_frequencies[is_frequent]
        self.terms = terms[np.lexsort((terms, -document_frequencies))][:max_terms]

    def select_columns(self, table: sparse.csr_matrix) -> sparse.csr_matrix:
        """Return the columns of the hashed counts `table` that are in this vocabulary, most frequent first."""
        columns = pc.index_in(pa.array(table.indices), pa.array(self.terms)).fill_null(-1).to_numpy()
        is_known = columns >= 0
        indptr = np.concatenate([[0], np.cumsum(is_known)])[table.indptr]
        shape = table.shape[0], max(len(self.terms), 1)
        return sparse.csr_matrix((table.data[is_known], columns[is_known], indptr), shape)


class _VocabularyFeaturizer:
    def __init__(self, context: FeaturizerContext[NgramVocabularyParams]) -> None:
        self.params = context.params

    def _get_hashed_counts(self, part: Part) -> Ragged:
        params = self.params
        counts: Ragged = part.features("ngrams", posts=params.posts or 1, unit=params.unit, ngram=params.ngram)
        return counts

    def _build_vocabulary(self, posts: Ragged) -> NgramVocabulary:
        return NgramVocabulary(posts, self.params.max_terms, self.params.min_count)


class NgramCountFeaturizer(_VocabularyFeaturizer):
    """The `counts` featurizer: counts of the most frequent n-grams of the training set."""

    def fit(self, train: Part) -> None:
        """Build the vocabulary from `train`."""
        self.vocabulary = self._build_vocabulary(self._get_hashed_counts(train))

    def transform(self, part: Part) -> Any:
        """Return a sparse row of counts for each post of `part`."""
        return select_post_rows(self._get_hashed_counts(part).map(self.vocabulary.select_columns), self.params.posts)


class TfidfFeaturizer(_VocabularyFeaturizer):
    """The `tfidf` featurizer: a block of columns for the source post and, if `posts` is set, one for the replies."""

    def fit(self, train: Part) -> None:
        """Fit the vocabulary and the IDF weights of each block on `train`."""
        self.blocks = []
        for posts in self._split_source_and_replies(train):
            vocabulary = self._build_vocabulary(posts)
            counts = posts.map(vocabulary.select_columns).sum()
            self.blocks.append((vocabulary, TfidfTransformer(sublinear_tf=True).fit(counts)))

    def transform(self, part: Part) -> sparse.csr_matrix:
        """Return a sparse row of sublinear TF-IDF weights for each example of `part`."""
        matrices = [
            tfidf.transform(posts.map(vocabulary.select_columns).sum())
            for posts, (vocabulary, tfidf) in zip(self._split_source_and_replies(part), self.blocks, strict=True)
        ]
        return sparse.hstack(matrices, "csr")

    def _split_source_and_replies(self, part: Part) -> list[Ragged]:
        posts = self._get_hashed_counts(part)
        return [posts.head(1), posts.where(posts.steps > 0)] if self.params.posts else [posts]
