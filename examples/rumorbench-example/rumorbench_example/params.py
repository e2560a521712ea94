"""The hyperparameters: the defaults that `--set` overrides, and the search space of `--tune`."""

from typing import Annotated

from rumorbench import Params, Range


class ShoutingParams(Params, frozen=True):
    """`c` is the inverse regularization strength."""

    c: Annotated[float, Range(0.01, 100.0, log=True)] = 1.0
