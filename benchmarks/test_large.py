"""Full corpora, and synthetic inputs of the largest expected sizes."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from workloads import find_dataset_source, run_cli, write_table, write_weibo

import rumorbench
from rumorbench_plugins.featurizers.factorization import FactorizationProblem, fit_factors

CORPORA = [entry["name"] for entry in rumorbench.installed("datasets") if entry["status"] == "on disk"]


@pytest.mark.parametrize("name", CORPORA)
def test_open_cached_corpus(timer, empty_cache, name):
    find_dataset_source("demo").open()  # excludes import time from the measurements
    parse_seconds = timer.time_reference(find_dataset_source(name).open)
    timer(find_dataset_source(name).open)
    timer.report_result(
        f"{parse_seconds / timer.seconds:.0f} times faster than parsing, which takes {parse_seconds:.2g} s"
    )


def test_run_on_million_posts(timer, empty_cache):
    csv_path = write_table("million.csv", 1_000_000)
    timer(lambda: run_cli("run", "-m", "tfidf-svm", "-d", csv_path, "-p", "story", "--repeats", "1"))
    timer.report_result("from the input file to the leaderboard")


def test_run_at_weibo_ma_scale(timer, empty_cache, tmp_path, monkeypatch):
    """Run one fold of each detector: more folds take more time, but no more memory."""
    monkeypatch.setenv("RUMORBENCH_DATA", str(tmp_path))
    write_weibo(tmp_path / "weibo-ma", 4664, 3_805_656)
    timer(lambda: run_cli("run", "-m", "svm-ts", "-m", "gru-1", "-d", "weibo-ma", "-p", "temporal-per-class"))
    timer.report_result("from the input files to the leaderboard")


def test_cmtf_at_fakeddit_scale(timer):
    news_count, user_count, community_count, term_count = 1_063_106, 358_504, 122, 1500
    random = np.random.default_rng(0)

    def generate_counts(column_count, entries_per_row):
        coordinates = (
            np.arange(news_count).repeat(entries_per_row),
            (column_count ** random.random(news_count * entries_per_row)).astype(np.int32),
        )
        return normalize(
            sparse.csr_matrix(
                (np.ones(news_count * entries_per_row, np.float32), coordinates), (news_count, column_count)
            )
        )

    problem = FactorizationProblem(
        generate_counts(term_count, 8),
        generate_counts(user_count, 10),
        random.integers(community_count, size=user_count),
    )
    assert np.isfinite(timer(lambda: fit_factors(problem, 45, 50, 0)).news).all()
    timer.report_result("rank 45, at most 50 iterations")
