"""The `worn-picture` perturbation: the image degradation that repeated screenshots and reposts cause."""

import io
from random import Random

from PIL import Image

from rumorbench import EditableItem

CROP_FRACTION_PER_SIDE = 0.05
MAX_SIDE_PIXELS = 512
JPEG_QUALITY = 30


def degrade_image(item: EditableItem, rng: Random, language: str) -> EditableItem:
    """Crop, downscale and JPEG-compress `item.image`.

    The result does not depend on `rng`, so examples with the same image still have the same image features.
    """
    if item.image is not None:
        width, height = item.image.size
        left, top = int(width * CROP_FRACTION_PER_SIDE), int(height * CROP_FRACTION_PER_SIDE)
        cropped = item.image.crop((left, top, width - left, height - top))
        cropped.thumbnail((MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
        buffer = io.BytesIO()
        cropped.save(buffer, "JPEG", quality=JPEG_QUALITY)
        item.image = Image.open(buffer).convert("RGB")
    return item
