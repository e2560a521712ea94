import json

from helpers import make_posts, write_csv
from synthetic_rows import add_random_metadata, generate_unrelated_rows
from typer.testing import CliRunner

from rumorbench.cli import app


def invoke_audit(rows, *options):
    result = CliRunner().invoke(app, ["audit", write_csv(rows), *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_audit_json_reports_no_shortcut_for_leak_free_dataset():
    audit = json.loads(invoke_audit(add_random_metadata(make_posts(500)), "--json"))
    assert not any(probe["alarm"] for probe in audit["probes"])
    assert all(probe["macro_f1"] < 0.58 for probe in audit["probes"])
    assert all(abs(probe["accuracy"] - audit["majority"]) < 0.08 for probe in audit["probes"])
    assert audit["verdict"] == "No shortcut found. Use the story protocol."


def test_audit_prints_sanitized_duplicate_text_in_table_but_not_in_summary():
    rows, duplicate_text = generate_unrelated_rows(100), "Please sign in to see this page.\x1b[2J Forgot your password?"
    for row in rows[:8]:
        row |= {"text": duplicate_text, "label": "rumor"}
    *report_lines, summary = invoke_audit(rows).strip().splitlines()
    assert ["8", "8", "rumor", *duplicate_text.replace("\x1b", "").split()] in map(str.split, report_lines)
    assert "'rumor' examples are one group of near-duplicates" in summary
    assert "sign in" not in summary


def test_audit_prints_date_before_year_one_in_utc():
    times = ["0001-01-01T00:00:00+08:00", *(f"2024-01-{1 + index % 28:02d}T00:00:00+08:00" for index in range(99))]
    assert "0000-12-31" in invoke_audit(generate_unrelated_rows(100, time=times.__getitem__))
