"""`compare` and `Results.predictions`, which join stored predictions to the dataset's ids and texts."""

import pandas as pd
from helpers import make_posts, run_in_process, write_csv
from typer.testing import CliRunner

import rumorbench
from rumorbench.cli import app


def test_compare_reports_verdict_and_disagreements():
    rows = make_posts(200)
    run_in_process(["majority", "tfidf-svm"], write_csv(rows), "paper")
    [comparison] = rumorbench.compare("tfidf-svm", "majority", dataset="posts.csv")
    assert "tfidf-svm (shared process) is significantly better than majority" in comparison.sentence
    assert 0 < comparison.interval[0] < comparison.difference < comparison.interval[1]
    examples = {(row["id"], row["label"], row["text"]) for row in rows}
    assert comparison.disagreements
    for disagreement in comparison.disagreements:
        assert (disagreement.id, disagreement.truth, disagreement.text) in examples
        assert disagreement.first != disagreement.second
    cli_result = CliRunner().invoke(app, ["compare", "majority", "tfidf-svm"], catch_exceptions=False)
    assert cli_result.exit_code == 0
    assert "majority (shared process) is significantly worse than tfidf-svm" in cli_result.stdout
    assert "is not significantly different" in rumorbench.compare("majority", "majority")[0].sentence


def test_predictions_join_text_to_each_test_example():
    frame = pd.DataFrame(make_posts())
    results = run_in_process("tfidf-svm", frame, "paper")
    predictions = results.predictions()
    assert sorted(predictions[["id", "text", "label"]].values.tolist()) == sorted(frame.values.tolist())
    assert (predictions["label"] == predictions["prediction"]).mean() == results.rows[0]["accuracy"]
    assert ((predictions["p_rumor"] > 0.5) == (predictions["prediction"] == "rumor")).all()
    assert "<table>" in results._repr_html_()
    assert rumorbench.leaderboard().predictions()["text"].isna().all()
