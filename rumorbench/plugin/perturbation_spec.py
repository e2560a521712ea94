"""The spec of a perturbation, and the example that it changes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass
class EditableItem:
    """A copy of one test example, without its label, for a perturbation to edit and return.

    Attributes:
        text: The source post's text.
        replies: The replies' texts in time order. Each keeps its author, time and parent by its index in the list, so
            edit them in place or truncate the list. It cannot grow.
        image: The image in RGB, if the example has one and the spec has `needs="images"`. With that need, setting it
            to None removes the image.
    """

    text: str
    replies: list[str]
    image: Image | None = None


@dataclass(frozen=True)
class PerturbationSpec:
    """The registration of a perturbation: a meaning-preserving change to test examples.

    Attributes:
        name: The name for `--perturb`.
        change: A function, or its "module:name", called as `change(item, random, language)`. It gets an
            `EditableItem`, a `random.Random` seeded by the item and the run's seed, and a code such as "zh" or "en".
            It returns the changed item.
        summary: One line for `rumorbench list`.
        needs: "images" or "replies", if it applies only to datasets that have them.
        languages: The codes of the languages that it can change. By default, all.

    Example:
        ```python
        def to_uppercase(item, random, language):
            item.text = item.text.upper()
            return item


        PerturbationSpec("shout", to_uppercase, "The source post in capitals.", languages=("en",))
        ```
    """

    name: str
    change: Callable[[EditableItem, Random, str], EditableItem] | str
    summary: str = ""
    needs: Literal["images", "replies"] | None = None
    languages: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.needs not in (None, "images", "replies"):
            raise ValueError(f"the perturbation {self.name!r} can need 'images' or 'replies', not {self.needs!r}")
        if self.name == "all":
            raise ValueError("no perturbation can be named 'all', which selects every perturbation")
