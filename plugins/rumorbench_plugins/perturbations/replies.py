"""The `no-replies` perturbation: an example as it is before its first reply."""

from random import Random

from rumorbench import EditableItem


def remove_replies(item: EditableItem, rng: Random, language: str) -> EditableItem:
    """Remove all replies from `item`."""
    item.replies = []
    return item
