"""Converts parameters to the JSON form in which results store and compare them."""

import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from rumorbench._utils.secrets import mask_secret, redact_secrets
from rumorbench.features.versions import drop_credentials
from rumorbench.user_code.source_hash import compute_source_digest

MAX_STORED_LENGTH = 100
"""A longer collection, such as a vocabulary, is stored as its digest."""


def serialize_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return `params` as JSON values, without credentials and with other secrets masked."""
    return dict(
        redact_secrets({name: _to_json_value(value) for name, value in drop_credentials(params).items()}, mask_secret)
    )


def _to_json_value(value: Any) -> Any:
    if getattr(value, "shape", None) == ():  # a numpy scalar
        value = value.item()
    if isinstance(value, PurePath) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping) and len(value) <= MAX_STORED_LENGTH:
        return {str(name): _to_json_value(element) for name, element in value.items()}
    if isinstance(value, list | tuple) and len(value) <= MAX_STORED_LENGTH:
        return list(map(_to_json_value, value))
    return f"{getattr(value, '__name__', type(value).__name__)}#{compute_source_digest([value])[:8]}"
