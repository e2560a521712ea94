"""Installs a dataset's archives into its directory. Existing files are never modified."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock

from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.files import compute_digest
from rumorbench._utils.secrets import redact_secrets
from rumorbench.data.download.archives import ArchiveError, ArchiveExtractor
from rumorbench.data.download.http import download_file
from rumorbench.data.download.spec import Download, has_marker_file


def list_missing_downloads(downloads: list[Download], directory: Path, marker: str) -> list[Download]:
    """Return the `downloads` whose marker is not in `directory`. `marker` is the dataset's default marker."""
    return [download for download in downloads if not has_marker_file(directory, download.marker or marker)]


def install_downloads(downloads: list[Download], directory: Path, marker: str) -> None:
    """Download and extract the missing `downloads` into `directory`.

    `directory` is modified only after every archive is extracted. Until then, archives are retained for a retry.
    """
    work_directory = directory.with_name(f".{directory.name}.download")
    staging_directory = work_directory / "scratch"
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_name(f".{directory.name}.lock")):
        if not (missing_downloads := list_missing_downloads(downloads, directory, marker)):
            return
        shutil.rmtree(staging_directory, ignore_errors=True)  # left over from a killed process
        staging_directory.mkdir(parents=True)
        try:
            for index, download in enumerate(missing_downloads):
                archive = _fetch_archive(download, work_directory)
                try:
                    extracted_directory = _extract_archive(
                        archive, staging_directory / str(index), download, download.marker or marker
                    )
                except (ArchiveError, OSError) as error:
                    raise RumorbenchError(
                        f"{redact_secrets(download.url)}: {error}. The archive is kept as {archive}. "
                        f"Extract it into {directory} manually, or delete it to download it again"
                    ) from error
                _merge_directory(extracted_directory, staging_directory / "all", marker)
            _merge_directory(staging_directory / "all", directory, marker)
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)
        shutil.rmtree(work_directory)


def _fetch_archive(download: Download, work_directory: Path) -> Path:
    path = work_directory / (
        compute_digest(download.url, download.sha256) + PurePosixPath(urlsplit(download.url).path).suffix
    )
    if not path.exists():
        download_file(download.url, path, download.sha256)
    return path


def _extract_archive(archive: Path, staging_directory: Path, download: Download, marker: str) -> Path:
    """Return the directory of the extracted files. Some archives exist with and without a top-level directory."""
    for strip in (download.strip, download.strip + 1):
        extracted_directory, extractor = staging_directory / str(strip), ArchiveExtractor()
        extractor.extract(archive, extracted_directory, strip, download.only)
        for nested_archive in [path for pattern in download.nested for path in extracted_directory.glob(pattern)]:
            extractor.extract(nested_archive, nested_archive.parent)
            nested_archive.unlink()
        if has_marker_file(extracted_directory, marker):
            return extracted_directory
        shutil.rmtree(extracted_directory, ignore_errors=True)
    raise ArchiveError(f"the archive does not contain {marker or 'any file'}")


def _merge_directory(extracted_directory: Path, directory: Path, marker: str) -> None:
    """Move the extracted files into `directory`, the marker last, so that an interrupted move is detectable."""
    marker_paths = list(extracted_directory.glob(marker or "*"))
    moves = sorted(
        _plan_moves(extracted_directory, directory),
        key=lambda move: any(path.is_relative_to(move[0]) for path in marker_paths),
    )
    for source_path, target_path in moves:
        shutil.move(source_path, target_path)


def _plan_moves(source_path: Path, target_path: Path) -> Iterator[tuple[Path, Path]]:
    if not os.path.lexists(target_path):
        yield source_path, target_path
    elif source_path.is_dir() and target_path.is_dir():
        for path in source_path.iterdir():
            yield from _plan_moves(path, target_path / path.name)
    elif not (source_path.is_file() and target_path.is_file() and filecmp.cmp(source_path, target_path, shallow=False)):
        raise RumorbenchError(f"{target_path} differs from the downloaded file of the same name. Move it and retry")
