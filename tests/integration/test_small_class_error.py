"""The command-line error for a class that is too small to split."""

from pathlib import Path

from helpers import make_posts, run_cli, write_csv


def test_small_class_is_rejected_before_training():
    rows = make_posts(30)
    rows[3]["label"] = rows[7]["label"] = "satire"
    process = run_cli("run", "-m", "majority", "-d", write_csv(rows), expect=1)
    assert "'satire' has 2 examples (ids p3, p7)" in process.stderr
    assert "Traceback" not in process.stderr
    assert not Path("runs").exists()
