"""Mixed precision that uses only bfloat16 and float32, as the leaderboard reports, and never float16."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

RECURRENT_FUNCTIONS = (torch.gru, torch.lstm, torch.rnn_relu, torch.rnn_tanh)


class Float32RnnMode(TorchFunctionMode):
    """Excludes recurrent layers from autocast.

    Autocast casts cuDNN's recurrent layers to float16 regardless of the requested dtype (torch's AutocastRNN.cpp).
    Without loss scaling, their small gradients would underflow.
    """

    def __init__(self, device_type: str) -> None:
        super().__init__()
        self.device_type = device_type

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in RECURRENT_FUNCTIONS:
            return func(*args, **(kwargs or {}))
        with torch.autocast(self.device_type, enabled=False):
            return func(*_to_float32(args), **(kwargs or {}))


def _to_float32(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_to_float32(element) for element in value]
    return value.float() if isinstance(value, Tensor) and value.is_floating_point() else value


@contextmanager
def autocast(module: nn.Module, device_type: str, enabled: bool) -> Iterator[None]:
    """Enable bfloat16 autocast on `device_type`, such as "cuda", except for the cuDNN recurrent layers of `module`."""
    has_cudnn_rnn = (
        enabled and device_type == "cuda" and any(isinstance(layer, nn.RNNBase) for layer in module.modules())
    )
    rnn_mode = Float32RnnMode(device_type) if has_cudnn_rnn else nullcontext()
    with torch.autocast(device_type, torch.bfloat16, enabled), rnn_mode:
        yield
