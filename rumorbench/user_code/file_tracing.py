"""Reports the file accesses of the user's code, through the interpreter's audit and monitoring events.

Audit events cover all that Python opens or lists. Existence checks, and readers in compiled libraries such as pyarrow,
raise none. For those, the first argument of the calls in the user's own functions is inspected.
"""

import functools
import glob
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import CodeType, FrameType, MethodDescriptorType, MethodType, ModuleType
from typing import Any, Literal, NamedTuple, Protocol
from urllib.parse import unquote, urlsplit

from rumorbench._utils.dependency_key import DependencyType
from rumorbench.user_code.modules import (
    BUNDLED_PACKAGE,
    CORE_PACKAGE,
    get_module_file,
    get_top_level_package,
    is_user_module,
)

_TOOL_ID = 4  # sys.monitoring reserves 0, 1, 2 and 5
_EVENTS = sys.monitoring.events
_AUDIT_EVENTS = frozenset(
    ("open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "glob.glob/2", "pathlib.Path.glob", "sqlite3.connect")
)
_EXISTENCE_CHECKS = (os.path.exists, os.path.isfile, os.path.isdir, Path.exists, Path.is_file, Path.is_dir)
_WORKING_DIRECTORY_FUNCTIONS = (
    *(os.getcwd, os.path.abspath, os.path.realpath),
    *(vars(Path)["cwd"].__func__, Path.absolute, Path.resolve),
)
_CODE_READERS = ("importlib._bootstrap", "importlib.metadata", "linecache")
"""These read source files and package metadata, which the source digest covers."""


class FileAccess(NamedTuple):
    """A read of the content of `path`, a check that it exists, or a listing of its entries that match `pattern`."""

    kind: DependencyType
    path: Path
    pattern: str = ""


class FileAccessListener(Protocol):
    """Receives file accesses, with the paths as the caller passed them."""

    def add_input(self, access: FileAccess, may_write: bool, via_library: bool) -> None:
        """Register a read, an existence check or a listing."""

    def add_output(self, path: Path) -> None:
        """Register a file or directory that the code creates or overwrites."""

    def note_working_directory_use(self) -> None:
        """Register that the code builds absolute paths from the working directory."""


@contextmanager
def trace_files(listener: FileAccessListener) -> Iterator[None]:
    """Report the accesses of all threads to `listener` during the block. Blocks may nest."""
    listeners = _get_tracer().listeners
    if not listeners:
        sys.monitoring.set_events(_TOOL_ID, _EVENTS.PY_START)
        sys.monitoring.restart_events()
    listeners.append(listener)
    try:
        yield
    finally:
        listeners.remove(listener)
        if not listeners:
            sys.monitoring.set_events(_TOOL_ID, _EVENTS.NO_EVENTS)


def get_outermost_listener() -> FileAccessListener | None:
    """Return the listener of the outermost `trace_files` block that is active."""
    return next(iter(_get_tracer().listeners), None)


class _Tracer:
    """An audit hook cannot be removed, so a process has one tracer, which is idle while it has no listener."""

    def __init__(self) -> None:
        self.listeners: list[FileAccessListener] = []

        def handle_event(event: str, arguments: tuple[Any, ...]) -> None:  # faster than a bound method
            if event in _AUDIT_EVENTS and self.listeners:
                # For an invalid path, the audited call raises its own error.
                with suppress(OSError, TypeError, ValueError):
                    self._handle_audit_event(event, arguments, sys._getframe(1))

        sys.addaudithook(handle_event)
        sys.monitoring.use_tool_id(_TOOL_ID, CORE_PACKAGE)
        sys.monitoring.register_callback(_TOOL_ID, _EVENTS.PY_START, self._handle_function_start)
        sys.monitoring.register_callback(_TOOL_ID, _EVENTS.CALL, self._handle_call)

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        if output := _parse_output(event, arguments):
            for listener in self.listeners:
                listener.add_output(output)
        elif (caller := _classify_caller(frame)) != "ignored" and (access := _parse_input(event, arguments, frame)):
            may_write = event == "sqlite3.connect" or (event == "open" and bool(arguments[2] & os.O_RDWR))
            for listener in self.listeners:
                listener.add_input(access, may_write, via_library=caller == "library")

    def _handle_function_start(self, code: CodeType, offset: int) -> object:
        if _is_user_frame(sys._getframe(1)):
            sys.monitoring.set_local_events(_TOOL_ID, code, _EVENTS.CALL)
        return sys.monitoring.DISABLE

    def _handle_call(self, code: CodeType, offset: int, function: Any, argument: Any) -> object:
        """Report a call. Disable each call site that takes no path, so that it costs one callback."""
        if self.listeners:
            with suppress(OSError, TypeError, ValueError):
                if self._report_call(function, argument):
                    return None
        return sys.monitoring.DISABLE

    def _report_call(self, function: Any, argument: Any) -> bool:
        is_path = issubclass(type(argument), str | os.PathLike)
        if _is_one_of(function, _WORKING_DIRECTORY_FUNCTIONS):
            if not is_path or not Path(argument).is_absolute():
                for listener in self.listeners:
                    listener.note_working_directory_use()
        elif is_path and (access := _parse_call(function, argument)):
            for listener in self.listeners:
                listener.add_input(access, may_write=True, via_library=False)
        else:
            return False
        return True


_get_tracer = functools.cache(_Tracer)


def _parse_path(value: Any) -> Path:
    """Convert `value` to a path. Raise `TypeError` for a file descriptor."""
    return Path(os.fsdecode(value))


def _parse_output(event: str, arguments: tuple[Any, ...]) -> Path | None:
    """Return the file or directory that `event` creates or overwrites."""
    match event, arguments:
        case "open", (path, _, flags) if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            # tempfile passes the parent directory as the name of the file.
            return None if _parse_path(path).is_dir() else _parse_path(path)
        case ("os.mkdir", (path, _, -1)) if not _parse_path(path).exists():
            return _parse_path(path)
        case "os.rename", (_, path, _, -1):
            return _parse_path(path)
    return None


def _parse_input(event: str, arguments: tuple[Any, ...], frame: FrameType) -> FileAccess | None:
    match event, arguments:
        # With no mode it is os.open, whose path may be relative to a directory descriptor.
        case "open", (path, mode, _) if _parse_path(path).is_file() or (mode and not _parse_path(path).exists()):
            return FileAccess(DependencyType.READ, _parse_path(path))
        case "sqlite3.connect", (database,) if (name := os.fsdecode(database)) not in ("", ":memory:"):
            return FileAccess(
                DependencyType.READ, Path(unquote(urlsplit(name).path) if name.startswith("file:") else name)
            )
        # A glob reports its pattern, which is narrower than the directories that it scans.
        case "os.listdir" | "os.scandir", (path,) if not _is_glob_frame(frame):
            return FileAccess(DependencyType.LIST, _parse_path(path or "."), "*")
        case "pathlib.Path.glob", (directory, pattern):
            return FileAccess(DependencyType.LIST, Path(directory), os.fspath(pattern))
        case "glob.glob/2", (pattern, _, root_directory, _):
            parts = _parse_path(pattern).parts
            index = next((index for index, part in enumerate(parts) if glob.has_magic(part)), len(parts) - 1)
            return FileAccess(
                DependencyType.LIST,
                _parse_path(root_directory or ".").joinpath(*parts[:index]),
                "/".join(parts[index:]),
            )
    return None


def _parse_call(function: Any, argument: str | os.PathLike[str]) -> FileAccess | None:
    if _is_one_of(function, _EXISTENCE_CHECKS):
        return FileAccess(DependencyType.EXISTS, Path(argument))
    if not _is_library_function(function):
        return None
    # A string may be any text, so it counts only if it names an existing path and is not mere punctuation.
    is_path = not isinstance(argument, str) or (argument.strip("./\\ ") and Path(argument).exists())
    return FileAccess(DependencyType.READ, Path(argument)) if is_path else None


def _is_one_of(function: Any, candidates: tuple[Any, ...]) -> bool:
    unbound = function.__func__ if isinstance(function, MethodType) else function
    return any(unbound is candidate for candidate in candidates)


def _is_library_function(function: Any) -> bool:
    if isinstance(function, MethodDescriptorType):  # its argument is the receiver, as in `text.lower()`
        return False
    name = getattr(function, "__module__", None)
    if name is None and not isinstance(receiver := getattr(function, "__self__", None), ModuleType | None):
        name = getattr(receiver, "__module__", type(receiver).__module__)
    package = get_top_level_package(str(name))
    is_excluded = package in sys.stdlib_module_names or package in (CORE_PACKAGE, BUNDLED_PACKAGE)
    return not is_excluded and not is_user_module(package, get_module_file(sys.modules.get(package)))


def _is_user_frame(frame: FrameType) -> bool:
    return is_user_module(str(frame.f_globals.get("__name__")), frame.f_globals.get("__file__"))


def _is_glob_frame(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") == "glob"


def _classify_caller(innermost: FrameType) -> Literal["user", "library", "ignored"]:
    """Classify the frame that accesses a file. The harness and the import system are "ignored"."""
    frame: FrameType | None = innermost
    via_library = False
    while frame and not _is_user_frame(frame):
        module = str(frame.f_globals.get("__name__"))
        if get_top_level_package(module) in (CORE_PACKAGE, BUNDLED_PACKAGE) or module.startswith(_CODE_READERS):
            return "ignored"
        via_library |= get_top_level_package(module) not in sys.stdlib_module_names
        frame = frame.f_back
    return "library" if via_library or frame is None else "user"
