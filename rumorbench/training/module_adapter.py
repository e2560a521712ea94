"""The detector class that `torch_detector` instantiates."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import nn

from rumorbench._utils.ragged import Ragged
from rumorbench.plugin.specs import Context
from rumorbench.plugin.subset import Part
from rumorbench.training.batches import Bags, Inputs
from rumorbench.training.detector import TorchDetector


class _PositionalWrapper(nn.Module):
    """Passes the batch to `inner` as a positional argument, with sparse features converted to dense."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, features: Any) -> Any:
        return self.inner(features.dense() if isinstance(features, Bags) else features)


class SingleInputDetector(TorchDetector):
    """Trains `module_factory(feature_count, class_count)` on the output of one featurizer."""

    def __init__(
        self,
        context: Context,
        module_factory: Callable[[int, int], nn.Module],
        featurizer: str,
        featurizer_params: Mapping[str, Any],
    ) -> None:
        super().__init__(context)
        self.module_factory, self.featurizer, self.featurizer_params = module_factory, featurizer, featurizer_params

    def inputs(self, part: Part) -> Inputs:
        """Return the featurizer's output for `part`."""
        return {"features": part.features(self.featurizer, **self.featurizer_params)}

    def network(self, train: Inputs) -> nn.Module:
        """Build the module for the feature count of `train`."""
        features = train["features"]
        feature_count = (features.table if isinstance(features, Ragged) else features).shape[-1]
        return _PositionalWrapper(self.module_factory(feature_count, self.classes))
