"""The description of a run's compute setting."""

import pytest

from rumorbench import Compute


@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (Compute("cuda"), "deterministic"),
        (Compute("mps"), "partly deterministic"),
        (Compute("mps", deterministic=False), "not deterministic"),
    ],
)
def test_description_states_determinism_of_the_device(compute, expected):
    assert expected in str(compute).split(", ")
