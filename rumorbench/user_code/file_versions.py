"""Converts recorded file accesses to entries of a result's `used` mapping, and checks such entries later.

read:LOCATION           the content of a file or a directory
exists:LOCATION         whether it exists
list:LOCATION|PATTERN   the names in a directory that match a glob pattern

Results are shared, so a LOCATION is never an absolute path. It has one of three forms:

data/words.txt            relative to the working directory; the version ends with its original location
<MODULE>/data/words.txt   relative to the directory of one of the user's modules
<ALIAS>/words.txt         in a directory whose path is stored only in the user's state directory
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rumorbench._utils.dependency_key import DependencyKey, DependencyType
from rumorbench._utils.file_hash import compute_path_digest
from rumorbench._utils.files import compute_digest, write_atomically
from rumorbench._utils.secrets import compute_keyed_digest, get_state_directory, is_secret_file
from rumorbench.user_code.file_recorder import FileRecorder, list_matches, normalize_path
from rumorbench.user_code.file_tracing import FileAccess
from rumorbench.user_code.module_lookup import find_module_file

_ABSENT = "absent"
_MODIFIED = "modified-after-read"
_ANCHORED_LOCATION = re.compile(r"<([\w.-]+)>/(.*)", re.DOTALL)
_ALIAS = re.compile(r"[0-9a-f]{16}")


def compute_file_versions(recorder: FileRecorder, module_names: Iterable[str]) -> dict[str, str]:
    """Return the entries for the inputs in `recorder`, located relative to `module_names` where possible."""
    anchors = {name: directory for name in sorted(module_names) if (directory := _find_module_directory(name))}
    versions = {}
    for access, is_modified in recorder.list_inputs().items():
        version = _MODIFIED if is_modified else _compute_version(access)
        location = _format_location(access.path, anchors, recorder.working_directory)
        if recorder.is_relative(access.path):
            version = f"{version} {location}"
            location = access.path.relative_to(recorder.working_directory, walk_up=True).as_posix()
        key = access.kind.format_key(f"{location}|{access.pattern}" if access.kind is DependencyType.LIST else location)
        versions[_escape_surrogates(key)] = _escape_surrogates(version)
    return versions


def refresh_file_version(key: str, version: str, use_original_location: bool) -> str:
    """Return the version that the entry (`key`, `version`) has now.

    With `use_original_location`, a relative path that matches nothing in this working directory is looked up
    where the job found it.
    """
    kind, location = DependencyKey.from_string(key)
    location, _, pattern = location.rpartition("|") if kind is DependencyType.LIST else (location, "", "")
    _, separator, original_location = version.partition(" ")
    if (path := _resolve_location(location)) is None:
        return "unresolved"
    current_version = _compute_version(FileAccess(kind, path, pattern))
    if (
        current_version == _ABSENT
        and use_original_location
        and separator
        and (path := _resolve_location(original_location))
    ):
        current_version = _compute_version(FileAccess(kind, path, pattern))
    return f"{current_version}{separator}{original_location}"


def _compute_version(access: FileAccess) -> str:
    if not os.path.exists(access.path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return _ABSENT
    if access.kind is DependencyType.LIST:
        return compute_digest(list(map(ascii, matches))) if (matches := list_matches(access)) else _ABSENT
    if access.kind is DependencyType.EXISTS:
        return "present"
    content = compute_path_digest(access.path).replace(" ", "-")
    return compute_keyed_digest(content) if is_secret_file(access.path) else content


def _escape_surrogates(text: str) -> str:
    """Escape the surrogates of a file name that is not UTF-8, which JSON cannot encode."""
    return text.encode(errors="backslashreplace").decode()


def _find_module_directory(name: str) -> Path | None:
    file = find_module_file(name) if name != "__main__" else None  # another program has another __main__
    return normalize_path(file).parent if file else None


def _format_location(path: Path, anchors: dict[str, Path], working_directory: Path) -> str:
    for name, directory in anchors.items():
        is_in_project = path.is_relative_to(working_directory) and directory.is_relative_to(working_directory)
        if path.is_relative_to(directory) or (is_in_project and working_directory.name):
            return f"<{name}>/{path.relative_to(directory, walk_up=True).as_posix()}"
    directory, name = (path, ".") if path.is_dir() else (path.parent, path.name)
    alias = compute_keyed_digest(ascii(str(directory)))
    if not _get_alias_file(alias).exists():
        write_atomically(_get_alias_file(alias), os.fsencode(directory))
    return f"<{alias}>/{name}"


def _resolve_location(location: str) -> Path | None:
    if (match := _ANCHORED_LOCATION.fullmatch(location)) is None:
        return Path(location)
    anchor, relative_path = match.groups()
    if not _ALIAS.fullmatch(anchor):
        directory = _find_module_directory(anchor)
        return directory / relative_path if directory else None
    file = _get_alias_file(anchor)
    return Path(os.fsdecode(file.read_bytes()), relative_path) if file.exists() else None


def _get_alias_file(alias: str) -> Path:
    return get_state_directory() / "directories" / alias
