"""Paragraph vectors (distributed bag of words) that are deterministic across processes."""

from typing import Any

from rumorbench import Array, FeaturizerContext, Part
from rumorbench_plugins.featurizers.doc2vec_inference import infer_vectors
from rumorbench_plugins.featurizers.negative_sampling import train_dbow
from rumorbench_plugins.featurizers.params import Doc2vecParams
from rumorbench_plugins.featurizers.tokenization import select_post_rows
from rumorbench_plugins.featurizers.vocabulary import WordVocabulary, count_words
from rumorbench_plugins.featurizers.word_embeddings import list_distinct_texts


class Doc2vecFeaturizer:
    """Fits the words' output vectors. Every text's vector is inferred from them, a training text's too."""

    def __init__(self, context: FeaturizerContext[Doc2vecParams]) -> None:
        self.params, self.seed = context.params, context.seed

    def fit(self, train: Part) -> None:
        """Build the vocabulary and train the output vectors on the distinct texts of `train`."""
        texts = list_distinct_texts(train.features("tokens", posts=self.params.posts or 1))
        self.vocabulary = WordVocabulary.from_counts(count_words(texts), min_count=2 if len(texts) > 100 else 1)
        encoded_texts = self.vocabulary.encode_texts(texts)
        self.output_vectors = train_dbow(
            encoded_texts, self.vocabulary, self.params.size, self.params.epochs, self.seed
        )

    def transform(self, part: Part) -> Any:
        """Return a paragraph vector for each post in `part`."""
        max_posts = self.params.posts
        return select_post_rows(part.features("tokens", posts=max_posts or 1).map(self.embed_texts), max_posts)

    def embed_texts(self, texts: Array) -> Array:
        """Infer a paragraph vector for each of the tokenized `texts`."""
        return infer_vectors(texts, self.vocabulary, self.output_vectors)
