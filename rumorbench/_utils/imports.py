"""Import of the code that a spec names, as a callable or as "module:name"."""

import pkgutil
from collections.abc import Callable
from typing import Any


def resolve_target(target: Callable[..., Any] | str) -> Callable[..., Any]:
    """Return `target` if it is a callable, and otherwise import "module:name"."""
    function: Callable[..., Any] = pkgutil.resolve_name(target) if isinstance(target, str) else target
    return function
