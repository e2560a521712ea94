import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rumorbench import DatasetInfo, DatasetSpec, EditableItem, PerturbationSpec, Post, RumorbenchError, Thread
from rumorbench.data.arrow_cache import open_loader_dataset
from rumorbench.plugin.registry import load_registry
from rumorbench.runner.perturbation import apply_perturbation, check_perturbations

PERTURBATION_SPECS = load_registry().perturbations
SOURCE_TEXT = (
    "BREAKING: Police don't confirm 3.5 tons of poison in #Springfield river, says @CityHall! 😱 http://t.co/Abcd1"
)
ALL_INDICES = np.arange(6)


def load_threads(directory, include_images=True):
    for index in range(6):
        thread_posts = [Post(f"{SOURCE_TEXT} claim {index}", 0, "0")]
        thread_posts += [
            Post(f"reply {reply_index} to {index}", reply_index, str(reply_index), str(reply_index - 1))
            for reply_index in range(1, index)
        ]
        yield Thread(
            str(index),
            "ab"[index % 2],
            thread_posts,
            images=[directory / "image.png"] if include_images and index % 2 else [],
            rewordings={"restyled": f"in other words {index}"} if index < 3 else {},
            domain=f"d{index}",
        )


def open_thread_dataset(directory, **info_fields):
    info = DatasetInfo(**{"language": "en"} | info_fields)
    return open_loader_dataset(DatasetSpec("synthetic", load_threads, info), directory)


def get_texts_by_id(thread_dataset):
    texts, offsets = thread_dataset.posts["text"].to_pylist(), thread_dataset.offsets
    item_ids = thread_dataset.get_column("id")
    return {item_id: texts[offsets[index] : offsets[index + 1]] for index, item_id in enumerate(item_ids)}


def keep_first_reply_uppercased(item, rng, language):
    item.replies = [reply.upper() for reply in item.replies[:1]]
    return item


@pytest.fixture(scope="module")
def corpus_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (100, 200, 3), np.uint8)).save(directory / "image.png")
    return directory


@pytest.fixture(scope="module")
def thread_dataset(corpus_directory):
    return open_thread_dataset(corpus_directory)


def test_all_perturbations_apply_to_english_threads_with_images(thread_dataset):
    assert check_perturbations(thread_dataset, PERTURBATION_SPECS) == dict.fromkeys([*PERTURBATION_SPECS, "restyled"])


@pytest.mark.parametrize("info_fields", [{"options": {"include_images": False}}, {"withheld": {"image": "leakage"}}])
def test_image_perturbation_requires_visible_images(corpus_directory, info_fields):
    reasons = check_perturbations(open_thread_dataset(corpus_directory, **info_fields), PERTURBATION_SPECS)
    assert reasons["worn-picture"] == "the dataset has no images"


def test_language_specific_perturbations_reject_unsupported_language(corpus_directory):
    arabic_dataset = open_thread_dataset(corpus_directory, language="ar")
    reasons = check_perturbations(arabic_dataset, PERTURBATION_SPECS)
    assert {name for name, reason in reasons.items() if reason} == {"typos", "look-alikes", "authority"}
    with pytest.raises(RumorbenchError, match="the dataset's language is ar"):
        apply_perturbation(arabic_dataset, "typos", PERTURBATION_SPECS, np.arange(2), 0)


def test_unknown_perturbation_suggests_closest_name(thread_dataset):
    with pytest.raises(RumorbenchError, match="Did you mean 'typos'"):
        apply_perturbation(thread_dataset, "typo", PERTURBATION_SPECS, np.arange(2), 0)


def test_perturbation_depends_only_on_item_and_seed(thread_dataset):
    def perturb_items(indices, seed):
        return get_texts_by_id(apply_perturbation(thread_dataset, "typos", PERTURBATION_SPECS, indices, seed))

    all_texts = perturb_items(ALL_INDICES, 0)
    assert perturb_items(np.array([4, 1]), 0).items() <= all_texts.items()
    assert perturb_items(ALL_INDICES, 1) != all_texts


def test_typos_change_sources_but_not_replies(thread_dataset):
    perturbed_texts = get_texts_by_id(apply_perturbation(thread_dataset, "typos", PERTURBATION_SPECS, ALL_INDICES, 0))
    for item_id, (source_text, *reply_texts) in get_texts_by_id(thread_dataset).items():
        assert perturbed_texts[item_id][0] != source_text
        assert perturbed_texts[item_id][1:] == reply_texts


