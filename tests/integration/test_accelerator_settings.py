"""Compute settings in a process that has not imported torch yet."""

import subprocess
import sys

PROGRAM = """
from rumorbench.plugin.compute import Compute
from rumorbench.plugin.seeding import isolate_random_state

with isolate_random_state(0, Compute("cuda:0")):
    import torch
    print(torch.backends.cudnn.allow_tf32, torch.are_deterministic_algorithms_enabled())
"""


def test_featurizer_that_imports_torch_gets_the_gpu_settings():
    output = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["False", "True"]
