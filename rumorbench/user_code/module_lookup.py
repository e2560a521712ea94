"""Lookup of a module's source without importing it, and detection of edits made after the import."""

import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any

import psutil

from rumorbench._utils.errors import RumorbenchError
from rumorbench.user_code.ast_hash import parse_module
from rumorbench.user_code.import_hook import InMemorySourceLoader, ModuleSource
from rumorbench.user_code.modules import get_module_file

_CLOCK_TOLERANCE_SECONDS = 2.0
_DIGEST_ATTRIBUTE = "_rumorbench_digest"
"""Set on a module's spec, which a reload replaces: the digest of its text when it was first hashed."""


def find_module_file(name: str) -> Path | None:
    """Return the file that `import name` has loaded or would load."""
    if name in sys.modules:
        origin = get_module_file(sys.modules[name])
    else:
        spec = _find_spec(name)
        origin = spec.origin if spec and spec.has_location else None
    return Path(origin) if origin and Path(origin).is_file() else None


def _find_spec(name: str) -> ModuleSpec | None:
    """Return the spec of the module `name`. Unlike `importlib.util.find_spec`, do not import its parents."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent, _, child = name.rpartition(".")
    if not parent:
        return find_spec(name) if name else None
    parent_spec = _find_spec(parent)
    # Use the last name component only: iterating a namespace package's path requires its parent to be imported.
    directories = (
        getattr(parent_spec.submodule_search_locations, "_path", parent_spec.submodule_search_locations)
        if parent_spec
        else None
    )
    return PathFinder.find_spec(child, list(directories)) if directories else None


def get_running_source(namespace: Mapping[str, Any]) -> ModuleSource | None:
    """Return the source of the module with the globals `namespace`, or None for a notebook or rewritten code."""
    loader = namespace.get("__loader__")
    if isinstance(loader, InMemorySourceLoader):
        return loader.source
    if type(loader) is not SourceFileLoader or not (file := Path(loader.path)).is_file():
        return None
    source = ModuleSource(file.absolute(), file.read_bytes())
    syntax = parse_module(source.text)
    if spec := namespace.get("__spec__"):
        if vars(spec).setdefault(_DIGEST_ATTRIBUTE, syntax.digest) != syntax.digest:
            raise _build_modified_error(file)
        if _is_modified_since_process_start(file):
            loaded_constants = {name: namespace.get(name, value) for name, value in syntax.constants.items()}
            if loaded_constants != syntax.constants and namespace.get("__name__") != "__main__":
                raise _build_modified_error(file)
    return source


def validate_code_is_current(code: CodeType, source: ModuleSource) -> None:
    """Raise if the file of `source` was edited and no longer compiles to `code`."""
    if _is_modified_since_process_start(source.file) and code not in parse_module(source.text).code_objects:
        raise _build_modified_error(source.file)


def _is_modified_since_process_start(file: Path) -> bool:
    try:
        stat = file.stat()
    except OSError:
        return False
    return bool(max(stat.st_mtime, stat.st_ctime) > psutil.Process().create_time() - _CLOCK_TOLERANCE_SECONDS)


def _build_modified_error(file: Path) -> RumorbenchError:
    return RumorbenchError(
        f"{file} was modified after this Python process imported it. Restart Python to run the new code"
    )
