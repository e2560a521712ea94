"""The forward pass of a module, and its result."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from rumorbench.plugin.compute import Compute
from rumorbench.training.precision import autocast


@dataclass(frozen=True)
class Output:
    """The return value of a module that has auxiliary losses or its own supervised loss.

    Args:
        logits: A tensor of shape (items, classes).
        losses: Auxiliary losses by name, already weighted. They are added to the supervised loss.
        supervised: A function of the labels that replaces the cross-entropy of `logits`. Called in training only.

    Example:
        ```python
        return Output(logits, {"l2_penalty": 0.01 * hidden.square().mean()})
        ```
    """

    logits: Tensor
    losses: Mapping[str, Tensor] = field(default_factory=dict)
    supervised: Callable[[Tensor], Tensor] | None = None


def run_forward_pass(module: nn.Module, batch: Mapping[str, Any], compute: Compute, mixed_precision: bool) -> Output:
    """Call `module` on `batch`, in `compute.precision` if `mixed_precision` is true and otherwise in float32."""
    device_type = compute.portable().device
    # With warn_only=True, CUDA's fused attention kernels keep their nondeterministic backward pass.
    needs_math_attention = device_type == "cuda" and compute.deterministic and module.training
    with (
        autocast(module, device_type, mixed_precision and compute.precision == "bfloat16"),
        sdpa_kernel(SDPBackend.MATH) if needs_math_attention else nullcontext(),
    ):
        output = module(**batch)
    return output if isinstance(output, Output) else Output(output)
