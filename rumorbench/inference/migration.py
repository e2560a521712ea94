"""Unpickles a saved model of format 1 into today's classes, as the table in `format_1.yaml` describes."""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from rumorbench._utils.imports import resolve_target
from rumorbench.inference.unpickling import ModelUnpickler

MODEL_FORMAT_VERSION = 2
TABLE_PATH = Path(__file__).with_name("format_1.yaml")
_TORCH_REGISTRIES = ("_modules", "_parameters", "_buffers")


class NameChange(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What changed in a class or a function. The header of `format_1.yaml` describes the fields."""

    name: str | None = None
    attributes: dict[str, str] = {}
    converter: str | None = None


class ModuleChange(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What changed in a module. The header of `format_1.yaml` describes the fields."""

    module: str | None = None
    names: dict[str, NameChange] = {}


class GensimPlaceholder:
    """Stands in for any gensim class or function, and only holds the pickled attributes."""

    def __init__(self, *arguments: Any) -> None:
        pass


@cache
def load_table() -> dict[str, ModuleChange]:
    """Return the changes since format 1, by old module name."""
    return msgspec.yaml.decode(TABLE_PATH.read_bytes(), type=dict[str, ModuleChange])


def migrate_target(target: str) -> str:
    """Return today's "module:name" for the format 1 `target`, whose name may be "Class.method"."""
    module, _, qualified_name = target.partition(":")
    name, dot, member = qualified_name.partition(".")
    module_change = load_table().get(module, ModuleChange())
    change = module_change.names.get(name, NameChange())
    moved_to, _, new_name = (change.name or name).rpartition(":")
    return f"{moved_to or module_change.module or module}:{new_name}{dot}{change.attributes.get(member, member)}"


@cache
def _index_changes_by_new_target() -> dict[str, NameChange]:
    return {
        migrate_target(f"{module}:{name}"): change
        for module, module_change in load_table().items()
        for name, change in module_change.names.items()
    }


def _rename_attributes(state: dict[str, Any], new_names: dict[str, str]) -> dict[str, Any]:
    """Rename the keys of `state` and of torch's registries in it. Their order is the order of a module's layers."""
    return {
        new_names.get(name, name): _rename_attributes(value, new_names) if name in _TORCH_REGISTRIES else value
        for name, value in state.items()
    }


def _migrate_state(object_type: type, state: Any) -> Any:
    changes = _index_changes_by_new_target()
    for base in reversed(object_type.__mro__):
        change = changes.get(f"{base.__module__}:{base.__qualname__}", NameChange())
        if change.attributes:
            state = _rename_attributes(state, change.attributes)
        if change.converter:
            state = resolve_target(change.converter)(state)
    return state


def _import_migrated_module(name: str) -> ModuleType | None:
    """Import a module for by-value code. Return None for a submodule of ours that no longer exists.

    For code that uses the package `rumorbench`, cloudpickle also imports each submodule that is named like any of
    the code's attributes, such as `rumorbench.data.columns` for `self.data.columns`. The code never uses those.
    """
    try:
        return import_module(load_table().get(name, ModuleChange()).module or name)
    except ModuleNotFoundError:
        if name.startswith("rumorbench."):
            return None
        raise


class _Format1Unpickler(ModelUnpickler):
    """Applies the table to each name and to each object's state. It never imports gensim."""

    def find_class(self, module: str, name: str, /) -> Any:
        """Return the class or function that was `name` in `module`."""
        if module.partition(".")[0] == "gensim":
            return GensimPlaceholder
        if (module, name) == ("cloudpickle.cloudpickle", "subimport"):
            return _import_migrated_module
        return super().find_class(*migrate_target(f"{module}:{name}").split(":"))

    def load_build(self) -> None:
        """Set the migrated state of the object on the stack."""
        instance, state = self.stack[-2:]
        self.stack[-1] = _migrate_state(type(instance), state)
        super().load_build()


def load_pickle(payload: bytes, format_version: int) -> Any:
    """Unpickle `payload`, which a model of `format_version` holds."""
    return (_Format1Unpickler if format_version == 1 else ModelUnpickler)(payload).load()
