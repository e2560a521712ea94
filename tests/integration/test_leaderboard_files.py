"""The pages and figures that a run writes to its results directory."""

import csv
import io
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import make_posts, run_cli, run_in_process, write_csv
from markdown_it import MarkdownIt

import rumorbench
from rumorbench import RumorbenchError
from rumorbench._utils.files import slugify

MARKUP_NAME = "=a|b <script>alert(1)</script> 5% $x_1$ *[y](z)* \\end &amp;"


class ParsedHtml(HTMLParser):
    """The text nodes and start tags of an HTML document."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.tags = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_user_text_is_escaped_in_every_format():
    csv_path = write_csv(make_posts(classes=(MARKUP_NAME.lower(), "news")))
    Path("config.yaml").write_text(json.dumps({"variants": {MARKUP_NAME: {"detector": "tfidf-svm"}}}))
    results = run_in_process([MARKUP_NAME, "majority"], csv_path, "story", config="config.yaml")
    markdown = ParsedHtml(MarkdownIt("commonmark").enable("table").render(Path("runs/posts.md").read_text()))
    html = ParsedHtml(Path("runs/pages/posts.html").read_text())
    for page, script_count in ((markdown, 0), (html, 1)):
        assert MARKUP_NAME in page.texts
        assert f"{MARKUP_NAME.lower()}: F1" in page.texts
        assert page.tags.count("script") == script_count
    for path in ["runs/index.html", f"runs/pages/detector.{slugify(MARKUP_NAME)}.html"]:
        page = ParsedHtml(Path(path).read_text())
        assert MARKUP_NAME in page.texts
        assert page.tags.count("script") == 1
    assert MARKUP_NAME in ElementTree.parse("runs/figures/posts-intervals.svg").getroot().itertext()
    assert next(csv.DictReader(io.StringIO(results.to_csv())))["detector"] == f"'{MARKUP_NAME}"
    assert r"=a\textbar{}b \textless{}script\textgreater{}" in results.to_latex()
    assert r"5\% \$x\_1\$ *[y](z)* \textbackslash{}end \&amp;" in results.to_latex()


def test_check_passes_on_copy_and_fails_with_diff_after_edit(empty_cache):
    run_in_process(["majority", "tfidf-svm"], write_csv(make_posts()), "paper")
    shutil.rmtree(empty_cache)
    shutil.copytree("runs/results", "copy/results")
    rumorbench.leaderboard("copy")
    for name in ("README.md", "posts.md", "index.html", "figures/posts-cost.svg"):
        assert Path("copy", name).read_bytes() == Path("runs", name).read_bytes()
    page_path = Path("copy/posts.md")
    page_path.write_text(page_path.read_text().replace("| 2 | majority", "| 1 | majority"))
    assert "+| 2 | majority" in run_cli("leaderboard", "copy", "--check", expect=1).stderr
    page_path.unlink()
    rumorbench.leaderboard("copy")
    figure_path = Path("copy/figures/posts-intervals.svg")
    figure_path.write_text(figure_path.read_text().replace("majority", "edited"))
    with pytest.raises(RumorbenchError, match=r"intervals\.svg is out of date"):
        rumorbench.leaderboard("copy", check=True)


def test_results_directory_contains_no_text_ids_or_users():
    rows = [
        row | {"id": f"confidential-id-{index}", "user": "confidential-user", "text": f"confidential {row['text']}"}
        for index, row in enumerate(make_posts())
    ]
    run_in_process("tfidf-svm", write_csv(rows))
    assert [path for path in Path("runs").rglob("*.*") if path.is_file() and b"confidential" in path.read_bytes()] == []


def test_piped_output_is_utf_8_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    csv_path = write_csv([row | {"id": f"谣言{row['id']}"} for row in make_posts()])
    assert "谣言p0," in run_cli("splits", "-d", csv_path).stdout
