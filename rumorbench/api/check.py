"""`check`: the conformance suite for detectors, which runs on tiny synthetic datasets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import msgspec
import numpy as np
from PIL import Image

from rumorbench._utils.ragged import Array
from rumorbench.data.catalog import DatasetInfo, DatasetSpec
from rumorbench.data.dataset import Dataset
from rumorbench.data.records import Post, Profile, Thread
from rumorbench.data.resolver import get_registered_source
from rumorbench.executors.executor import Executor
from rumorbench.runner.context import DetectorConfig, RunContext
from rumorbench.runner.job_inputs import TestSet
from rumorbench.runner.single_detector import (
    DetectorError,
    DetectorLike,
    compute_job_probabilities,
    configure_single_detector,
)
from rumorbench.runner.task import make_task

INVARIANCE_TOLERANCE = 1e-4
MAX_CHECK_EPOCHS = 2
EDGE_CASES = ("empty text", "missing images", "no replies")


class Check(NamedTuple):
    """The result of one conformance check.

    Attributes:
        name: The property that was checked.
        problem: The failure message, or None if the check passed.
    """

    name: str
    problem: str | None


def check(
    detector: DetectorLike,
    *,
    settings: Mapping[str, Any] | None = None,
    plugins: Sequence[str | Path] = (),
    seed: int | None = None,
    preset: str | None = None,
    device: str | None = None,
    precision: str | None = None,
    jobs: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
) -> list[Check]:
    """Run the conformance suite: train and test a detector on tiny synthetic datasets.

    Args:
        detector: A name, a spec or a detector class.
        settings: Hyperparameter values, by "NAME.PARAM".
        plugins: Paths of unpackaged plugin files.
        seed: The training seed. Defaults to 0.
        preset: As for `run`.
        device: As for `run`.
        precision: As for `run`.
        jobs: As for `run`, but defaults to 1.
        threads: As for `run`.
        timeout: As for `run`.

    Returns:
        One `Check` per property.
    """
    context, detector_config = configure_single_detector(
        detector,
        settings,
        plugins,
        seed=seed,
        preset=preset,
        device=device,
        precision=precision,
        jobs=jobs,
        threads=threads,
        timeout=timeout,
    )
    with context.open_executor() as executor:
        return list(_run_checks(_CaseRunner(context, detector_config, executor)))


def generate_threads(directory: Path, class_count: int) -> Iterator[Thread]:
    """Yield synthetic threads and write their images to `directory`. An edge case has its name as its `event`."""
    random = Random(class_count)
    directory.mkdir(parents=True, exist_ok=True)
    words = ["fire", "bank", "storm", "vote", "city", "train", "true", "fake", "news", "river", "night", "police"]
    regular_cases = [("train", None)] * 36 + [("valid", None)] * 9 + [("test", None)] * 9
    for index, (split, edge_case) in enumerate(regular_cases + [("test", name) for name in EDGE_CASES] * 2):
        label = index % class_count
        post_count = 1 if edge_case == "no replies" else random.randint(2, 8)
        vocabulary = words[label::2] + words
        posts = [
            Post(
                "" if edge_case == "empty text" else " ".join(random.choices(vocabulary, k=random.randint(1, 12))),
                1.6e9 + 600 * post_index + index,
                user=f"user{random.randrange(12)}",
                profile=Profile(followers=random.randrange(999), verified=random.random() < 0.5),
            )
            for post_index in range(post_count)
        ]
        image_path = directory / f"{class_count}-{index % 6}.png"
        Image.new("RGB", (48, 48), (90 * label, 40 * (index % 6), 120)).save(image_path)
        is_image_missing = edge_case == "missing images" or (split == "train" and index % 5 == 0)
        yield Thread(str(index), f"class {label}", posts, edge_case, split, [] if is_image_missing else [image_path])


def _build_dataset(class_count: int) -> Dataset:
    info = DatasetInfo(synthetic=True, language="en", options={"class_count": class_count})
    return get_registered_source(DatasetSpec(f"check-{class_count}", f"{__name__}:generate_threads", info)).open()


def _find_regular_test_indices(dataset: Dataset) -> Array:
    return np.flatnonzero((dataset.get_column("split") == "test") & ~dataset.get_column("event").astype(bool))


@dataclass
class _CaseRunner:
    """Fits a detector and predicts test cases. A case is a list of batches of example indices."""

    context: RunContext
    detector_config: DetectorConfig
    executor: Executor

    def run_cases(self, dataset: Dataset, cases: dict[str, list[Array]]) -> dict[str, Array | str]:
        """Return the concatenated probabilities of each case, or its error message.

        All `cases` share one fit. If it fails, each case runs separately to isolate the failure.
        """
        try:
            return dict(self._fit_and_predict(dataset, cases))
        except DetectorError as error:
            if len(cases) == 1:
                return dict.fromkeys(cases, str(error))
        return {name: self.run_cases(dataset, {name: batches})[name] for name, batches in cases.items()}

    def _fit_and_predict(self, dataset: Dataset, cases: dict[str, list[Array]]) -> Iterator[tuple[str, Array]]:
        task = make_task(dataset, "paper", self.context.registry.protocols)
        test_sets = {
            f"{name} {index}": TestSet(task.view_ref, batch)
            for name, batches in cases.items()
            for index, batch in enumerate(batches)
        }
        job = self.context.build_job(self.detector_config, task.training_data_by_fold[0], test_sets, 0)
        job = replace(job, compute=msgspec.structs.replace(job.compute, max_epochs=MAX_CHECK_EPOCHS))
        scores = compute_job_probabilities(job, self.executor)
        for name, batches in cases.items():
            yield name, np.concatenate([scores[f"{name} {index}"] for index in range(len(batches))])


def _run_checks(runner: _CaseRunner) -> Iterator[Check]:
    binary_dataset, multiclass_dataset = _build_dataset(2), _build_dataset(3)
    indices = _find_regular_test_indices(binary_dataset)
    cases = {"baseline": [indices], "reversed": [indices[::-1]], "unbatched": list(indices[:, None])}
    cases |= {name: [np.flatnonzero(binary_dataset.get_column("event") == name)] for name in EDGE_CASES}
    outputs = runner.run_cases(binary_dataset, cases)
    outputs |= runner.run_cases(binary_dataset, {"refit": [indices]})
    outputs |= runner.run_cases(multiclass_dataset, {"multiclass": [_find_regular_test_indices(multiclass_dataset)]})
    if not isinstance(outputs["reversed"], str):
        outputs["reversed"] = outputs["reversed"][::-1]

    def get_error(case: str) -> str | None:
        return output if isinstance(output := outputs[case], str) else None

    def compare_to_baseline(case: str, hint: str, tolerance: float = INVARIANCE_TOLERANCE) -> str | None:
        if error := get_error("baseline") or get_error(case):
            return error
        max_difference = np.abs(np.asarray(outputs[case]) - np.asarray(outputs["baseline"])).max()
        return f"probabilities changed by {max_difference:.2g}: {hint}" if max_difference > tolerance else None

    yield Check("shapes and probabilities", get_error("baseline"))
    yield Check("same result from the same seed", compare_to_baseline("refit", "seed every RNG from context.seed", 0))
    yield Check("no dependence on test order", compare_to_baseline("reversed", "the test examples were reversed"))
    yield Check("no dependence on batch composition", compare_to_baseline("unbatched", "the batch size was 1"))
    yield from (Check(name, get_error(name)) for name in EDGE_CASES)
    yield Check("more than two classes", get_error("multiclass"))
