"""MDFEND (Nan et al. 2021): a mixture of text CNN experts, gated by the post and its domain."""

import torch
from torch import Tensor, nn

from rumorbench.training import Inputs, Sequences
from rumorbench_plugins.detectors.domain.base import DomainDetector
from rumorbench_plugins.detectors.domain.layers import CnnExperts, TokenPool, build_classifier, build_gate
from rumorbench_plugins.detectors.domain.params import MdfendParams


class Network(nn.Module):
    """Text CNN experts, a domain gate and a classification head."""

    def __init__(self, train: Inputs, class_count: int, params: MdfendParams) -> None:
        super().__init__()
        embedding_size = train["states"].table.shape[1]
        self.experts = CnnExperts(embedding_size, params.experts, params)
        self.pool = TokenPool(embedding_size)
        self.domain_embeddings = nn.Parameter(torch.randn(train["domains"].shape[1], embedding_size))
        self.gate = build_gate(2 * embedding_size, params.experts, params)
        self.classifier = build_classifier(self.experts.output_size, class_count, params)

    def forward(self, states: Sequences, domains: Tensor) -> Tensor:
        """Return the logits for token embeddings and one-hot domains."""
        weights = self.gate(torch.cat([domains @ self.domain_embeddings, self.pool(states)], dim=1))
        logits: Tensor = self.classifier((weights[..., None] * self.experts(states)).sum(dim=1))
        return logits


class Mdfend(DomainDetector[MdfendParams]):
    """The `mdfend` detector."""

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network(train, self.classes, self.params)
