from helpers import make_posts
from PIL import Image
from synthetic_rows import add_random_metadata, open_rows

from rumorbench.auditing import audit_dataset
from rumorbench.auditing.overlap import summarize_near_duplicates


def test_audit_counts_duplicate_overlap_and_label_conflicts():
    rows = add_random_metadata(make_posts(200))
    duplicate_rows = [row | {"id": f"c{index}"} for index, row in enumerate(rows[:50])]
    duplicate_rows[0]["label"] = "news" if duplicate_rows[0]["label"] == "rumor" else "rumor"
    audit = audit_dataset(open_rows(rows + duplicate_rows))
    duplicates = audit.near_duplicates
    assert (duplicates.share, duplicates.conflicting_items) == (100 / 250, 2)
    assert duplicates.across_folds["grouped"] == 0
    assert duplicates.across_folds["random"] > 0.25
    assert duplicates.across_folds["event"] is None
    assert "near-duplicate in training" in audit.verdict


def test_shared_image_within_one_class_is_not_label_conflict():
    Image.new("RGB", (9, 9)).save("shared.png")
    rows = [row | {"image": "shared.png" if row["label"] == "rumor" else ""} for row in make_posts(60)]
    duplicates = summarize_near_duplicates(open_rows(rows), {})
    assert (duplicates.by_class, duplicates.conflicting_items) == ({"news": 0, "rumor": 1}, 0)
