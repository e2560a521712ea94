"""The model file format: a zip archive of a JSON model card, a pickle, and an HMAC signature with the user's key."""

import hmac
import io
import zipfile
from pathlib import Path
from typing import Any

import msgspec

from rumorbench._utils.errors import RumorbenchError
from rumorbench.inference.migration import MODEL_FORMAT_VERSION, load_pickle
from rumorbench.inference.model import InferenceModel
from rumorbench.user_code.pickling import compute_hmac_signature, dumps

_CARD_MEMBER = "card.json"
_PICKLE_MEMBER = "model.pickle"
_SIGNATURE_MEMBER = "signature"


def serialize_model(card: dict[str, Any], model: InferenceModel) -> bytes:
    """Return the content of the model file for `model` and its `card`."""
    card_json = msgspec.json.format(msgspec.json.encode({"format": MODEL_FORMAT_VERSION, **card}))
    pickle_bytes = dumps(model)
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(_CARD_MEMBER, card_json)
            archive.writestr(_PICKLE_MEMBER, pickle_bytes)
            archive.writestr(_SIGNATURE_MEMBER, compute_hmac_signature(card_json.decode(), pickle_bytes))
        return buffer.getvalue()


def read_model_file(path: Path, trust: bool) -> tuple[dict[str, Any], InferenceModel]:
    """Return the card and the model in `path`. Nothing is unpickled unless the signature is valid or `trust` is set."""
    try:
        with zipfile.ZipFile(path) as archive:
            card_json = _read_member(archive, _CARD_MEMBER).decode()
            card = msgspec.json.decode(card_json, type=dict[str, Any])
            if (format_version := card.pop("format")) not in range(1, MODEL_FORMAT_VERSION + 1):
                raise RumorbenchError(
                    f"{path}: has model format {format_version!r}, from a later rumorbench; upgrade to open it"
                )
            pickle_bytes = _read_member(archive, _PICKLE_MEMBER)
            stored_signature = _read_member(archive, _SIGNATURE_MEMBER)
            is_signature_valid = hmac.compare_digest(stored_signature, compute_hmac_signature(card_json, pickle_bytes))
    except FileNotFoundError:
        raise RumorbenchError(f"{path}: no such file") from None
    except zipfile.BadZipFile, IsADirectoryError, KeyError, ValueError, msgspec.DecodeError:
        raise RumorbenchError(f"{path}: is corrupt, or is not a model that rumorbench saved") from None
    if not (is_signature_valid or trust):
        raise RumorbenchError(
            f"{path}: was not saved by you on this machine, or was modified, and loading it can run arbitrary code. "
            "If you trust its source, pass --trust, or trust=True in Python."
        )
    return card, load_pickle(pickle_bytes, format_version)


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    # `serialize_model` does not compress, so rejecting compressed members prevents a zip bomb.
    info = archive.getinfo(name)
    if info.compress_type != zipfile.ZIP_STORED:
        raise zipfile.BadZipFile
    return archive.read(info)
