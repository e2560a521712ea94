import pytest
from helpers import open_dataset
from sklearn.metrics import roc_auc_score

import rumorbench


@pytest.fixture(scope="module")
def demo():
    return open_dataset("demo")


def test_demo_is_reported_as_synthetic():
    assert rumorbench.data_info("demo")["synthetic"]


@pytest.mark.parametrize("input_type", ["images", "replies", "users"])
def test_demo_covers_input_type(demo, input_type):
    assert demo.build_view().compute_coverage(input_type) > 0.3


def test_demo_has_follower_graph(demo):
    assert len(demo.follows) > 0


def test_demo_has_events_stories_and_domains(demo):
    assert rumorbench.data_info("demo")["events"] == 5
    assert len(set(demo.get_column("story"))) == 30
    assert len(demo.domains) == 3


def test_demo_follower_count_is_weakly_predictive(demo):
    follower_counts = demo.posts["followers"].to_numpy()[demo.offsets[:-1]]
    assert 0.55 < roc_auc_score(demo.labels, -follower_counts) < 0.8


def test_demo_has_near_duplicates():
    assert rumorbench.audit("demo").near_duplicates.share > 0.1
