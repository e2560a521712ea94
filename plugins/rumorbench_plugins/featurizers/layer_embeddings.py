"""Mean-pooled embeddings from several layers of a frozen transformer.

The top layer encodes a text's topic. Lower layers retain more of its style, which transfers to new topics.
"""

import numpy as np

from rumorbench import Array, FeaturizerContext
from rumorbench_plugins.featurizers.params import EncoderParams
from rumorbench_plugins.featurizers.text_embeddings import TextEmbeddingFeaturizer
from rumorbench_plugins.featurizers.tokenization import lowercase_and_mask_urls


class LayerEmbeddingFeaturizer(TextEmbeddingFeaturizer):
    """The `depths` featurizer: the concatenated embeddings of evenly spaced layers."""

    def __init__(self, context: FeaturizerContext[EncoderParams]) -> None:
        super().__init__(context, "depths")

    def embed_texts(self, texts: Array) -> Array:
        """Return an embedding for each of `texts`, after lowercasing it and masking its URLs."""
        return super().embed_texts(np.array(list(map(lowercase_and_mask_urls, texts)), object))
