"""The `fusion` detector, trained on synthetic datasets."""

from random import Random

import numpy as np
import pytest
from helpers import fit_detector, make_posts, open_dataset, write_csv
from PIL import Image

import rumorbench


def create_thread_rows(informative_view):
    """Return 120 threads in which only `informative_view` correlates with the label."""
    rng, rows = Random(0), []
    for color in ("red", "blue"):
        Image.new("RGB", (20, 20), color).save(f"{color}.png")
    for thread_id in range(120):
        label = thread_id % 2
        variants = {view: rng.randrange(2) for view in ("replies", "users", "tree")} | {informative_view: label}
        rows.append(
            {
                "id": thread_id,
                "text": f"{rng.getrandbits(40):x}",
                "label": label,
                "parent": "",
                "image": ("red.png", "blue.png")[label] if informative_view == "image" else "",
                "user": f"author{thread_id}",
            }
        )
        for index in range(3):
            rows.append(
                {
                    "id": f"{thread_id}-{index}",
                    "text": ("aha", "oho")[variants["replies"]],
                    "label": "",
                    "parent": f"{thread_id}-{index - 1}" if index and variants["tree"] else thread_id,
                    "image": "",
                    "user": f"user{variants['users']}{rng.randrange(5)}",
                }
            )
    return rows


def predict_first_fold(rows, settings):
    data = open_dataset(write_csv(rows))
    fold, detector = fit_detector("fusion", data, settings)
    return fold.predict(detector, fold.test), data.labels[fold.test]


@pytest.mark.parametrize("informative_view", ["replies", "users", "tree", "image"])
def test_fusion_learns_from_single_informative_view(informative_view, tiny_encoders):
    probabilities, labels = predict_first_fold(create_thread_rows(informative_view), tiny_encoders)
    assert np.mean(probabilities.argmax(axis=1) == labels) > 0.9


def test_fusion_has_low_confidence_without_informative_view(tiny_encoders):
    probabilities, _ = predict_first_fold(create_thread_rows(None), tiny_encoders)
    assert probabilities.max(axis=1).mean() < 0.65


def test_fusion_learns_from_items_outside_kernel_sample(tiny_encoders):
    """Each of 100 words determines the label, so a sample of 40 items misses most of them."""
    rows = [
        {"text": f"{Random(index % 100).getrandbits(24):x} r{index}", "label": Random(index % 100).randrange(2)}
        for index in range(600)
    ]
    probabilities, labels = predict_first_fold(rows, tiny_encoders | {"fusion.kernel_items": 40})
    assert np.mean(probabilities.argmax(axis=1) == labels) > 0.9


def test_fusion_ignores_view_that_is_missing_at_inference(tiny_encoders):
    """The reply delay predicts the label in training. The test threads have no timestamps, so text must decide."""

    def create_thread(source, delay):
        reply = {"id": f"re-{source['id']}", "text": "ok", "label": "", "parent": source["id"]}
        source_time, reply_time = ({"time": 1_600_000_000 + offset} if delay else {} for offset in (0, delay))
        return [source | {"parent": ""} | source_time, reply | reply_time]

    rng = Random(0)
    delays = {"news": (5, 5, 5, 5, 5000), "rumor": (5000, 5000, 5000, 5000, 5)}
    train_rows = [
        row for source in make_posts(200) for row in create_thread(source, rng.choice(delays[source["label"]]))
    ]
    sources = [
        {"id": f"n{index}", "text": f"cue{index % 2} {rng.getrandbits(72):x}", "label": ""} for index in range(20)
    ]
    test_rows = [row for source in sources for row in create_thread(source, 0)]
    test_path, train_path = write_csv(test_rows, "test-posts.csv"), write_csv(train_rows, "train-posts.csv")
    predictions = rumorbench.predict(test_path, "fusion", train_path, settings=tiny_encoders, jobs=0)
    assert predictions.predicted == ["news", "news", "rumor", "rumor"] * 10  # a source post and its reply each
