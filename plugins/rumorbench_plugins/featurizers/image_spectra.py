"""The frequency spectra of image tiles, in which recompression and splicing leave artifacts."""

import numpy as np
from PIL import Image
from scipy import fft, signal

from rumorbench import Array, FeaturizerContext, Part, Ragged, progress
from rumorbench_plugins.featurizers.params import SpectraParams

TILES_PER_SIDE, TILE_SIZE = 8, 28


class ImageSpectrumFeaturizer:
    """The `spectra` featurizer: the Fourier transform of each tile's DCT coefficients."""

    def __init__(self, context: FeaturizerContext[SpectraParams]) -> None:
        self.frequency_count = context.params.frequencies

    def transform(self, part: Part) -> Ragged:
        """Return one step of shape (tiles, frequencies) for each example with an image, and no step for the others."""
        image_by_key = {image.key: image for image in part.images if image}
        table = np.zeros((len(image_by_key), TILES_PER_SIDE**2, self.frequency_count), np.float16)
        row_by_key = {key: row for row, key in enumerate(image_by_key)}
        for key in progress(image_by_key, "computing image spectra"):
            table[row_by_key[key]] = self._compute_spectra(image_by_key[key].open())
        rows = np.array([row_by_key[image.key] for image in part.images if image], np.int64)
        return Ragged(table, rows, np.concatenate([[0], np.cumsum(part.has_image)]))

    def _compute_spectra(self, image: Image.Image) -> Array:
        grayscale = np.asarray(image.convert("L").resize((TILES_PER_SIDE * TILE_SIZE,) * 2), np.float32) / 255
        grid = grayscale.reshape(TILES_PER_SIDE, TILE_SIZE, TILES_PER_SIDE, TILE_SIZE)
        tiles = grid.swapaxes(1, 2).reshape(-1, TILE_SIZE**2)
        return np.asarray(signal.resample(fft.fft(fft.dct(tiles, norm="ortho")).real, self.frequency_count, axis=1))
