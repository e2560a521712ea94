"""The text and numbers of the leaderboard pages, rendered in memory without figures."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import make_posts, run_in_process, write_csv
from msgspec.structs import replace
from sklearn.metrics import f1_score
from typer.testing import CliRunner

import rumorbench
from rumorbench.cli import app
from rumorbench.reports.dataset_pages import build_leaderboard_pages
from rumorbench.reports.document import INDEX_PAGE_NAME
from rumorbench.reports.html import render_html
from rumorbench.reports.markdown import render_markdown
from rumorbench.results.rankings import Ranking


@pytest.fixture(autouse=True)
def disabled_page_writing(monkeypatch):
    """No test here reads the written pages, and drawing their figures is slow."""
    monkeypatch.setattr("rumorbench.api.leaderboard.write_leaderboards", lambda *arguments: None)


def load_rankings() -> list[Ranking]:
    return rumorbench.leaderboard(write=False).tables


def render_page(name, rankings=None):
    """Return the markdown of the page `name`, by default for all results in `runs`."""
    [page] = [page for page in build_leaderboard_pages(rankings or load_rankings()) if page.name == name]
    return render_markdown(page)


def test_default_protocols_are_strict_then_paper():
    run_in_process("majority", write_csv(make_posts()))
    assert [ranking.key.protocol for ranking in load_rankings()] == ["story", "paper"]


def test_change_vs_standard_split_uses_common_test_examples():
    run_in_process("tfidf-svm", "demo", ["paper", "temporal"])
    standard, strict = sorted(load_rankings(), key=lambda ranking: ranking.key.protocol)
    is_common = np.isin(standard.test_data.indices, strict.test_data.indices)
    labels, predictions = standard.test_data.labels[is_common], standard.rows[0].predictions[0, is_common]
    strict_score = f1_score(strict.test_data.labels, strict.rows[0].scores[0].argmax(axis=1), average="macro")
    expected_drop = f1_score(labels, predictions, average="macro") - strict_score
    assert 0 < is_common.mean() < 1
    assert strict.rows[0].drop == pytest.approx(expected_drop)
    assert f"] | {-expected_drop:+.3f} |" in render_page("demo")


def test_synthetic_dataset_is_flagged_in_every_format():
    results = run_in_process("majority", "demo", "paper")
    for output in (str(results), results.to_latex(), render_page(INDEX_PAGE_NAME), render_page("demo")):
        assert "(synthetic)" in output
    assert render_page("demo").count("synthetic") == 2  # the title and one sentence, without the stored warning


def test_result_with_different_compute_is_flagged():
    run_in_process("majority", write_csv(make_posts()), "paper")
    run_in_process("tfidf-svm", "posts.csv", "paper", threads=2)
    assert "other compute)" in render_page("posts")


def test_different_data_and_split_seeds_are_ranked_separately():
    run_in_process(["majority", "tfidf-svm"], write_csv(make_posts()), "paper")
    run_in_process("majority", "posts.csv", "paper", seed=1)
    run_in_process("majority", write_csv(make_posts(seed=5)), "paper")
    assert [len(ranking.rows) for ranking in load_rankings()] == [1, 2, 1]
    page = render_page("posts")
    assert "different data" in page
    assert "| paper | majority (shared process) | 0, 1 |" in page


def test_page_shows_events_and_observation_windows():
    run_in_process("majority", "demo", "event", observe=[1, 3])
    page = render_page("demo")
    assert "hold for these events or domains only" in page
    assert "| blackout | election |" in page
    assert "Early detection by posts" in page
    assert "demo-early-1.svg" in page


def test_partial_copy_is_flagged_in_every_format():
    Path("set.yaml").write_text(f"set: {{path: {write_csv(make_posts())}, expected: {{items: 150}}}}")
    results = run_in_process("majority", "set.yaml", "paper")
    assert len(re.findall("100 of 150 (?:items|examples)", render_page("set"))) == 1
    assert results.rows[0]["partial"]
    assert "partial copy" in results.to_latex()


def test_page_shows_empty_text_warning_of_partial_copy():
    rows = [row | {"text": ""} if index < 11 else row for index, row in enumerate(make_posts())]
    Path("set.yaml").write_text(f"set: {{path: {write_csv(rows)}, expected: {{items: 150}}}}")
    run_in_process("majority", "set.yaml", "paper")
    assert "11 of 100 examples have no text" in render_page("set")


def test_page_shows_every_warning_of_format_1_metadata():
    run_in_process("majority", write_csv(make_posts()), "paper")
    [ranking] = load_rankings()
    ranking.dataset_metadata = replace(
        ranking.dataset_metadata, view="", synthetic=True, partial=["1 of 2"], remarks=["3 images missing"]
    )
    assert "- 3 images missing" in render_page("posts", [ranking])


def test_page_shows_subset_sizes_of_official_split():
    subsets = ["train"] * 20 + ["valid"] * 10 + ["test"] * 70
    run_in_process(
        "majority",
        write_csv([row | {"split": subset} for row, subset in zip(make_posts(), subsets, strict=True)]),
        "paper",
    )
    assert "20 training, 10 validation and 70 test examples. Excluded: none." in render_page("posts")


def test_page_counts_untested_and_excluded_examples():
    replies = [row | {"id": f"r{row['id']}", "thread": row["id"], "parent": row["id"]} for row in make_posts()[:80]]
    sources = [row | {"thread": row["id"], "parent": ""} for row in make_posts()]
    write_csv(sources + replies, "threads.csv")
    Path("threads.yaml").write_text("threads: {path: threads.csv, paper: holdout, paper_min_posts: 2}")
    run_in_process("majority", "threads.yaml", "paper")
    page = render_page("threads")
    assert "72 test examples in 5 folds. Another 8 are used only for training or validation" in page
    assert "Excluded: 20 too short" in page


def test_period_matched_score_removes_date_shortcut():
    """Most rumors are from March, and one word reveals the month and nothing else."""
    rows = []
    for index, row in enumerate(make_posts(400)):
        month = 3 if (row["label"] == "rumor") == (index % 10 > 0) else 9
        rows.append(row | {"text": f"month{month} {row['text'][5:]}", "time": f"2020-0{month}-15 12:00"})
    [record] = run_in_process("tfidf-svm", write_csv(rows), "paper").rows
    assert record["macro_f1"] > 0.85
    assert record["macro_f1_period_matched"] == pytest.approx(0.5, abs=0.06)


def test_overall_rating_counts_only_default_results_on_strict_protocols():
    run_in_process(
        ["majority", "tfidf-svm"], [write_csv(make_posts(seed=seed), f"set{seed}.csv") for seed in (1, 2)], "story"
    )
    run_in_process(["majority", "tfidf-svm"], write_csv(make_posts(seed=3), "set3.csv"), "paper")
    run_in_process("tfidf-svm", "set1.csv", "story", settings={"tfidf-svm.c": 3})
    cli_result = CliRunner().invoke(app, ["leaderboard", "--overall", "--format", "json"], catch_exceptions=False)
    assert cli_result.exit_code == 0
    best, worst = json.loads(cli_result.stdout)
    assert [(record["detector"], record["rank"], record["datasets"]) for record in (best, worst)] == [
        ("tfidf-svm", 1, 2),
        ("majority", 2, 2),
    ]
    assert best["rating_low"] < best["rating"] < best["rating_high"]
    assert "## Overall" in render_page(INDEX_PAGE_NAME)


def test_no_detector_is_recommended_without_strict_ranking():
    run_in_process(["majority", "tfidf-svm"], write_csv(make_posts()), "paper")
    assert "Which detector" not in render_html(build_leaderboard_pages(load_rankings()))["index.html"]
