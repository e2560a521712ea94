"""att-RNN (Jin et al. 2017): each word's LSTM state attends over the image features."""

import numpy as np
import torch
from torch import Tensor, nn

from rumorbench import Array, Part
from rumorbench.training import Inputs, Sequences
from rumorbench_plugins.detectors.layers import Recurrent, Standardize, build_mlp
from rumorbench_plugins.detectors.multimodal.base import TextImageDetector
from rumorbench_plugins.detectors.multimodal.layers import WordEmbedding, build_image_head
from rumorbench_plugins.detectors.multimodal.params import AttRnnParams


class Network(nn.Module):
    """An LSTM over words and optional social features, with neuron-level attention over an image head."""

    def __init__(self, train: Inputs, embedding_matrix: Array, class_count: int, params: AttRnnParams) -> None:
        super().__init__()
        hidden_size, image_size = params.hidden, params.image_width
        self.embedding = WordEmbedding(embedding_matrix, params.tune_words)
        embedding_size = self.embedding.output_size
        self.social_head = None
        if "social" in train:
            self.social_head = nn.Sequential(
                Standardize(train["social"]), nn.Linear(train["social"].shape[1], embedding_size)
            )
        self.text_encoder = Recurrent(nn.LSTM, embedding_size * (2 if self.social_head else 1), hidden_size)
        self.image_head = build_image_head(train["image"], [image_size, image_size], params.dropout)
        self.attention = nn.Sequential(build_mlp([hidden_size, hidden_size]), nn.Linear(hidden_size, image_size))
        self.classifier = nn.Sequential(nn.Dropout(params.dropout), nn.Linear(hidden_size + image_size, class_count))

    def forward(self, words: Sequences, image: Tensor, social: Tensor | None = None) -> Tensor:
        """Return the logits for word IDs, image embeddings and optional social features."""
        embeddings = self.embedding(words)
        if self.social_head:
            embeddings = words.like(torch.cat([embeddings.values, self.social_head(social)[words.owners]], dim=1))
        states = self.text_encoder(embeddings)
        attention = words.like(self.attention(states.values).softmax(dim=1)).mean()
        # Scaling by the square root of the size gives 512 attended features about the magnitude of the text features.
        attended = attention * self.image_head(image) * attention.shape[1] ** 0.5
        logits: Tensor = self.classifier(torch.cat([states.mean(), attended], dim=1))
        return logits


class AttRnn(TextImageDetector[AttRnnParams]):
    """The `att-rnn` detector."""

    def inputs(self, part: Part) -> Inputs:
        """Add the lexical features of the source post if `social` is true."""
        social_inputs = {"social": np.arcsinh(part.features("cues"))} if self.params.social else {}
        return {**super().inputs(part), **social_inputs}

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network(train, self.embedding_matrix, self.classes, self.params)
