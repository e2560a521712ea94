"""Benchmarks that need a CUDA device and `pip install accelerate`."""

import os

import pytest
import torch
import transformers
from workloads import build_first_fold, find_dataset_source

import rumorbench
from rumorbench.plugin.compute import EPOCH_BUDGETS
from rumorbench.training import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

MAX_EPOCHS, REPEAT_COUNT = int(os.environ.get("EPOCHS", "40")), int(os.environ.get("REPEATS", "3"))


def test_fine_tuning_against_transformers_trainer(timer):
    """Time three epochs on one fold of PHEME, including model loading, after one untimed fit on each side.

    Only rumorbench validates after each epoch and uses deterministic algorithms.
    """
    pytest.importorskip("accelerate")
    fold = build_first_fold("bert-finetune", find_dataset_source("pheme").open(), device="cuda")
    detector, (train, valid) = fold.build_detector(), fold.make_subsets()
    inputs, valid_inputs = detector.inputs(train), detector.inputs(valid)
    rows = [
        {"input_ids": ids.tolist(), "label": int(label)}
        for ids, label in zip(inputs["tokens"], train.labels, strict=True)
    ]
    arguments = transformers.TrainingArguments(
        per_device_train_batch_size=32,
        num_train_epochs=3,
        train_sampling_strategy="group_by_length",
        bf16=fold.job.compute.precision == "bfloat16",
        optim="adamw_torch_fused",
        max_grad_norm=0,
        logging_nan_inf_filter=False,  # it waits for the device in every step
        save_strategy="no",
        disable_tqdm=True,
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(detector.model_directory)

    def train_reference():
        torch.use_deterministic_algorithms(False)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            detector.model_directory, attention_probs_dropout_prob=0
        )
        transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer).train()
        torch.cuda.synchronize()

    def train_detector():
        trainer = Trainer(detector.context)
        return trainer.fit(lambda: detector.network({}), inputs, train.labels, valid_inputs, valid.labels).history

    train_reference()
    history = train_detector()
    reference_seconds = timer.time_reference(train_reference)
    assert timer(train_detector) == history and len(history) == 3
    timer.report_result(f"{reference_seconds / timer.seconds:.2f} times as fast, on {len(rows)} examples")


def test_scheduler_against_one_job_per_gpu(timer, tmp_path, monkeypatch):
    """Time all detectors on PHEME's `paper` split. Each side starts with a cache of only the dataset and its split."""
    find_dataset_source("pheme")
    monkeypatch.setitem(EPOCH_BUDGETS, "default", (MAX_EPOCHS, EPOCH_BUDGETS["default"][1]))
    options = {"datasets": "pheme", "protocols": "paper", "device": "cuda:0", "repeats": REPEAT_COUNT}
    results = {}

    def prepare_run(name, **job_options):
        monkeypatch.setenv("RUMORBENCH_CACHE", str(tmp_path / f"{name}-cache"))
        rumorbench.run("majority", out=tmp_path / f"{name}-setup", **options)
        return lambda: results.update({name: rumorbench.run(out=tmp_path / name, **options, **job_options)})

    timer(prepare_run("scheduled"))
    reference_seconds = timer.time_reference(prepare_run("sequential", jobs=1))
    scores = [{row["detector"]: row["macro_f1"] for row in result.rows} for result in results.values()]
    timer.report_result(f"{reference_seconds / timer.seconds:.2f} times as fast, for {len(scores[0])} detectors")
    assert scores[0] == scores[1]
    assert not any(result.failed for result in results.values())
