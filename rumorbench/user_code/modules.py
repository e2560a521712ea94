"""Classification of modules as user code, libraries, the harness or bundled plugins."""

import functools
import linecache
import sys
import traceback
from pathlib import Path
from typing import Any

from rumorbench._utils.distributions import is_library_file
from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.secrets import scrub_secrets

CORE_PACKAGE = "rumorbench"
BUNDLED_PACKAGE = "rumorbench_plugins"


def get_top_level_package(module: str) -> str:
    """Return the top-level package of `module`, a dotted name or "module:name"."""
    return module.partition(":")[0].partition(".")[0]


def is_bundled(target: Any) -> bool:
    """Return whether `target`, a callable or "module:name", ships with rumorbench."""
    if isinstance(target, functools.partial):  # a partial of a harness function wraps a user's model
        return get_top_level_package(getattr(target.func, "__module__", None) or "") == BUNDLED_PACKAGE
    module = target if isinstance(target, str) else getattr(target, "__module__", None) or ""
    return get_top_level_package(module) in (CORE_PACKAGE, BUNDLED_PACKAGE)


def is_user_module(module: str, file: str | Path | None) -> bool:
    """Return whether `module`, loaded from `file`, is user code. Without a file, only `__main__` is."""
    if get_top_level_package(module) in (CORE_PACKAGE, BUNDLED_PACKAGE):
        return False
    if file is None:
        return module == "__main__"
    if is_library_file(str(file)):
        return False
    # A library may generate submodules in a temporary directory, as PyTorch Geometric does.
    package_file = get_module_file(sys.modules.get(get_top_level_package(module))) if "." in module else None
    return not (package_file and is_library_file(package_file))


def list_loaded_user_modules() -> dict[str, Path]:
    """Return the file of each user module that this process has imported."""
    modules = sys.modules.copy()
    # Most of the several thousand modules are submodules of a few libraries, so exclude those by package first.
    packages = {name: get_module_file(module) for name, module in modules.items() if "." not in name}
    libraries = {name for name, file in packages.items() if file and is_library_file(file)}
    files = {
        name: get_module_file(module) for name, module in modules.items() if name.partition(".")[0] not in libraries
    }
    return {
        name: Path(file) for name, file in files.items() if file and is_user_module(name, file) and Path(file).is_file()
    }


def get_module_file(module: object) -> str | None:
    """Return `module.__file__` without `getattr`, which would trigger the imports of a lazy module."""
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return file if isinstance(file, str) else None


def describe_error(error: BaseException) -> str:
    """Return one line with `error` and the innermost line of user code in its traceback."""
    message = error.msg if isinstance(error, SyntaxError) else " ".join(str(error).split())
    if not isinstance(error, RumorbenchError):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
    if location := _find_user_code_location(error):
        file, line_number = location
        linecache.checkcache(file)
        text = linecache.getline(file, line_number).strip()
        message += f" ({_format_path(Path(file))}, line {line_number}{f': {text}' if text else ''})"
    return scrub_secrets(message, {})


def _find_user_code_location(error: BaseException) -> tuple[str, int] | None:
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return error.filename, error.lineno
    for frame, line_number in reversed(list(traceback.walk_tb(error.__traceback__))):
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if is_user_module(module, file if "__file__" in frame.f_globals else None) and not file.startswith("<frozen"):
            return file, line_number
    return None


def _format_path(file: Path) -> str:
    """Return `file` without any directory above the working directory, because leaderboards display it."""
    return file.relative_to(Path.cwd()).as_posix() if file.is_relative_to(Path.cwd()) else file.name
