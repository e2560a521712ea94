from pathlib import Path

import pandas as pd
import pytest
from helpers import make_posts, write_csv
from PIL import Image
from synthetic_rows import CLASSES, add_random_metadata, generate_unrelated_rows, open_rows

import rumorbench
from rumorbench.auditing import audit_dataset

THREAD_PLUGIN_SOURCE = """
from random import Random

from rumorbench import DatasetSpec, Post, Profile, Thread, hookimpl


def load_threads(directory):
    rng = Random(0)
    for index in range(100):
        label = index % 2
        follower_count, delay, reply_count = (
            rng.randint(1, 5) + 9 * label * (name == "LEAKING_PROBE") for name in ("profile", "timing", "replies")
        )
        source = Post("".join(rng.choices("abcdefgh ", k=60)), 0, profile=Profile(followers=follower_count))
        yield Thread(str(rng.random()), ["news", "rumor"][label], [source, *[Post("re", delay)] * reply_count])


@hookimpl
def rumorbench_datasets():
    return [DatasetSpec("threads", load_threads)]
"""


def find_shortcuts(audit):
    """Map the name of each significant probe to whether its shortcut is visible to detectors."""
    return {probe.name: probe.reachable for probe in audit.probes if probe.alarm}


def get_probe(audit, name):
    [probe] = [probe for probe in audit.probes if probe.name == name]
    return probe


@pytest.mark.parametrize(
    ("inject_leak", "expected_shortcuts"),
    [
        (lambda row: {"id": "z" + row["id"]}, {"id": False}),
        (lambda row: {"time": row["time"] + 10**9}, {"date": False}),
        (lambda row: {"text": row["text"] + " " + row["text"][::-1]}, {"length": True}),
        (lambda row: {"user": "x" + row["user"]}, {"author": True}),
        (lambda row: {"user": ""}, {"author": True, "missing": True}),
        (lambda row: {"image": "missing.png"}, {"image-count": False}),
        (lambda row: {"image": "existing.png"}, {"image-count": True, "missing": True}),
    ],
)
def test_injected_leak_triggers_only_matching_probes(inject_leak, expected_shortcuts):
    Image.new("RGB", (9, 9)).save("existing.png")
    rows = [row | {"image": ""} for row in add_random_metadata(make_posts(500))]
    rows = [row | inject_leak(row) if row["label"] == "rumor" else row for row in rows]
    assert find_shortcuts(audit_dataset(open_rows(rows))) == expected_shortcuts


def test_withheld_field_is_probed_but_not_reachable():
    write_csv([row | {"user": row["label"]} for row in add_random_metadata(make_posts(500))])
    Path("set.yaml").write_text("set: {path: posts.csv, withheld: {user: It is the label.}}")
    assert find_shortcuts(rumorbench.audit("set.yaml")) == {"author": False}


@pytest.mark.parametrize(
    ("token", "expected_feature"),
    [("http://t.co", "links"), ("【x】", "title brackets"), ("#x", "hashtags"), ("7", "digits"), ("?", "questions")],
)
def test_class_specific_token_triggers_form_probe(token, expected_feature):
    rows = generate_unrelated_rows(100)
    rows = [row | {"text": f"{row['text']} {token if row['label'] == 'news' else 'more'}"} for row in rows]
    audit = audit_dataset(open_rows(rows))
    probe = get_probe(audit, "form")
    assert (probe.alarm, probe.reachable, probe.macro_f1, probe.mostly) == (True, True, 1, expected_feature)
    assert f"form alone 1.00 (mostly {expected_feature})" in audit.verdict


def test_leak_in_minority_class_is_detected():
    rows = generate_unrelated_rows(500, label="news")
    for row in rows[::25]:
        row |= {"label": "rumor", "text": row["text"][:20]}
    audit = audit_dataset(open_rows(rows))
    assert audit.majority == 0.96
    assert [(probe.name, probe.macro_f1) for probe in audit.probes if probe.alarm] == [("length", 1)]


def test_dominant_author_is_detected_when_other_authors_are_unique():
    rows = [
        row | {"user": "city_desk" if row["label"] == "news" else row["id"]} for row in generate_unrelated_rows(120)
    ]
    audit = audit_dataset(open_rows(rows))
    assert get_probe(audit, "author").alarm
    assert "One account wrote 100% of the class 'news', and 0% of the other examples." in audit.verdict
    assert "city_desk" not in audit.verdict


def test_annotated_stories_are_probed():
    rows = generate_unrelated_rows(120, story=lambda index: index // 6, label=lambda index: CLASSES[index // 6 % 2])
    audit = audit_dataset(open_rows(rows))
    assert get_probe(audit, "story").macro_f1 == 1
    assert audit.stories_across_folds["story"] == 0
    assert audit.stories_across_folds["paper"] > 0.9


@pytest.mark.parametrize("probe_name", ["profile", "timing", "replies"])
def test_thread_level_leak_triggers_only_matching_probe(probe_name, data_directory):
    (data_directory / "threads").mkdir(parents=True)
    (data_directory / "threads" / "placeholder").touch()
    Path("threads.py").write_text(THREAD_PLUGIN_SOURCE.replace("LEAKING_PROBE", probe_name))
    assert find_shortcuts(rumorbench.audit("threads", plugins=["threads.py"])) == {probe_name: True}


def test_dataframe_and_csv_give_equal_probe_results():
    rows = generate_unrelated_rows(60)
    assert rumorbench.audit(pd.DataFrame(rows)).probes == audit_dataset(open_rows(rows)).probes
