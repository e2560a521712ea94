import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import numpy as np

import rumorbench
from rumorbench.data.dataset import Dataset
from rumorbench.data.resolver import DatasetResolver
from rumorbench.plugin.registry import load_registry
from rumorbench.runner.job import Job, JobRunner
from rumorbench.runner.job_inputs import TestSet
from rumorbench.runner.single_detector import configure_single_detector
from rumorbench.runner.task import make_task

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "rumorbench"]
CPU_OPTIONS = {"device": "cpu", "precision": "float32"}
"""These skip the device probe, which starts a process that imports torch."""


def run_cli(*arguments, expect=0):
    process = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False)
    assert process.returncode == expect, process.stderr
    return process


def run_in_process(*arguments, **options) -> rumorbench.Results:
    return rumorbench.run(*arguments, **{"jobs": 0, "repeats": 1, **CPU_OPTIONS, **options})


def collect_scores(results):
    return {
        (ranking.key.protocol, row.label): row.scores.tolist() for ranking in results.tables for row in ranking.rows
    }


def make_posts(count=100, seed=0, classes=("news", "rumor")):
    """Return rows of distinct texts, in which one word predicts the class with 85% reliability."""
    random = Random(seed)
    rows = []
    for index in range(count):
        label = random.randrange(len(classes))
        cue = label if random.random() < 0.85 else random.randrange(len(classes))
        noise = " ".join(f"{random.getrandbits(24):06x}" for _ in range(random.randint(3, 5)))
        rows.append({"id": f"p{index}", "text": f"cue{cue} {noise}", "label": classes[label]})
    return rows


def write_csv(rows, name="posts.csv"):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return str(name)


def open_dataset(name, **options) -> Dataset:
    return DatasetResolver(load_registry().datasets, **options).open_dataset(name)


def get_items_by_id(dataset: Dataset):
    """Return each example as detectors see it, by the dataset's id."""
    part = rumorbench.Part(dataset.build_view(), np.arange(len(dataset)), None, None)
    return dict(zip(dataset.get_column("id"), part.items, strict=True))


def get_labels_by_id(dataset: Dataset):
    return dict(zip(dataset.get_column("id"), dataset.get_column("label"), strict=True))


class FoldRunner(JobRunner):
    """A `JobRunner` that predicts on any example indices."""

    def __init__(self, job: Job):
        super().__init__(job)
        self.test, self.classes = job.test_sets[""].indices, job.training_data.classes

    def predict(self, detector, indices):
        return super().predict(detector, TestSet(self.job.training_data.view_ref, indices))


def make_fold_runner(name, dataset, settings=None, epochs=2, **options) -> FoldRunner:
    """Return a runner for the first fold of the `paper` protocol."""
    context, detector_config = configure_single_detector(name, settings, [], **options)
    task = make_task(dataset, "paper", context.registry.protocols)
    job = context.build_job(detector_config, task.training_data_by_fold[0], task.test_sets_by_fold[0], 0)
    return FoldRunner(replace(job, compute=msgspec.structs.replace(job.compute, max_epochs=epochs)))


def fit_detector(name, dataset, settings=None, **options) -> tuple[FoldRunner, Any]:
    fold = make_fold_runner(name, dataset, settings, **options)
    detector = fold.build_detector()
    fold.fit(detector)
    return fold, detector


def get_subset(fold: FoldRunner, name) -> rumorbench.Part:
    train, valid = fold.make_subsets()
    return {"train": train, "valid": valid}.get(name) or rumorbench.Part(fold.view, fold.test, None, fold.features)
