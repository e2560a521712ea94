"""Rendering of pages as static HTML that needs no server and no network."""

from html import escape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from tabulate import tabulate

from rumorbench.reports.document import INDEX_PAGE_NAME, Grid, Page

PAGES_DIRECTORY = "pages"


def render_html(pages: list[Page]) -> dict[str, str]:
    """Return the HTML of each page, by its path relative to the results directory.

    The index page is self-contained. The other pages load their images from `figures/`.
    """
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"type_name": lambda value: type(value).__name__, "page_path": _get_page_path}
    template = environment.get_template("page.html")
    return {
        _get_page_path(page.name): template.render(page=page, root="" if page.name == INDEX_PAGE_NAME else "../")
        for page in pages
    }


def _get_page_path(page_name: str) -> str:
    return "index.html" if page_name == INDEX_PAGE_NAME else f"{PAGES_DIRECTORY}/{page_name}.html"


def render_notebook(summaries: list[tuple[str, list[Grid], list[str]]]) -> str:
    """Return unstyled HTML for a notebook. Each of `summaries` is a title, its grids and its notes."""
    fragments = []
    for title, grids, notes in summaries:
        fragments.append(f"<p><b>{escape(title)}</b></p>")
        fragments += [tabulate(grid.text_rows, grid.header, "html", disable_numparse=True) for grid in grids]
        fragments += [f"<p>{escape(note)}</p>" for note in notes]
    return "\n".join(fragments)
