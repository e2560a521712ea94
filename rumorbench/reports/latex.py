"""Rendering of tables as LaTeX."""

from collections.abc import Container, Iterator, Sequence

from rumorbench.reports import ranking_summary, verdicts
from rumorbench.reports.document import MISSING_VALUE, Alignment, Grid
from rumorbench.reports.formatting import (
    SCORE_HEADING,
    SPLIT_CHANGE_HEADING,
    format_dataset_title,
    format_number,
    format_ranking_title,
    list_single_seed_labels,
)
from rumorbench.results.rankings import Ranking

_ESCAPE_TABLE = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        **dict.fromkeys(map(chr, [*range(32), 127]), " "),
        MISSING_VALUE: "--",
    }
)
_COLUMN_SPECIFIERS = {"left": "l", "right": "r"}


def escape_latex(text: str) -> str:
    """Escape `text` so that LaTeX prints it literally."""
    escaped = text.translate(_ESCAPE_TABLE)
    # The previous row's \\ would parse a leading [ or * as its argument.
    return "{}" + escaped if text.lstrip().startswith(("[", "*")) else escaped


def render_latex_table(
    caption: str,
    header_rows: Sequence[Sequence[str]],
    rows: Sequence[Sequence[str]],
    alignments: Sequence[Alignment],
    *,
    label: str = "",
    shrink_to_fit: bool = False,
) -> Iterator[str]:
    """Yield the lines of a booktabs table float. `caption` and all cells must already be LaTeX.

    `shrink_to_fit` scales a wide table down to the line width, and requires the graphicx package.
    """
    column_specifiers = "".join(_COLUMN_SPECIFIERS[alignment] for alignment in alignments)
    yield from (r"\begin{table}[tbp]", r"\centering\small")
    yield rf"\caption{{{caption}}}" + (rf"\label{{{label}}}" if label else "")
    if shrink_to_fit:
        yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{{column_specifiers}}}"
    for rule, section_rows in ((r"\toprule", header_rows), (r"\midrule", rows)):
        yield rule
        yield from (" & ".join(row) + r" \\" for row in section_rows)
    yield r"\bottomrule"
    yield r"\end{tabular}" + ("}" if shrink_to_fit else "")
    yield r"\end{table}"


def render_latex_grid(grid: Grid, caption: str, bold_cells: Container[tuple[int, int]] = ()) -> Iterator[str]:
    """Yield the lines of a table float for `grid`. `bold_cells` contains (row, column) indices."""

    def format_cell(text: str, row_index: int, column_index: int) -> str:
        is_text = column_index in grid.text_columns
        escaped = escape_latex(text) if is_text else "$-$".join(map(escape_latex, text.split("-")))
        return rf"\textbf{{{escaped}}}" if (row_index, column_index) in bold_cells else escaped

    rows = [
        [format_cell(text, row_index, column_index) for column_index, text in enumerate(row)]
        for row_index, row in enumerate(grid.text_rows)
    ]
    yield ""
    yield from render_latex_table(escape_latex(caption), [list(map(escape_latex, grid.header))], rows, grid.alignments)


def join_latex_lines(lines: list[str]) -> str:
    """Join `lines`, after a comment that names the required package."""
    return "\n".join([r"% Needs \usepackage{booktabs}.", *lines]) + "\n"


def render_latex_rankings(rankings: list[Ranking]) -> str:
    """Return a table float for each ranking that has scores."""
    return join_latex_lines([line for ranking in rankings if ranking.rows for line in _render_ranking(ranking)])


def _render_ranking(ranking: Ranking) -> Iterator[str]:
    base_grid = ranking_summary.build_ranking_grid(ranking)
    rows = [
        [*cells, format_number(row.metrics.accuracy), format_number(row.metrics.auc)]
        for cells, row in zip(base_grid.rows, ranking.rows, strict=True)
    ]
    grid = Grid([*base_grid.header, "Acc.", "AUC"], rows, base_grid.text_columns).drop_empty_columns()
    score_column = grid.header.index(SCORE_HEADING)
    bold_cells = {(index, score_column) for index, row in enumerate(ranking.rows) if row.rank == 1}
    return render_latex_grid(grid, _build_caption(ranking), bold_cells)


def _build_caption(ranking: Ranking) -> str:
    assert ranking.split
    sentences = [
        f"{format_dataset_title(ranking.dataset_metadata)}, protocol {format_ranking_title(ranking)}.",
        f"Confidence intervals resample {ranking.split.unit}{' within folds' if ranking.events else ''}.",
        "They do not account for seed variance."
        if list_single_seed_labels(ranking)
        else "They account for seed variance.",
    ]
    if len(ranking.rows) > 1:
        sentences.append("Rank: the range that the pairwise tests allow at the 5% level.")
        sentences.append("Bold: no detector is significantly better.")
        sentences += [verdicts.describe_correction(ranking), *verdicts.describe_verdicts(ranking)]
    if any(row.drop is not None for row in ranking.rows):
        sentences.append(
            f"{SPLIT_CHANGE_HEADING}: the difference in macro-F1 from our run of the standard split, on the common "
            "test examples and with argmax on both sides."
        )
    return " ".join(sentences)
