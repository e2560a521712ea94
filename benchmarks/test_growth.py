"""The time ratio of each step between a base size and ten times that size.

The THREADS environment variable sets the base example count for featurizers and detectors.
"""

import os
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from PIL import Image, ImageDraw
from transformers import AutoModel, AutoTokenizer
from workloads import build_first_fold, build_full_subset, find_dataset_source, write_table

import rumorbench
from rumorbench.plugin.registry import load_registry
from rumorbench.plugin.seeding import isolate_random_state
from rumorbench.runner.job import JobRunner
from rumorbench.similarity.near_duplicates import find_duplicate_groups
from rumorbench.splitting.splits import make_split
from rumorbench.splitting.transfer import build_transfer_dataset
from rumorbench.stats.ranking import run_pairwise_tests
from rumorbench.stats.resampling import EvaluationSample

EXAMPLE_COUNT, REPLY_COUNT = int(os.environ.get("THREADS", 300)), 9
DETECTORS = [entry["name"] for entry in rumorbench.installed("detectors") if not entry["by_name_only"]]
FEATURIZERS = [entry["name"] for entry in rumorbench.installed("featurizers")]

pytestmark = pytest.mark.parametrize("scale", [1, 10], scope="module")


@pytest.fixture(scope="module")
def csv_paths(scale, tmp_path_factory):
    """Return the paths of the measured CSV, and of a small warm-up CSV that triggers imports and model loading."""
    directory = tmp_path_factory.mktemp("tables")
    image_paths = [directory / f"{index}.png" for index in range(10 * scale + 1)]
    for index, path in enumerate(image_paths):
        image = Image.fromarray(np.random.default_rng([scale, index]).integers(255, size=(4, 4, 3), dtype=np.uint8))
        image = image.resize((320, 240))
        ImageDraw.Draw(image).text((20, 100), f"NOTICE {index}", "white", font_size=30)
        image.save(path)
    measured_path = write_table(directory / "threads.csv", EXAMPLE_COUNT * scale, REPLY_COUNT, image_paths[1:])
    return measured_path, write_table(directory / "tiny.csv", 40, REPLY_COUNT, image_paths[:1])


@pytest.fixture(scope="session")
def single_layer_settings(tmp_path_factory):
    """Return settings that truncate every text encoder to one layer. test_peers.py times all layers."""
    directory, name = tmp_path_factory.mktemp("encoder"), "google-bert/bert-base-uncased"
    AutoModel.from_pretrained(name, num_hidden_layers=1).save_pretrained(directory)
    AutoTokenizer.from_pretrained(name).save_pretrained(directory)
    return {
        f"{plugin_name}.model": str(directory)
        for plugin_name in ("bert", "distilbert", "depths", "states", "bert-finetune")
    }


@pytest.fixture
def dataset(csv_paths):
    return find_dataset_source(csv_paths[0]).open()


def test_table_loader(scaling_timer, csv_paths, empty_cache):
    find_dataset_source(csv_paths[1]).open()
    assert len(scaling_timer(find_dataset_source(csv_paths[0]).open)) >= EXAMPLE_COUNT


@pytest.mark.parametrize("name", FEATURIZERS)
def test_featurizer(scaling_timer, csv_paths, dataset, single_layer_settings, name):
    """Time one featurizer. Its dependencies are cached, because they precede it in `FEATURIZERS`."""
    settings = single_layer_settings | {"vgg19.weights": "random"}
    build_full_subset(build_first_fold("majority", find_dataset_source(csv_paths[1]).open(), settings)).features(name)
    subset = build_full_subset(build_first_fold("majority", dataset, settings))
    with isolate_random_state(0, subset._source.compute):
        scaling_timer(lambda: subset.features(name))


@pytest.mark.parametrize("step", ["fit", "predict"])
@pytest.mark.parametrize("name", DETECTORS)
def test_detector(scaling_timer, dataset, single_layer_settings, name, step):
    """Time one epoch, on cached features."""

    def build_single_epoch_fold(data):
        job = build_first_fold(name, data, single_layer_settings).job
        return JobRunner(replace(job, compute=msgspec.structs.replace(job.compute, max_epochs=1)))

    fold = build_single_epoch_fold(dataset)
    with isolate_random_state(0, fold.job.compute):
        fold.fit(detector := fold.build_detector())
        fold.predict(detector, fold.job.test_sets[""])
        scaling_timer(
            (lambda: fold.fit(fold.build_detector()))
            if step == "fit"
            else lambda: fold.predict(detector, fold.job.test_sets[""])
        )


def test_near_duplicates(scaling_timer, scale, empty_cache):
    dataset = find_dataset_source(write_table("posts.csv", 5000 * scale)).open()
    assert len(np.unique(scaling_timer(lambda: find_duplicate_groups(dataset)))) < len(dataset)


@pytest.mark.parametrize("protocol", load_registry().protocols)
def test_protocol(scaling_timer, scale, protocol):
    dataset = find_dataset_source(write_table("posts.csv", 5000 * scale)).open()
    if protocol == "transfer":
        target_dataset = find_dataset_source(write_table("other.csv", 4000 * scale)).open()
        scaling_timer(lambda: make_split(build_transfer_dataset(dataset, target_dataset), protocol, 0))
    else:
        find_duplicate_groups(dataset)
        scaling_timer(lambda: make_split(dataset, protocol, 0))


def test_statistics(scaling_timer, scale):
    """Time the confidence intervals and ranks of 26 detectors."""
    random = np.random.default_rng(0)
    labels = random.integers(2, size=5000 * scale)
    sample = EvaluationSample(labels, random.integers(len(labels), size=len(labels)), 2)
    predictions = [labels ^ (random.random((3, len(labels))) < error_rate) for error_rate in np.linspace(0.05, 0.3, 26)]
    scaling_timer(lambda: (run_pairwise_tests(sample, predictions), list(map(sample.compute_interval, predictions))))
