"""The spec of a protocol, and the fold specs that it yields."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rumorbench._utils.ragged import Array

type ValidationSplitter = Callable[[Array, object], Array]
"""Takes example indices and a seed component for `Splitter.deal`, and returns the indices of the validation split."""


@dataclass(frozen=True, eq=False)
class Cut:
    """A fold spec, as a protocol yields it. Examples are given as indices in the dataset, or as a boolean mask.

    Attributes:
        test: The test examples.
        train: The examples available for training and validation. By default, all the others.
        valid: The validation examples. By default they are split from `train`.
        carve: The validation splitter, such as `data.carve_new(data.events)`. `--validate` and `--tune` apply it
            again to the rest. By default it takes new stories under a strict protocol, else new texts.
        apart: The groups: a group id for each example of the dataset. An example is excluded from training if its
            group is also in the test or validation split. By default the stories under a strict protocol, else none.
        name: What the fold holds out, such as an event. The leaderboard then gives each fold's score.

    Example:
        `Cut(data.domains == 0, carve=data.carve_new(data.domains), name=data.domain_names[0])`
    """

    test: Array
    _: KW_ONLY
    train: Array | None = None
    valid: Array | None = None
    carve: ValidationSplitter | None = None
    apart: Array | None = None
    name: str = ""


@dataclass(frozen=True)
class ProtocolSpec:
    """The registration of an evaluation protocol. Return it from the hook `rumorbench_protocols`.

    Attributes:
        name: What `-p` takes.
        split: A function, or its "module:name", that gets a `Splitter` and yields a `Cut` for each fold. It raises
            `RumorbenchError` with the reason if the dataset does not suit it.
        summary: One line for `rumorbench list protocols` and the leaderboard.
        strict: Whether the protocol controls leakage. The harness then keeps each story within one of the training,
            validation and test splits, and applies its own decision rule.

    Example:
        ```python
        def split_by_length(data):
            yield Cut(data.posts >= 20)


        ProtocolSpec("long", split_by_length, "Train on short threads, and test on long ones.", strict=True)
        ```
    """

    name: str
    split: Callable[[Any], Iterable[Cut]] | str
    summary: str = ""
    strict: bool = False

    def __post_init__(self) -> None:
        if self.name == "strict" or not re.fullmatch(r"[\w-]+", self.name):
            raise ValueError(f"a protocol's name has letters, digits, - and _, and is not 'strict'; got {self.name!r}")
