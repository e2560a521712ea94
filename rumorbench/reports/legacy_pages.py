"""Migration of the leaderboard pages that release 0.1 wrote."""

from pathlib import Path

from rumorbench._utils.logging import logger
from rumorbench._utils.output_files import read_page

# Every page or figure of release 0.1 contains one of these byte strings. They identify that release's file format, so
# they must not follow changes to the current page text.
_RELEASE_0_1_SIGNATURES = (b"The bundled detectors were developed on validation parts", b"<!-- seal ")


def back_up_legacy_pages(directory: Path) -> None:
    """Move the pages that release 0.1 wrote in `directory` to its subdirectory `boards-0.1`.

    They have no checksum footer that would reveal a user's edits, so they are not overwritten.
    """
    manifest_path = directory / "results" / "boards.txt"
    listed_names = set(manifest_path.read_text("utf-8", "replace").split()) if manifest_path.is_file() else set()
    backup_directory = directory / "boards-0.1"
    has_moved_pages = False
    for path in [*directory.glob("*.md"), *directory.glob("*.html"), *directory.glob("figures/*.svg")]:
        name = path.relative_to(directory).as_posix()
        backup_path = backup_directory / name
        if name in listed_names and not backup_path.exists() and _is_legacy_page(path):
            backup_path.parent.mkdir(parents=True, exist_ok=True)
            path.rename(backup_path)
            has_moved_pages = True
    if has_moved_pages:
        logger.info(f"Moved the pages that rumorbench 0.1 wrote to {backup_directory}.")


def _is_legacy_page(path: Path) -> bool:
    has_checksum_footer = read_page(path) is not None
    return not has_checksum_footer and any(signature in path.read_bytes() for signature in _RELEASE_0_1_SIGNATURES)
