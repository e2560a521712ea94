"""Top-down RvNN (Ma et al. 2018): a GRU cell propagates each post's state to its replies, and the leaves are pooled."""

import torch
from torch import Tensor, nn

from rumorbench.training import Bags, Inputs, Sequences
from rumorbench_plugins.detectors.graph.base import TreeDetector
from rumorbench_plugins.detectors.graph.layers import build_top_down_edges
from rumorbench_plugins.detectors.graph.params import RvnnParams
from rumorbench_plugins.detectors.layers import SparseEmbedding


def compute_top_down_states(cell: nn.Module, inputs: Tensor, parents: Sequences) -> Tensor:
    """Return each post's hidden state. `cell` is called once per tree level, on all trees of the batch."""
    senders, receivers = build_top_down_edges(parents)
    level = (parents.steps == 0).nonzero()[:, 0]
    levels, states = [level], [cell(inputs.index_select(0, level))]
    while True:
        indices_in_level = torch.full_like(parents.steps, -1)
        indices_in_level[level] = torch.arange(len(level), device=level.device)
        parent_indices = indices_in_level[senders]
        is_in_next_level = parent_indices >= 0
        level = receivers[is_in_next_level]
        if not len(level):
            return torch.cat(states).index_select(0, torch.cat(levels).argsort())
        levels.append(level)
        states.append(cell(inputs.index_select(0, level), states[-1].index_select(0, parent_indices[is_in_next_level])))


class Network(nn.Module):
    """A recursive GRU with max pooling over the leaves."""

    def __init__(self, vocabulary_size: int, class_count: int, params: RvnnParams) -> None:
        super().__init__()
        self.embedding = SparseEmbedding(vocabulary_size, params.hidden)
        self.cell = nn.GRUCell(params.hidden, params.hidden)
        self.classifier = nn.Sequential(nn.Dropout(params.dropout), nn.Linear(params.hidden, class_count))

    def forward(self, posts: Sequences, source: Bags, parents: Sequences) -> Tensor:
        """Return the logits for a batch of reply trees."""
        states = compute_top_down_states(self.cell, self.embedding(posts.values), parents)
        is_leaf = torch.bincount(build_top_down_edges(parents)[0], minlength=len(states)) == 0
        logits: Tensor = self.classifier(posts.like(states).where(is_leaf).max())
        return logits


class Rvnn(TreeDetector[RvnnParams]):
    """The `rvnn` detector."""

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network(train["source"].shape[1], self.classes, self.params)
