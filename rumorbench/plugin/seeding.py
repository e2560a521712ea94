"""Seeding and compute settings for the global state of Python, numpy and torch."""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from rumorbench.plugin.compute import Compute, is_cuda_initialized


def seed_process(seed: int, compute: Compute) -> None:
    """Seed the global generators and apply `compute`. On the CPU, torch is configured only if already imported."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002 (plugins may use the global generator)
    # A featurizer may import torch later, and would then compute on the GPU with TF32 convolutions.
    if "torch" in sys.modules or compute.device != "cpu":
        import torch

        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # required for deterministic cuBLAS
        torch.manual_seed(seed)
        torch.set_num_threads(compute.threads)
        torch.use_deterministic_algorithms(compute.deterministic, warn_only=True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        torch.backends.cudnn.benchmark = False
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = compute.tf32


@contextmanager
def isolate_random_state(seed: int, compute: Compute) -> Iterator[None]:
    """Run a block with its own seed and thread count, and restore the caller's afterward."""
    torch = sys.modules.get("torch")
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    torch_state = torch and (torch.get_rng_state(), torch.get_num_threads())
    cuda_state = torch.cuda.get_rng_state(compute.device) if torch and is_cuda_initialized(compute.device) else None
    seed_process(seed, compute)
    try:
        with threadpool_limits(compute.threads):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        if torch and torch_state:
            torch.set_rng_state(torch_state[0])
            torch.set_num_threads(torch_state[1])
            if cuda_state is not None:
                torch.cuda.set_rng_state(cuda_state, compute.device)
            elif compute.device.startswith("cuda"):  # the caller had seeded the generators, but not yet used them
                torch.cuda.manual_seed_all(torch.initial_seed())
