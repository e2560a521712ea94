"""CMTF-ANN (Zhang): a multilayer perceptron on the factors of a coupled matrix-tensor factorization."""

from torch import Tensor, nn

from rumorbench import Part
from rumorbench.training import Inputs, TorchDetector
from rumorbench_plugins.detectors.graph.params import CmtfAnnParams
from rumorbench_plugins.detectors.layers import build_mlp


class Network(nn.Module):
    """A multilayer perceptron with leaky ReLU."""

    def __init__(self, sizes: list[int], class_count: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(build_mlp(sizes, dropout, nn.LeakyReLU(0.001)), nn.Linear(sizes[-1], class_count))

    def forward(self, factors: Tensor) -> Tensor:
        """Return the logits for the items' CMTF factors."""
        logits: Tensor = self.layers(factors)
        return logits


class CmtfAnn(TorchDetector[CmtfAnnParams]):
    """The `cmtf-ann` detector."""

    def inputs(self, part: Part) -> Inputs:
        """Return the CMTF factors of `part`."""
        return {"factors": part.features("cmtf", use=self.params.use, rank=self.params.rank)}

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network([train["factors"].shape[1], *self.params.hidden], self.classes, self.params.dropout)
