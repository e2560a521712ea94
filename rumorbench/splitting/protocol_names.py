"""Parsing of the protocol names that have an argument: "file:PATH" and "transfer:NAME"."""

import os
from pathlib import Path

FILE_PREFIX = "file:"


def is_external_split(protocol: str) -> bool:
    """Return whether `protocol` names a split file or directory."""
    return protocol.startswith(FILE_PREFIX)


def get_split_path(protocol: str) -> Path:
    """Return PATH of "file:PATH". A shell does not expand ~ after the prefix, so this function does."""
    return Path(os.path.expanduser(protocol.removeprefix(FILE_PREFIX)))  # noqa: PTH111 (Path raises on ~unknown)


def get_stored_protocol_name(protocol: str) -> str:
    """Return the name under which results store `protocol`. It keeps only the last component of a path."""
    if not is_external_split(protocol):
        return protocol
    return FILE_PREFIX + Path(os.path.abspath(get_split_path(protocol))).name  # noqa: PTH100 (keeps a symlink's name)


def get_train_dataset_name(protocol: str) -> str:
    """Return NAME of "transfer:NAME", or "" for any other protocol."""
    protocol_name, _, argument = protocol.partition(":")
    return argument if protocol_name == "transfer" else ""
