import numpy as np
import pytest
from helpers import get_items_by_id, open_dataset

import rumorbench


@pytest.mark.parametrize(
    ("window", "is_observed"), [("3", lambda index, post: index < 3), ("30m", lambda index, post: post.time <= 1800)]
)
def test_observation_window_keeps_thread_prefix_and_hides_repost_counts(window, is_observed):
    demo_dataset = open_dataset("demo")
    observed_items = rumorbench.Part(demo_dataset.build_view(window), np.arange(len(demo_dataset)), None, None).items
    for full_item, observed_item in zip(get_items_by_id(demo_dataset).values(), observed_items, strict=True):
        assert full_item.source.reposts is not None
        assert list(observed_item.posts) == [
            post._replace(reposts=None) for index, post in enumerate(full_item.posts) if is_observed(index, post)
        ]
