"""Creation of a `DetectorSpec` from a torch module factory. This module does not import torch."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rumorbench.plugin.params import SearchSpace, params_to_dict
from rumorbench.plugin.specs import Context, Detector, DetectorSpec
from rumorbench.training.config import Schedule


def torch_detector(
    name: str,
    module: Callable[[int, int], Any],
    featurizer: str = "bert",
    featurizer_params: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    *,
    space: SearchSpace | None = None,
    deterministic: bool = False,
    **card: Any,
) -> DetectorSpec:
    """Create the spec of a detector that trains a torch module on one featurizer, with the shared trainer.

    Args:
        name: The detector's name, as passed to `-m`.
        module: `module(feature_count, class_count)` builds a module that maps a batch of features to logits.
        featurizer: The featurizer's name.
        featurizer_params: The featurizer's parameters.
        params: Overrides for the default values of the `Schedule` fields.
        space: The hyperparameter search space for `--tune`.
        deterministic: Whether the result is independent of the seed, so that one training run is enough.
        **card: Other fields of the `DetectorSpec`, such as `summary`.

    Example:
        ```python
        torch_detector("linear", nn.Linear, "tfidf", space={"learning_rate": Range(0.001, 0.1, log=True)})
        ```
    """
    detector_factory = partial(_build_torch, module, featurizer, featurizer_params or {})
    defaults = {**params_to_dict(Schedule()), **(params or {})}
    return DetectorSpec(name, detector_factory, params=defaults, space=space or {}, deterministic=deterministic, **card)


def _build_torch(
    module_factory: Any, featurizer: str, featurizer_params: Mapping[str, Any], context: Context
) -> Detector:
    from rumorbench.training.module_adapter import SingleInputDetector

    return SingleInputDetector(context, module_factory, featurizer, featurizer_params)
