"""The `states` and `spectra` featurizers, and entity extraction."""

import numpy as np
import pytest
from helpers import get_subset, make_fold_runner, make_posts, open_dataset, write_csv
from PIL import Image
from transformers import AutoModel, AutoTokenizer

from rumorbench_plugins.featurizers.entities import extract_entities


def test_batched_token_embeddings_match_encoding_each_post(tiny_bert, tiny_encoders):
    rows = [row | {"text": row["text"][: 3 * (index % 9)]} for index, row in enumerate(make_posts(40))]
    train = get_subset(
        make_fold_runner("majority", open_dataset(write_csv(rows)), tiny_encoders, precision="float32"), "train"
    )
    model, tokenizer = AutoModel.from_pretrained(tiny_bert), AutoTokenizer.from_pretrained(tiny_bert)
    for text, embeddings in zip(train.column("text").first(), train.features("states"), strict=True):
        expected = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach()
        np.testing.assert_allclose(embeddings, expected, atol=5e-3)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Police say Michael Brown was shot. Ask @cnn #Ferguson http://t.co/Ab", "en", "@cnn|#Ferguson|Michael Brown"),
        ("记者在北京见到了姚明", "zh", "北京|姚明"),
        ("", "en", ""),
    ],
)
def test_entity_extraction_finds_mentions_hashtags_and_names(text, language, expected):
    assert "|".join(extract_entities(text, language)) == expected


def test_tile_spectrum_depends_only_on_that_tile():
    pixels = np.random.default_rng(0).integers(0, 256, (224, 224), np.uint8)
    Image.fromarray(pixels).save("0.png")
    pixels[28:56, 56:84] = 0
    Image.fromarray(pixels).save("1.png")
    rows = [row | {"image": ("0.png", "1.png", "")[index % 3]} for index, row in enumerate(make_posts(30))]
    train = get_subset(make_fold_runner("majority", open_dataset(write_csv(rows))), "train")
    spectra = train.features("spectra")
    assert spectra.lengths.tolist() == train.has_image.tolist()
    first_spectrum, second_spectrum = spectra.table
    assert np.flatnonzero((first_spectrum != second_spectrum).any(axis=1)).tolist() == [10]
