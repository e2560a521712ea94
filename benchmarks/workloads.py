"""Synthetic datasets of any size, and helpers that several benchmarks share."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from rumorbench import Part
from rumorbench.data.resolver import DatasetResolver
from rumorbench.plugin.compute import count_cores
from rumorbench.plugin.registry import load_registry
from rumorbench.runner.job import JobRunner
from rumorbench.runner.single_detector import configure_single_detector
from rumorbench.runner.task import make_task

SYLLABLES = [first + second for first in "bdfghklmnprstvwz" for second in "aeiou"]
ENGLISH_VOCABULARY = [first + second + third for first in SYLLABLES for second in SYLLABLES for third in SYLLABLES[:8]]
CHINESE_VOCABULARY = [
    chr(0x4E00 + first) + chr(0x4E00 + second) for first in range(0, 3000, 10) for second in range(5, 3000, 20)
]


def run_cli(*arguments):
    """Run the command line with `arguments` in a subprocess."""
    subprocess.run([sys.executable, "-m", "rumorbench", *map(str, arguments)], check=True, capture_output=True)


def find_dataset_source(name):
    """Return the source of the dataset `name`, or skip the benchmark if it is not on disk."""
    source = DatasetResolver(load_registry().datasets).resolve_dataset(name)
    if not source.is_on_disk:
        pytest.skip(f"{name} is not on disk")
    return source


def build_first_fold(detector, dataset, settings=None, **options):
    """Return the job runner for the first fold of the `paper` protocol."""
    run_context, configured_detector = configure_single_detector(detector, settings, [], **options)
    task = make_task(dataset, "paper", run_context.registry.protocols)
    return JobRunner(
        run_context.build_job(configured_detector, task.training_data_by_fold[0], task.test_sets_by_fold[0], 0)
    )


def build_multicore_fold(detector, corpus, **options):
    """Return the first fold on all CPU cores. A reference implementation in this process uses as many threads."""
    torch.set_num_threads(count_cores())
    return build_first_fold(
        detector, find_dataset_source(corpus).open(), device="cpu", threads=count_cores(), **options
    )


def build_full_subset(fold):
    """Return an unlabeled subset with every example in the dataset of `fold`."""
    return Part(fold.view, np.arange(len(fold.view)), None, fold.features)


def generate_texts(random, labels, max_word_count, vocabulary=ENGLISH_VOCABULARY, separator=" "):
    """Return one text per label, with Zipf-distributed words. The label shifts the rank of 20% of the words."""
    vocabulary = np.random.default_rng(0).permutation(np.array(vocabulary, object))
    ranks = (len(vocabulary) ** random.random((len(labels), max_word_count))).astype(int)
    ranks += np.asarray(labels)[:, None] * (random.random(ranks.shape) < 0.2) * 50
    lengths = random.integers(max_word_count // 3, max_word_count + 1, len(labels))
    return [
        separator.join(row[:length]) for row, length in zip(vocabulary[ranks % len(vocabulary)], lengths, strict=True)
    ]


def write_table(path, example_count, reply_count=0, image_paths=()):
    """Write a CSV of threads in five events. 10% of source posts are near-duplicates, and 50% have an image."""
    random = np.random.default_rng(example_count)
    labels = random.integers(2, size=example_count)
    sources, reply_texts = (
        generate_texts(random, labels, 24),
        iter(generate_texts(random, labels.repeat(reply_count), 12)),
    )
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label", "time", "user", "event", "image", "parent"])
        for example_index in range(example_count):
            text = f"{sources[example_index - 1]} wow" if example_index % 10 == 9 else sources[example_index]
            start, users = 1_600_000_000 + random.integers(10**7), random.integers(example_count, size=reply_count + 1)
            image_path = image_paths[example_index // 2 % len(image_paths)] if image_paths and example_index % 2 else ""
            writer.writerow(
                [example_index, text, labels[example_index], start, users[0], example_index % 5, image_path, ""]
            )
            for post_index in range(1, reply_count + 1):
                writer.writerow(
                    [
                        f"{example_index}-{post_index}",
                        next(reply_texts),
                        "",
                        start + 60 * post_index**2,
                        users[post_index],
                        "",
                        "",
                        example_index,
                    ]
                )
    return str(path)


def write_weibo(directory, event_count, post_count):
    """Write a corpus in weibo-ma's layout, with heavy-tailed event sizes. As in CED, 40% of reposts have no text."""
    random = np.random.default_rng(0)
    weights = random.lognormal(sigma=1.5, size=event_count)
    sizes = 1 + random.multinomial(post_count - event_count, weights / weights.sum())
    (directory / "Weibo").mkdir(parents=True)
    lines = []
    for event, size in enumerate(sizes.tolist()):
        post_texts = generate_texts(random, [event % 2] * size, 12, CHINESE_VOCABULARY[event % 7 :: 7], "")
        times = (1_400_000_000 + np.cumsum(random.exponential(200, size))).astype(int).tolist()
        users = random.integers(2_700_000, size=size).tolist()
        records = [
            {
                "mid": f"{event}-{post_index}",
                "parent": f"{event}-{post_index // 9}" if post_index else None,
                "text": "" if post_index % 5 in (1, 3) else post_texts[post_index],
                "t": times[post_index],
                "uid": users[post_index],
                "followers_count": users[post_index] % 997,
            }
            for post_index in range(size)
        ]
        (directory / "Weibo" / f"{event}.json").write_text(json.dumps(records, ensure_ascii=False), "utf-8")
        lines.append(f"eid:{event}\tlabel:{event % 2}\t{event}\n")
    (directory / "Weibo.txt").write_text("".join(lines))
