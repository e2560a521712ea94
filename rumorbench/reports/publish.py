"""Writes the leaderboards of a results directory, or checks that they match its results."""

import difflib
from collections.abc import Container, Iterator
from pathlib import Path

from rumorbench._utils.errors import format_truncated
from rumorbench._utils.logging import logger
from rumorbench._utils.output_files import read_page, remove_page, write_page
from rumorbench.reports import figures
from rumorbench.reports.dataset_pages import build_leaderboard_pages
from rumorbench.reports.detector_pages import build_detector_pages
from rumorbench.reports.document import Figure
from rumorbench.reports.html import PAGES_DIRECTORY, render_html
from rumorbench.reports.legacy_pages import back_up_legacy_pages
from rumorbench.reports.markdown import render_markdown
from rumorbench.results.rankings import Ranking
from rumorbench.results.schema import DatasetSet
from rumorbench.results.store import ResultStore


def write_leaderboards(store: ResultStore, rankings: list[Ranking], dataset_sets: list[DatasetSet]) -> None:
    """Write the pages and figures of `rankings`, and remove obsolete ones. User-modified files are not touched."""
    back_up_legacy_pages(store.output_directory)
    files = _render_files(store.output_directory, rankings, dataset_sets)
    for path in _list_obsolete_files(store.output_directory, files):
        remove_page(path)
    if skipped_paths := [str(path) for path, content in files.items() if not write_page(path, content)]:
        logger.warning(
            f"Did not overwrite your version of {format_truncated(skipped_paths)}. Move it to get the generated page."
        )


def diff_leaderboards(store: ResultStore, rankings: list[Ranking], dataset_sets: list[DatasetSet]) -> Iterator[str]:
    """Yield lines that describe how the files in the directory of `store` differ from a fresh render of `rankings`."""
    files = _render_files(store.output_directory, rankings, dataset_sets)
    for path, content in files.items():
        if read_page(path) == content:
            continue
        yield f"{path} is out of date\n"
        if path.suffix == ".md" and path.is_file():
            actual_lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
            expected_lines = content.decode().splitlines(keepends=True)
            expected_name = f"{path.name} (from the results)"
            yield from difflib.unified_diff(actual_lines, expected_lines, path.name, expected_name, n=1)
    yield from (f"{path} has no results\n" for path in _list_obsolete_files(store.output_directory, files))


def _render_files(directory: Path, rankings: list[Ranking], dataset_sets: list[DatasetSet]) -> dict[Path, bytes]:
    """Return the content of every page and figure by path. An up-to-date figure in `directory` is not redrawn."""
    pages = build_leaderboard_pages(rankings, dataset_sets)
    files = {directory / f"{page.name}.md": render_markdown(page).encode() for page in pages}
    for figure in (block for page in pages for block in page.blocks if isinstance(block, Figure)):
        path = directory / "figures" / f"{figure.name}.svg"
        existing_svg = read_page(path) or b""
        files[path] = existing_svg if figures.is_up_to_date(figure, existing_svg) else figures.draw_svg(figure)
    html_files = render_html([*pages, *build_detector_pages(rankings)])
    return files | {directory / path: html.encode() for path, html in html_files.items()}


def _list_obsolete_files(directory: Path, expected_paths: Container[Path]) -> list[Path]:
    """Return the unmodified generated pages and figures in `directory` that are not in `expected_paths`."""
    patterns = "*.md", f"{PAGES_DIRECTORY}/*.html", "figures/*.svg"
    paths = [path for pattern in patterns for path in directory.glob(pattern)]
    return [path for path in paths if path not in expected_paths and read_page(path) is not None]