def test_perturbed_subset_is_sorted_and_keeps_ids_domains_and_images(thread_dataset):
    subset = apply_perturbation(thread_dataset, "typos", PERTURBATION_SPECS, np.array([4, 1]), 0)
    assert list(subset.get_column("id")) == list(thread_dataset.get_column("id")[[1, 4]])
    assert list(subset.build_view().domains) == list(thread_dataset.build_view().domains[[1, 4]])
    assert list(subset.get_column("image_key")) == list(thread_dataset.get_column("image_key")[[1, 4]])


def test_no_replies_keeps_only_source_posts(thread_dataset):
    source_dataset = apply_perturbation(thread_dataset, "no-replies", PERTURBATION_SPECS, ALL_INDICES, 0)
    expected_texts = {item_id: texts[:1] for item_id, texts in get_texts_by_id(thread_dataset).items()}
    assert get_texts_by_id(source_dataset) == expected_texts
    assert len(source_dataset.build_view("1h").posts) == 6


def test_degraded_image_is_downscaled_cached_and_rebuilt_after_deletion(corpus_directory, empty_cache):
    original_dataset = open_thread_dataset(corpus_directory)
    degraded_dataset = apply_perturbation(original_dataset, "worn-picture", PERTURBATION_SPECS, ALL_INDICES, 0)
    assert degraded_dataset.items["image_key"].is_null().equals(original_dataset.items["image_key"].is_null())
    [image_path] = map(Path, set(degraded_dataset.items["image_path"].drop_null().to_pylist()))
    assert image_path.is_relative_to(empty_cache)
    assert degraded_dataset.build_view().fingerprint != original_dataset.build_view().fingerprint
    shutil.rmtree(image_path.parent)
    rebuilt_dataset = apply_perturbation(original_dataset, "worn-picture", PERTURBATION_SPECS, ALL_INDICES, 0)
    assert rebuilt_dataset.content_digest == degraded_dataset.content_digest
    with Image.open(image_path) as image:
        assert image.size == (180, 90)


def test_dataset_rewordings_replace_source_texts(thread_dataset):
    reworded_indices = np.flatnonzero(thread_dataset.get_column("id") < "3")
    reworded_dataset = apply_perturbation(thread_dataset, "restyled", PERTURBATION_SPECS, reworded_indices, 0)
    original_texts = get_texts_by_id(thread_dataset)
    assert get_texts_by_id(reworded_dataset) == {
        item_id: [f"in other words {item_id}", *original_texts[item_id][1:]] for item_id in "012"
    }


def test_dataset_rewordings_must_cover_all_test_items(thread_dataset):
    with pytest.raises(RumorbenchError, match="3 of the test examples have no such rewording"):
        apply_perturbation(thread_dataset, "restyled", PERTURBATION_SPECS, ALL_INDICES, 0)


def test_custom_perturbation_can_edit_and_truncate_replies(thread_dataset):
    specs = {"custom": PerturbationSpec("custom", keep_first_reply_uppercased)}
    truncated_dataset = apply_perturbation(thread_dataset, "custom", specs, ALL_INDICES, 0)
    texts_by_id = get_texts_by_id(truncated_dataset)
    assert (texts_by_id["5"][1:], texts_by_id["1"][1:]) == (["REPLY 1 TO 5"], [])
    assert set(truncated_dataset.posts["parent"].to_pylist()) == {-1, 0}


@pytest.mark.parametrize(
    ("perturb_item", "expected_message"),
    [
        (lambda item, rng, language: item.text, "must return an EditableItem, not str"),
        (lambda item, rng, language: EditableItem(None, []), "must be a str"),
        (lambda item, rng, language: EditableItem("", [*item.replies, "more"]), "edit or truncate"),
        (lambda item, rng, language: EditableItem("", [], Image.new("RGB", (1, 1))), "needs='images'"),
        (lambda item, rng, language: item.label, "AttributeError"),
    ],
)
def test_perturbation_error_names_perturbation_and_item(thread_dataset, perturb_item, expected_message):
    specs = {"custom": PerturbationSpec("custom", perturb_item)}
    pattern = f"perturbation custom failed on example . of synthetic: .*{expected_message}"
    with pytest.raises(RumorbenchError, match=pattern):
        apply_perturbation(thread_dataset, "custom", specs, ALL_INDICES, 0)
