"""Safe writing and removal of output files.

A file that the user names as output may be replaced, unless it resolves to an input. Any other file is replaced or
removed only if rumorbench generated it and it is unmodified, which a checksum footer or a directory's manifest shows.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import msgspec

from rumorbench._utils.errors import RumorbenchError, format_truncated
from rumorbench._utils.files import write_atomically
from rumorbench._utils.logging import logger

OUTPUT_MANIFEST_NAME = ".rumorbench-files.json"
_CHECKSUM_PATTERN = re.compile(r"[0-9a-f]{16}")
_MARKUP_SUFFIXES = (".md", ".html", ".svg")


def validate_output_path(path: str | Path, inputs: Iterable[Path]) -> None:
    """Raise if `path` is a directory, one of `inputs`, or inside one of them. Call it before long work, too."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or str(path).endswith(("/", "\\")):
        raise RumorbenchError(f"{path} is a directory; name a file to write")
    for source in inputs:
        if _is_same_file(target, source):
            raise RumorbenchError(f"{path} is the input {source}; name another file to write")
        if source.is_dir() and _is_inside(target, source):
            raise RumorbenchError(f"{path} is inside the input directory {source}; name a file outside it")


def write_output(name: str | Path, content: bytes, inputs: Iterable[Path]) -> None:
    """Write `content` atomically to the output file that the user named."""
    validate_output_path(name, inputs)
    path = Path(name)
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        path.write_bytes(content)
    else:
        write_atomically(path.resolve() if path.is_symlink() else path, content)


def write_output_directory(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, which cannot hold a checksum footer, with a manifest. Remove obsolete generated files."""
    if directory.exists() and not directory.is_dir():
        raise RumorbenchError(f"{directory} is a file; name a directory to write into")
    generated_names = list_unmodified_files(directory)
    user_modified_names = [name for name in files if name not in generated_names and os.path.lexists(directory / name)]
    writable_files = {name: content for name, content in files.items() if name not in user_modified_names}
    for name in generated_names - writable_files.keys():
        (directory / name).unlink()
    for name, content in writable_files.items():
        write_atomically(directory / name, content)
    checksums = {name: _compute_checksum(content) for name, content in writable_files.items()}
    write_atomically(directory / OUTPUT_MANIFEST_NAME, msgspec.json.encode(checksums))
    if user_modified_names:
        logger.warning(
            f"Did not overwrite your version of {format_truncated(user_modified_names)} in {directory}. "
            "Move it to get a new one."
        )


def list_unmodified_files(directory: Path) -> set[str]:
    """Return the names of the files in `directory` that still match its manifest."""
    manifest = _read_manifest(directory)
    root = directory.resolve()
    paths = {name: directory / name for name in manifest if (directory / name).resolve().is_relative_to(root)}
    files = {name: path for name, path in paths.items() if path.is_file() and not path.is_symlink()}
    return {name for name, path in files.items() if _compute_checksum(path.read_bytes()) == manifest[name]}


def validate_manifest(directory: Path, file_names: Collection[str]) -> None:
    """Raise if the manifest of `directory`, which may be absent, contains anything but checksums of `file_names`."""
    path = directory / OUTPUT_MANIFEST_NAME
    if not path.is_file():
        return
    manifest = _read_manifest(directory)
    is_valid = all(name in file_names and _CHECKSUM_PATTERN.fullmatch(checksum) for name, checksum in manifest.items())
    if not is_valid or path.read_bytes() != msgspec.json.encode(manifest):
        raise RumorbenchError(f"{path}: is not a manifest of the files in {directory}; delete it")


def _read_manifest(directory: Path) -> dict[str, str]:
    """Return the checksum of each generated file by name. A missing or malformed manifest lists no file."""
    try:
        return msgspec.json.decode((directory / OUTPUT_MANIFEST_NAME).read_bytes(), type=dict[str, str])
    except OSError, UnicodeDecodeError, msgspec.DecodeError:
        return {}


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(_normalize_newlines(content)).hexdigest()[:16]


def _is_same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def _is_inside(target: Path, directory: Path) -> bool:
    if any(_is_same_file(parent, directory) for parent in target.parents):
        return True
    # `directory` may contain a link to `target`.
    return target.exists() and any(_is_same_file(target, file) for file in directory.rglob("*"))


def read_page(path: Path) -> bytes | None:
    """Return the content of an unmodified generated page without its checksum footer, or None for any other file."""
    if path.is_symlink() or not path.is_file():
        return None
    page = _normalize_newlines(path.read_bytes())
    content = page[: -len(_build_footer(path, b""))]
    return content if page == content + _build_footer(path, content) else None


def write_page(path: Path, content: bytes) -> bool:
    """Write a page with a checksum footer. Return False, and write nothing, if `path` is a user's file."""
    content, existing_content = _normalize_newlines(content), read_page(path)
    if existing_content is None and os.path.lexists(path):
        return False
    if existing_content != content:
        write_atomically(path, content + _build_footer(path, content))
    return True


def remove_page(path: Path) -> None:
    """Remove `path` if it is an unmodified generated page."""
    if read_page(path) is not None:
        path.unlink()


def _build_footer(path: Path, content: bytes) -> bytes:
    """Return the checksum footer. It covers the file name, so a renamed copy counts as a user's file."""
    checksum = hashlib.sha256(os.fsencode(path.name) + b"\0" + content).hexdigest()[:16]
    text = f"Written by rumorbench, which leaves this file alone once it is edited. {checksum}"
    return (f"\n<!-- {text} -->\n" if path.suffix in _MARKUP_SUFFIXES else f"\n# {text}\n").encode()


def _normalize_newlines(content: bytes) -> bytes:
    """Replace CRLF, which git checks out on Windows, with LF."""
    return b"\n".join(line.rstrip(b"\r") for line in content.split(b"\n"))
