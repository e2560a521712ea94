"""Reading predictions from an external model."""

from pathlib import Path

import pytest

from rumorbench import RumorbenchError
from rumorbench._utils.csv_escaping import format_csv
from rumorbench.data.readers.predictions import ExpectedRows, read_predictions


def read_prediction_csv(content, classes=("news", "rumor"), ids=("a", "b")):
    Path("mine.csv").write_text(content, "utf-8")
    expected_rows = ExpectedRows(fold_by_id=dict.fromkeys(ids, 0), split_description="the split")
    return read_predictions(Path("mine.csv"), None, classes, expected_rows).tolist()


@pytest.mark.parametrize("truth_column", ["label", "rumor", "news"])
def test_ground_truth_column_is_ignored(truth_column):
    assert read_prediction_csv(f"id,{truth_column},y_pred\nb,1,rumor\na,0,rumor\n") == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label,guess\na,news,rumor\nb,rumor,rumor\n", "in 'label' and 'guess', which may be ground truth"),
        ("id,pred,y_pred\na,news,rumor\nb,rumor,rumor\n", "'pred' and 'y_pred' are all prediction columns"),
        ("id,rumor\na,0\nb,1\n", "requires a `prediction` column.*but has id, rumor"),
        ("id,news,rumor\na,1,0\nb,0,1\n", "requires a `prediction` column"),
    ],
)
def test_ambiguous_prediction_column_is_rejected(content, message):
    with pytest.raises(RumorbenchError, match=message):
        read_prediction_csv(content)


@pytest.mark.parametrize("classes", [("-1", "1"), ("+", "-"), ("=a", "@b"), ("non-rumor", "rumor")])
def test_predict_output_round_trips(classes):
    ids = ("=1+1", "-5")
    lines = [[ids[0], classes[0], 0.75, 0.25], [ids[1], classes[1], 0.0, 1.0]]
    content = format_csv(["id", "prediction", *(f"p_{name}" for name in classes)], lines)
    assert read_prediction_csv(content, classes, ids) == [[0.75, 0.25], [0, 1]]
