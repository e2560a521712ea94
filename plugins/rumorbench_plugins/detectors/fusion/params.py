"""Default hyperparameters and search spaces of `fusion`."""

from typing import Annotated

from rumorbench import Params, Range
from rumorbench_plugins.detectors.param_types import DEFAULT_MAX_POSTS, Count, Positive


class FusionParams(Params, frozen=True):
    """Hyperparameters of `fusion`."""

    posts: Count = DEFAULT_MAX_POSTS
    topics: Annotated[Count, Range(3, 10, log=True)] = 5
    """The number of k-means clusters that serve as pseudo-events."""
    ridge: Annotated[Positive, Range(0.2, 5.0, log=True)] = 1.0
    """A factor on each kernel expert's ridge penalty."""
    kernel_items: Count = 8000
    """The maximum number of training items for the kernel experts."""
