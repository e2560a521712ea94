"""Decodes and hashes images. The format is detected from the content, not the file name."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

MAX_PIXELS = 100_000_000


class ImageFailure(StrEnum):
    """The reason why an image is treated as missing."""

    NOT_FOUND = "not found"
    TOO_LARGE = f"over {MAX_PIXELS:,} pixels"
    UNREADABLE = "unreadable"


class ImageRecord(NamedTuple):
    """The path, content hash (`key`) and perceptual hash of a readable image."""

    path: str
    key: str
    perceptual_hash: bytes | None
    """A 256-bit DCT hash that is robust to resizing and recompression. None for a nearly uniform image."""


def open_image(path: str | Path, min_size: int | None = None) -> Image.Image:
    """Return the first frame of the image at `path` in RGB, with its EXIF orientation applied.

    With `min_size`, a JPEG file is decoded faster at a reduced resolution of at least that many pixels per side.
    """
    with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if min_size:
            image.draft("RGB", (min_size, min_size))
        return ImageOps.exif_transpose(image).convert("RGB")


def inspect_image(path: Path) -> ImageRecord | ImageFailure:
    """Return the hashes of the image at `path`, or the reason why it cannot be used."""
    try:
        thumbnail = open_image(path, 64).convert("L").resize((64, 64), Image.Resampling.BOX)
    except FileNotFoundError:
        return ImageFailure.NOT_FOUND
    except Image.DecompressionBombError:
        return ImageFailure.TOO_LARGE
    except Exception:  # Pillow's decoders raise many exception types on corrupt files
        return ImageFailure.UNREADABLE
    dct_basis = np.cos(np.pi / 64 * np.outer(np.arange(16), np.arange(64) + 0.5))
    pixels = np.asarray(thumbnail, float)
    dct_coefficients = dct_basis @ pixels @ dct_basis.T
    perceptual_hash = (
        np.packbits(dct_coefficients > np.median(dct_coefficients)).tobytes() if pixels.std() > 2 else None
    )
    return ImageRecord(str(path), hashlib.sha256(path.read_bytes()).hexdigest()[:24], perceptual_hash)


class ImageIndex:
    """Inspects each image that a dataset references, once per path."""

    def __init__(self) -> None:
        self.missing_counts: Counter[str] = Counter()
        """The number of items that reference an image but have no readable one, by reason."""
        self._inspection_by_path: dict[Path, ImageRecord | ImageFailure] = {}

    def describe_images(self, paths: Sequence[Path], image_count: int | None = None) -> dict[str, Any]:
        """Return an item's image columns for the first readable of `paths`. `image_count` defaults to their count."""
        image = self._find_first_readable(paths)
        columns = {"image_count": len(paths) if image_count is None else image_count}
        if isinstance(image, ImageRecord):
            return {"image_path": image.path, "image_key": image.key, "image_phash": image.perceptual_hash, **columns}
        if paths or image_count:
            self.missing_counts[image.value] += 1
        return {"image_path": None, "image_key": None, "image_phash": None, **columns}

    def list_paths(self) -> list[str]:
        """Return every inspected path, sorted."""
        return sorted(map(str, self._inspection_by_path))

    def _find_first_readable(self, paths: Sequence[Path]) -> ImageRecord | ImageFailure:
        failure: ImageRecord | ImageFailure = ImageFailure.NOT_FOUND
        for path in paths:
            if path not in self._inspection_by_path:
                self._inspection_by_path[path] = inspect_image(path)
            if isinstance(self._inspection_by_path[path], ImageRecord):
                return self._inspection_by_path[path]
            if failure is ImageFailure.NOT_FOUND:
                failure = self._inspection_by_path[path]
        return failure
