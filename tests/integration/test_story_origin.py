"""The leaderboard's statement of where its stories come from."""

from pathlib import Path

from helpers import run_in_process, write_csv
from synthetic_rows import generate_story_rows, get_true_story


def test_leaderboard_says_whether_stories_were_inferred_and_names_unread_id_column():
    rows = generate_story_rows([4] * 20)
    paths = [
        write_csv([row | {column: get_true_story(row["id"])} for row in rows], file_name)
        for column, file_name in [("story", "given.csv"), ("cluster", "inferred.csv")]
    ]
    run_in_process("majority", paths, protocols="story")
    assert "Stories are the dataset's ids." in Path("runs/given.md").read_text(encoding="utf-8")
    page = Path("runs/inferred.md").read_text(encoding="utf-8")
    assert "Stories are inferred from the text." in page
    assert "An unread column may hold story ids: 'cluster'." in page
