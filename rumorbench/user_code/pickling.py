"""Pickling of user objects. Cached pickles are signed with the user's key, so a foreign file is never loaded."""

import functools
import hmac
import io
import pickle
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import cloudpickle
import msgspec

from rumorbench._utils.distributions import ENTRY_POINT_GROUP
from rumorbench._utils.secrets import read_signing_key
from rumorbench.user_code.import_hook import get_loaded_source
from rumorbench.user_code.modules import get_top_level_package, list_loaded_user_modules

_CONSTRAINTS = ("gt", "ge", "lt", "le", "multiple_of", "pattern", "min_length", "max_length", "tz")


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Extends cloudpickle to pickle by value a `Params` class with its constraints, and a function under `@cache`."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, functools._lru_cache_wrapper) and _is_pickled_by_value(value):
            return _restore_cached_function, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, msgspec.Meta):
            return functools.partial(msgspec.Meta, **{name: getattr(value, name) for name in _CONSTRAINTS}), ()
        if isinstance(value, type) and issubclass(value, msgspec.Struct) and _is_pickled_by_value(value):
            return _reduce_struct_class(value)
        return super().reducer_override(value)


def _is_pickled_by_value(value: Any) -> bool:
    module = value.__module__
    is_importable = module != "__main__" and getattr(sys.modules.get(module), value.__qualname__, None) is value
    return not is_importable or module in cloudpickle.list_registry_pickle_by_value()


def _restore_cached_function(function: Any, cache_parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**cache_parameters)(function)


def _reduce_struct_class(struct_type: type[msgspec.Struct]) -> Any:
    fields = msgspec.structs.fields(struct_type)
    field_specs = [
        (field.name, field.type, field.default, field.default_factory, field.encode_name) for field in fields
    ]
    field_names = {*struct_type.__struct_fields__}
    members = {
        name: member
        for name, member in vars(struct_type).items()
        if not name.startswith("__") and name not in field_names
    }
    arguments = (
        struct_type.__name__,
        field_specs,
        struct_type.__bases__,
        struct_type.__module__,
        struct_type.__struct_config__.frozen,
    )
    return _restore_struct_class, arguments, members, None, None, _set_members


def _restore_struct_class(
    name: str, field_specs: list[Any], bases: tuple[type, ...], module: str, frozen: bool
) -> type:
    fields = [
        (field_name, field_type, msgspec.field(default=default, default_factory=factory, name=encode_name))  # type: ignore[call-overload]
        for field_name, field_type, default, factory, encode_name in field_specs
    ]
    return msgspec.defstruct(name, fields, bases=bases, module=module, frozen=frozen)


def _set_members(struct_type: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(struct_type, name, member)


def dumps(value: Any) -> bytes:
    """Pickle `value`, with the code from a notebook, a script or a `--plugin` file by value."""
    with io.BytesIO() as file:
        _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
        return file.getvalue()


def dumps_for_job(value: Any) -> bytes:
    """Pickle `value` with `--plugin` modules by reference, so that the job process executes them again."""
    plugin_modules = [sys.modules[name] for name in cloudpickle.list_registry_pickle_by_value() if name in sys.modules]
    plugin_modules = [module for module in plugin_modules if get_loaded_source(module)]
    for module in plugin_modules:
        cloudpickle.unregister_pickle_by_value(module)
    try:
        return dumps(value)
    finally:
        for module in plugin_modules:
            cloudpickle.register_pickle_by_value(module)


def list_plugin_packages() -> set[str]:
    """Return the top-level packages of the installed plugins."""
    return {get_top_level_package(entry_point.module) for entry_point in entry_points(group=ENTRY_POINT_GROUP)}


def dumps_with_user_code(value: Any) -> bytes:
    """Pickle `value` with user modules by value, so that it loads without their files. Omit installed plugins."""
    excluded_names = {*cloudpickle.list_registry_pickle_by_value(), "__main__"}
    installed_packages = list_plugin_packages()
    user_modules = {
        sys.modules[name]
        for name in list_loaded_user_modules()
        if get_top_level_package(name) not in installed_packages
    }
    modules = [module for module in user_modules if module.__name__ not in excluded_names]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def compute_hmac_signature(entry_name: str, payload: bytes) -> bytes:
    """Return the HMAC of `entry_name` and `payload` under the user's signing key."""
    signer = hmac.new(read_signing_key(), entry_name.encode(), "sha256")
    signer.update(payload)
    return signer.digest()


def dump_signed(directory: Path, entry_name: str, value: Any) -> None:
    """Write a pickle of `value` to `directory`. Its signature covers `entry_name`, so it is invalid elsewhere."""
    payload = dumps(value)
    (directory / "fitted").write_bytes(payload)
    (directory / "signature").write_bytes(compute_hmac_signature(entry_name, payload))


def _read_verified_payload(directory: Path) -> bytes | None:
    payload = (directory / "fitted").read_bytes()
    is_valid = hmac.compare_digest(
        (directory / "signature").read_bytes(), compute_hmac_signature(directory.name, payload)
    )
    return payload if is_valid else None


def has_valid_signature(directory: Path) -> bool:
    """Return whether the pickle in `directory` is signed with this user's key."""
    return _read_verified_payload(directory) is not None


def load_signed(directory: Path) -> Any:
    """Unpickle the value in `directory`. Raise `PermissionError` if its signature is invalid."""
    if (payload := _read_verified_payload(directory)) is None:
        raise PermissionError(f"{directory} has no valid signature from this user's signing key")
    return cloudpickle.loads(payload)
