"""Optical character recognition (OCR) of Chinese and English text, cached by the hash of each image."""

from collections.abc import Callable
from functools import cached_property, partial
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from rumorbench import Array, FeaturizerContext, Part, Unavailable, progress
from rumorbench_plugins.featurizers.params import OcrParams

MAX_ASPECT_RATIO = 20


class OcrFeaturizer:
    """The `ocr` featurizer."""

    def __init__(self, context: FeaturizerContext[OcrParams]) -> None:
        for module in ("rapidocr", "onnxruntime"):
            if find_spec(module) is None:
                raise Unavailable(f"needs the module {module}: install rumorbench on Python 3.14")
        self.context = context

    def transform(self, part: Part) -> list[str]:
        """Return the text in the image of each example of `part`, or "" for an example with no image."""
        self.context.note("OCR: rapidocr")
        loader_by_key = {image.key: image.open for image in part.images if image}
        text_by_key = {
            key: str(self.context.memo([key], partial(self._recognize_text, loader_by_key[key])))
            for key in progress(loader_by_key, "running OCR")
        }
        return [text_by_key[image.key] if image else "" for image in part.images]

    def _recognize_text(self, load_image: Callable[[], Image.Image]) -> Array:
        image = load_image()
        image.thumbnail((self.context.params.max_side,) * 2)
        # Pad a narrow image, which would become very large when the text detector upscales its short side.
        min_side = max(32, max(image.size) // MAX_ASPECT_RATIO)
        image = ImageOps.expand(image, (0, 0, max(min_side - image.width, 0), max(min_side - image.height, 0)))
        return np.array(" ".join(self.engine(image).txts or ()))

    @cached_property
    def engine(self) -> Any:
        """The RapidOCR pipeline, loaded on the first cache miss."""
        from rapidocr import RapidOCR

        # Explicit paths to the models in the wheel prevent rapidocr from downloading any.
        path_by_name = {path.name: str(path) for path in (files("rapidocr") / "models").iterdir()}
        model_paths = {
            f"{stage}.model_path": max(path for name, path in path_by_name.items() if f"_{stage.lower()}" in name)
            for stage in ("Det", "Cls", "Rec")
        }
        settings = {
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Det.limit_side_len": 32,  # keep the image's size instead of upscaling it to 736 pixels
            "EngineConfig.onnxruntime.intra_op_num_threads": self.context.compute.threads,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
        return RapidOCR(params=model_paths | settings)
