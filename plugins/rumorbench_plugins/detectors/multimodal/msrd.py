"""MSRD (Liu et al. 2020): a classifier on the post's text, the OCR text of its image, and the image."""

import torch
from torch import Tensor, nn

from rumorbench import Array
from rumorbench.training import Inputs, Sequences
from rumorbench_plugins.detectors.layers import ByteDropout, Recurrent
from rumorbench_plugins.detectors.multimodal.base import TextImageDetector
from rumorbench_plugins.detectors.multimodal.layers import GaussianEncoder, WordEmbedding, build_image_head
from rumorbench_plugins.detectors.multimodal.params import MsrdParams


class Network(nn.Module):
    """A max-pooled LSTM and an image head, fused into a Gaussian latent vector."""

    def __init__(self, train: Inputs, embedding_matrix: Array, class_count: int, params: MsrdParams) -> None:
        super().__init__()
        self.embedding = WordEmbedding(embedding_matrix, params.tune_words)
        self.text_encoder = Recurrent(nn.LSTM, self.embedding.output_size, params.hidden)
        self.image_head = build_image_head(train["image"], [params.image_width], params.dropout, nn.Tanh())
        self.dropout = ByteDropout(params.dropout)
        self.latent_encoder = GaussianEncoder(params.hidden + params.image_width, params.code, noise_scale=1)
        self.classifier = nn.Linear(params.code, class_count)

    def forward(self, words: Sequences, image: Tensor) -> Tensor:
        """Return the logits for word IDs and image embeddings."""
        features = torch.cat([self.text_encoder(self.embedding(words)).max(), self.image_head(image)], dim=1)
        latent, _ = self.latent_encoder(self.dropout(features))
        logits: Tensor = self.classifier(latent)
        return logits


class Msrd(TextImageDetector[MsrdParams]):
    """The `msrd` detector."""

    uses_ocr = True

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network(train, self.embedding_matrix, self.classes, self.params)
