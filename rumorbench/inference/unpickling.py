"""Unpickles saved models, and refuses bytecode that this interpreter cannot run."""

import io
import opcode
import pickle
import sys
from types import CodeType
from typing import Any

from rumorbench._utils.errors import RumorbenchError

_BYTECODE_ARGUMENT_INDEX = 6
_FINAL_INSTRUCTIONS = ("RETURN_VALUE", "RERAISE", "RAISE_VARARGS", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")


def is_native_bytecode(bytecode: bytes) -> bool:
    """Return whether this Python version compiled `bytecode`.

    A pickle does not record the version, but each version renumbers the opcodes. Under the right numbering, all code
    contains RESUME and cannot run past its last instruction.
    """
    names = [opcode.opname[number] for number in bytecode[::2] if number != opcode.opmap["CACHE"]]
    return "RESUME" in names and names[-1] in _FINAL_INSTRUCTIONS


class ModelUnpickler(pickle._Unpickler):
    """An unpickler that checks by-value code. It is pickle's Python implementation: the C one has no opcode hooks."""

    stack: list[Any]

    def __init__(self, payload: bytes) -> None:
        super().__init__(io.BytesIO(payload))
        self.dispatch = self.dispatch | {  # type: ignore[misc, assignment]
            pickle.REDUCE[0]: type(self).load_reduce,
            pickle.BUILD[0]: type(self).load_build,
        }

    def load_reduce(self) -> None:
        """Call the function on the stack, unless it would create code that crashes the interpreter."""
        function, arguments = self.stack[-2:]
        if function is CodeType and not is_native_bytecode(arguments[_BYTECODE_ARGUMENT_INDEX]):
            raise RumorbenchError(
                "it holds code from a script, a notebook or a plugin file as bytecode of another Python version, "
                f"which Python {sys.version_info.major}.{sys.version_info.minor} cannot run. Fit the model again"
            )
        super().load_reduce()  # type: ignore[misc]

    def load_build(self) -> None:
        """Set the state of the object on the stack."""
        super().load_build()  # type: ignore[misc]
