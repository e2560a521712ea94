"""M3FEND (Zhu et al. 2022): interactions of semantic, emotion and style views, gated by a domain memory bank."""

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from rumorbench import Array, Part, Ragged
from rumorbench.training import Inputs, Sequences
from rumorbench_plugins.detectors.domain.base import DomainDetector
from rumorbench_plugins.detectors.domain.layers import CnnExperts, TokenPool, build_classifier, build_gate
from rumorbench_plugins.detectors.domain.params import M3fendParams
from rumorbench_plugins.detectors.layers import Standardize, build_batch_norm_mlp
from rumorbench_plugins.featurizers.lexical import LEXICAL_FEATURE_NAMES

STYLE_COLUMN_MASK = np.isin(LEXICAL_FEATURE_NAMES, ["characters", "words", "links", "hashtags", "mentions"])
INVERSE_TEMPERATURE = 32
MEMORY_UPDATE_RATE = 0.05


def compute_dual_emotion(emotions: Ragged) -> Array:
    """Concatenate the source post's emotion, the mean and maximum over its replies, and the source minus each."""
    source, replies = emotions.first(), emotions.where(emotions.steps > 0)
    has_replies = replies.lengths > 0
    reply_mean, reply_max = replies.mean(), np.zeros_like(source)
    reply_max[has_replies] = np.maximum.reduceat(replies.values, replies.offsets[:-1][has_replies])
    return np.hstack([source, reply_mean, reply_max, source - reply_mean, source - reply_max], dtype=np.float32)


class DomainMemory(nn.Module):
    """A memory bank of `slot_count` centroids per domain, initialized by k-means."""

    centroids: Tensor

    def __init__(self, embeddings: Array, domains: Array, slot_count: int) -> None:
        super().__init__()
        centroids = []
        for membership in domains.T:
            members = np.unique(embeddings[membership > 0], axis=0)
            centers = KMeans(min(slot_count, len(members)), n_init=1, random_state=0).fit(members).cluster_centers_
            centroids.append(centers[np.arange(slot_count) % len(centers)])
        self.register_buffer("centroids", torch.tensor(np.stack(centroids), dtype=torch.float32))
        embedding_size = embeddings.shape[1]
        self.slot_query = nn.Linear(embedding_size, embedding_size, bias=False)
        self.domain_query = nn.Linear(embedding_size, embedding_size, bias=False)

    def forward(self, embeddings: Tensor, domains: Tensor) -> Tensor:
        """Return each item's softmax similarity to every domain. `domains` only updates the memory, in training."""
        slot_scores = torch.einsum("iw,dsw->ids", self.slot_query(embeddings), self.centroids)
        slot_weights = (INVERSE_TEMPERATURE * slot_scores).softmax(dim=2)
        readouts = torch.einsum("ids,dsw->idw", slot_weights, self.centroids)
        domain_scores = torch.einsum("iw,idw->id", self.domain_query(embeddings), readouts)
        similarities = (INVERSE_TEMPERATURE * domain_scores).softmax(dim=1)
        if self.training:
            self.update_centroids(embeddings.detach(), domains)
        return similarities

    def update_centroids(self, embeddings: Tensor, domains: Tensor) -> None:
        """Move each domain's centroids toward the `embeddings` of that domain."""
        weights = (INVERSE_TEMPERATURE * torch.einsum("iw,dsw->ids", embeddings, self.centroids)).softmax(dim=2)
        weights = weights * (domains / domains.sum(dim=0).clamp(min=1))[..., None]
        updates = torch.einsum("ids,iw->dsw", weights, embeddings) - weights.sum(dim=0)[..., None] * self.centroids
        self.centroids = self.centroids + MEMORY_UPDATE_RATE * updates


class Network(nn.Module):
    """View extractors, a multiplicative interaction layer and a domain gate."""

    def __init__(self, train: Inputs, class_count: int, params: M3fendParams) -> None:
        super().__init__()
        embedding_size = train["states"].table.shape[1]
        self.experts = CnnExperts(embedding_size, params.experts, params)
        self.pool = TokenPool(embedding_size)
        self.emotion_scaler = Standardize(train["emotion"])
        self.style_scaler = Standardize(train["style"])

        def build_extractors(input_name: str, extractor_count: int) -> nn.ModuleList:
            sizes = [train[input_name].shape[1], params.view_hidden, self.experts.output_size]
            return nn.ModuleList(build_batch_norm_mlp(sizes, params.dropout) for _ in range(extractor_count))

        self.emotion_extractors = build_extractors("emotion", params.emotion_views)
        self.style_extractors = build_extractors("style", params.style_views)
        view_count = params.experts + params.emotion_views + params.style_views
        self.interaction_weights = nn.Parameter(torch.empty(params.interactions, view_count).uniform_(-0.1, 0.1))
        self.memory = DomainMemory(self._compute_initial_embeddings(train), train["domains"], params.slots)
        self.domain_embeddings = nn.Parameter(torch.randn(train["domains"].shape[1], embedding_size))
        self.gate = build_gate(2 * embedding_size, params.interactions, params)
        self.classifier = build_classifier(self.experts.output_size, class_count, params)

    def _embed_items(self, pooled: Tensor, emotion: Tensor, style: Tensor) -> Tensor:
        features = torch.cat([pooled, self.emotion_scaler(emotion), self.style_scaler(style)], dim=1)
        return nn.functional.normalize(features)

    def _compute_initial_embeddings(self, train: Inputs) -> Array:
        """Embed the training items with mean pooling, which approximates an untrained `TokenPool`."""
        means = np.stack([states.mean(axis=0, dtype=np.float32) for states in train["states"]])
        return self._embed_items(*map(torch.tensor, (means, train["emotion"], train["style"]))).numpy()

    def forward(self, states: Sequences, domains: Tensor, emotion: Tensor, style: Tensor) -> Tensor:
        """Return the logits for token embeddings, one-hot domains, and emotion and style features."""
        lexical_views = [extractor(self.emotion_scaler(emotion)) for extractor in self.emotion_extractors]
        lexical_views += [extractor(self.style_scaler(style)) for extractor in self.style_extractors]
        views = torch.cat([self.experts(states), torch.stack(lexical_views, dim=1)], dim=1)
        interactions = (self.interaction_weights @ views.abs().log1p()).float().expm1()
        similarities = self.memory(self._embed_items(self.pool(states), emotion, style), domains)
        gate_inputs = torch.cat([domains @ self.domain_embeddings, similarities @ self.domain_embeddings], dim=1)
        logits: Tensor = self.classifier((self.gate(gate_inputs)[..., None] * interactions).sum(dim=1))
        return logits


class M3fend(DomainDetector[M3fendParams]):
    """The `m3fend` detector."""

    def inputs(self, part: Part) -> Inputs:
        """Add emotion and style features to the token embeddings and domains."""
        lexical_features = part.features("cues", posts=self.params.posts).map(np.arcsinh)
        emotion = compute_dual_emotion(lexical_features.map(lambda table: table[:, ~STYLE_COLUMN_MASK]))
        return {**super().inputs(part), "emotion": emotion, "style": lexical_features.first()[:, STYLE_COLUMN_MASK]}

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network(train, self.classes, self.params)
