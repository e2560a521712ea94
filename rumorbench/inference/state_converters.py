"""The converters that `format_1.yaml` names for core classes. Each takes an object's state and returns today's."""

from typing import Any

from rumorbench.inference.migration import migrate_target
from rumorbench.user_code.file_recorder import FileRecorder
from rumorbench.user_code.source_hash import CodeHasher, CodeVersion

State = dict[str, Any]


def convert_serialized_detector(state: State) -> State:
    """Mark the nested pickle as format 1, so that it is migrated whenever it is loaded."""
    return state | {"format_version": 1}


def convert_fitted_detector(state: State) -> State:
    """Add `embedded_modules`. Format 1 embedded none."""
    return state | {"embedded_modules": None}


def convert_featurizer_set(state: State) -> State:
    """Add the hasher and the file recorder, and wrap each code digest in a `CodeVersion`."""
    code = {name: CodeVersion(value) if isinstance(value, str) else value for name, value in state["_code"].items()}
    return state | {"hasher": CodeHasher(), "file_recorder": FileRecorder(), "_code": code}


def convert_spec(state: State) -> State:
    """Update `build` where it is a "module:name" string."""
    return state | {"build": migrate_target(state["build"])} if isinstance(state["build"], str) else state


def convert_detector_spec(state: State) -> State:
    """Update `build`, and add `requires`, whose default is not a class attribute."""
    return convert_spec(state) | {"requires": {}}
