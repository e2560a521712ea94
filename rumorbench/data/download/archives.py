"""Extracts zip and tar archives. Only regular files inside the output directory are written."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, NamedTuple, cast

MAX_UNPACKED_BYTES = 20 * 1024**3
MAX_MEMBER_COUNT = 1_000_000
# zipfile raises RuntimeError for an encrypted member or an unsupported compression method.
_CORRUPTION_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


class ArchiveError(Exception):
    """An archive cannot be extracted. The caller adds the URL to the message."""


class _ArchiveMember(NamedTuple):
    name: str
    size: int
    is_regular_file: bool
    open: Callable[[], IO[bytes] | None]


class ArchiveExtractor:
    """Extracts archives under one cumulative size limit, so that nested archives cannot exceed it."""

    def __init__(self) -> None:
        self._byte_count = 0
        self._member_count = 0

    def extract(self, archive: Path, output_directory: Path, strip: int = 0, only: str | tuple[str, ...] = "") -> None:
        """Extract the members whose path starts with `only` after `strip` leading directories are removed."""
        try:
            with closing(_iter_members(archive)) as members:
                for member in members:
                    self._enforce_limits(member)
                    parts = PurePosixPath(member.name.replace("\\", "/")).parts
                    if parts[strip:] and "__MACOSX" not in parts and "/".join(parts[strip:]).startswith(only):
                        _write_member(member, output_directory, parts[strip:])
        except _CORRUPTION_ERRORS as error:
            raise ArchiveError(f"{archive.name} cannot be extracted: {error}") from error

    def _enforce_limits(self, member: _ArchiveMember) -> None:
        """Add `member` to the totals. Its declared size is reliable, because neither library reads beyond it."""
        self._byte_count += member.size
        self._member_count += 1
        if self._byte_count > MAX_UNPACKED_BYTES or self._member_count > MAX_MEMBER_COUNT:
            raise ArchiveError(f"the extracted size exceeds {MAX_UNPACKED_BYTES:,} bytes or {MAX_MEMBER_COUNT:,} files")


def _write_member(member: _ArchiveMember, output_directory: Path, parts: tuple[str, ...]) -> None:
    if any(part == ".." or PureWindowsPath(part).anchor for part in parts):
        raise ArchiveError(f"{member.name!r} would be written outside the dataset directory")
    if not member.is_regular_file:
        raise ArchiveError(f"{member.name!r} is a link or a device")
    output_path = output_directory.joinpath(*parts)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    with cast(IO[bytes], member.open()) as content, output_path.open("wb") as file:
        shutil.copyfileobj(content, file)


def _iter_members(archive: Path) -> Generator[_ArchiveMember]:
    """Yield each non-directory member. The format is detected from the content, because suffixes can be wrong."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for entry in tar:
                if not entry.isdir():
                    yield _ArchiveMember(entry.name, entry.size, entry.isreg(), partial(tar.extractfile, entry))
            # tarfile treats a corrupt header as the end, and does not read up to the compressor's checksum.
            if tar.fileobj.read(1024**2).strip(b"\0"):
                raise tarfile.ReadError("a member header is corrupt")
    elif zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zip_file:
            for info in zip_file.infolist():
                if not info.filename.endswith(("/", "\\")):
                    is_link = stat.S_ISLNK(info.external_attr >> 16)
                    yield _ArchiveMember(info.filename, info.file_size, not is_link, partial(zip_file.open, info))
    else:
        raise ArchiveError(f"{archive.name} is not a complete zip or tar archive; RAR and 7z require an external tool")
