"""The table of headline scores in the READMEs. render.py writes it between their `findings` markers."""

import re
from pathlib import Path

import rumorbench
from rumorbench.reports.document import MISSING_VALUE
from rumorbench.reports.formatting import format_number
from rumorbench.reports.markdown import render_markdown_table

ROOT = Path(__file__).parents[1]
DATASETS = ("twitter15", "twitter16", "pheme9-veracity", "pheme", "ced", "weibo21")
DETECTORS = ("tfidf-svm", "no-text", "bigcn", "fusion")
HEADERS_BY_FILE = {"README.md": ["Dataset", "Strict protocol"], "README.zh.md": ["数据集", "严格划分"]}
FINDINGS_PATTERN = re.compile(r"(?<=<!-- findings -->\n).*(?=<!-- /findings -->)", re.DOTALL)


def render_readmes() -> dict[Path, str]:
    """Return the text of each README by path, with its table regenerated from the published results."""
    rankings = rumorbench.leaderboard(ROOT / "leaderboards", write=False).tables
    table_rows = []
    for dataset in DATASETS:
        strict_ranking = next(ranking for ranking in rankings if ranking.key.dataset == dataset)
        cells = [f"[{dataset}](leaderboards/{dataset}.md)", strict_ranking.key.protocol]
        for detector in DETECTORS:
            rows = [ranking.find_row(detector) for ranking in (strict_ranking.paper_ranking, strict_ranking)]
            cells.append(
                " → ".join(format_number(row.metrics.macro_f1) for row in rows) if all(rows) else MISSING_VALUE
            )
        table_rows.append(cells)
    texts = {}
    for file_name, header in HEADERS_BY_FILE.items():
        table = render_markdown_table([*header, *(f"`{detector}`" for detector in DETECTORS)], table_rows)
        texts[ROOT / file_name] = FINDINGS_PATTERN.sub(f"\n{table}\n\n", (ROOT / file_name).read_text("utf-8"))
    return texts
