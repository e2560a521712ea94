"""Loading of published pickles. Unpickling can execute code, so a file must match the checksum of an inspected copy."""

import hashlib
import io
import pickle
from collections.abc import Collection
from pathlib import Path
from typing import Any

from rumorbench import RumorbenchError


def read_verified_pickle(path: Path, expected_sha256: str, allowed_globals: Collection[str] = ()) -> Any:
    """Unpickle the file at `path` if its checksum is `expected_sha256`.

    `allowed_globals` lists each class and function that the pickle may import, as "module.name".
    """

    class RestrictedUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if f"{module}.{name}" not in allowed_globals:
                raise RumorbenchError(f"{path}: not loaded, because it imports {module}.{name}, which is not allowed")
            return super().find_class(module, name)

    content = path.read_bytes()
    if (actual_sha256 := hashlib.sha256(content).hexdigest()) != expected_sha256:
        raise RumorbenchError(
            f"{path}: not loaded, because a pickle can execute code and this is not the published file "
            f"(SHA-256 {actual_sha256}, expected {expected_sha256}). Remove it and fetch the dataset again"
        )
    return RestrictedUnpickler(io.BytesIO(content)).load()
