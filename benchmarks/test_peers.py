"""Comparisons with standard implementations on the same cores. The FaKnow cases need `pip install faknow`.

The reference implementations take hours, so their times are extrapolated from a random sample of batches.
"""

import time

import numpy as np
import pytest
import torch
from scipy import sparse
from tensorly.decomposition._cmtf_als import coupled_matrix_tensor_3d_factorization
from torch.utils.data import DataLoader, TensorDataset
from transformers import AutoModel, AutoTokenizer
from workloads import build_full_subset, build_multicore_fold

import rumorbench
from rumorbench import Context
from rumorbench.plugin.compute import count_cores
from rumorbench.training import Schedule, Trainer
from rumorbench_plugins.detectors.text.cnn import Network
from rumorbench_plugins.detectors.text.params import CnnParams
from rumorbench_plugins.featurizers.encoder import FrozenTransformer
from rumorbench_plugins.featurizers.factorization import FactorizationProblem, fit_factors
from rumorbench_plugins.featurizers.text_embeddings import TOKEN_BUDGET_BY_DEVICE, iter_length_batches

BERT = "google-bert/bert-base-chinese"


@pytest.fixture
def ced_fold():
    return build_multicore_fold("majority", "ced")


class MatmulThroughput:
    """FLOPS of BERT's largest matrix product. Throughput drifts on a shared machine, so it is sampled repeatedly."""

    def __init__(self, dtype):
        self.left, self.right = torch.randn(2048, 768).to(dtype), torch.randn(768, 3072).to(dtype)
        self.seconds = []

    def record_sample(self):
        start_time = time.perf_counter()
        self.left @ self.right
        self.seconds.append(time.perf_counter() - start_time)

    def compute_flops(self, aggregate):
        return 2 * 2048 * 768 * 3072 / aggregate(self.seconds)


@pytest.mark.parametrize("precision", ["bfloat16", "float32"])
@torch.inference_mode()
def test_encoding_ced(timer, ced_fold, precision):
    if precision == "bfloat16" != ced_fold.job.compute.precision:
        pytest.skip("this processor has no bfloat16")
    posts, random = build_full_subset(ced_fold).column("text", 120), np.random.default_rng(0)
    tokenizer, reference_model = AutoTokenizer.from_pretrained(BERT), AutoModel.from_pretrained(BERT).eval()

    def tokenize_texts(texts):
        options = {"truncation": True, "max_length": 256, "return_token_type_ids": False}
        return tokenizer(list(texts), padding=True, return_tensors="pt", **options)

    # The reference loop's time is proportional to its padded token count, so a sample gives the time per token.
    lengths = np.array(list(map(len, tokenizer(list(posts.table), truncation=True, max_length=256)["input_ids"])))
    sequential_batches = np.split(posts.rows, range(32, len(posts.rows), 32))
    reference_batches = [
        tokenize_texts(posts.table[sequential_batches[index]]) for index in random.choice(len(sequential_batches), 6)
    ]
    reference_seconds = timer.time_reference(lambda: [reference_model(**batch) for batch in reference_batches])
    reference_seconds *= sum(len(rows) * lengths[rows].max() for rows in sequential_batches) / sum(
        batch["input_ids"].numel() for batch in reference_batches
    )

    compute = rumorbench.Compute(precision=precision, threads=count_cores())
    encoder, length_batches = (
        FrozenTransformer(BERT, -2, "mean", compute),
        list(iter_length_batches(lengths, TOKEN_BUDGET_BY_DEVICE["cpu"])),
    )
    sampled_batches = length_batches[50 :: 100 if precision == "bfloat16" else 200]
    encoder(**tokenize_texts(posts.table[length_batches[0]]))
    throughput = MatmulThroughput(getattr(torch, precision))

    def encode_batch(batch):
        throughput.record_sample()
        return encoder(**tokenize_texts(posts.table[batch]))

    vectors = timer(lambda: list(map(encode_batch, sampled_batches)))
    encoding_seconds = timer.seconds - sum(throughput.seconds)
    sampled_lengths = lengths[np.concatenate(sampled_batches)]
    seconds = encoding_seconds * lengths.sum() / sampled_lengths.sum()
    operation_count = 11 * (24 * 768**2 * sampled_lengths + 4 * 768 * sampled_lengths**2).sum()  # excludes padding

    embeddings = torch.tensor(np.array([rows[0] for rows in vectors])).float()
    unbatched_outputs = [
        reference_model(**tokenize_texts(posts.table[batch[:1]]), output_hidden_states=True)
        for batch in sampled_batches
    ]
    cosine = torch.cosine_similarity(
        embeddings, torch.cat([output.hidden_states[-2].mean(1) for output in unbatched_outputs])
    ).min()
    assert cosine >= 0.999
    timer.report_result(
        f"{reference_seconds / seconds:.1f} times a naive loop, "
        f"{seconds / 3600:.2f} h against {reference_seconds / 3600:.1f}, "
        f"{operation_count / encoding_seconds / throughput.compute_flops(np.median):.0%} of the median matrix rate "
        f"and {operation_count / encoding_seconds / throughput.compute_flops(min):.0%} of the best, "
        f"cosine at least {cosine:.4f}"
    )


def test_textcnn_against_faknow(timer, ced_fold):
    """Use FaKnow's defaults for both: 100 filters of widths 3, 4 and 5, batch size 50. FaKnow pads to 255 words."""
    textcnn = pytest.importorskip("faknow.model.content_based.textcnn")
    from faknow.evaluate.evaluator import Evaluator
    from faknow.train.trainer import BaseTrainer

    job, epochs, words = ced_fold.job, 3, build_full_subset(ced_fold).features("word-ids").head(255)
    train, valid = words.take(job.training_data.train.indices), words.take(job.training_data.valid.indices)

    padded = np.array([np.pad(row, (0, 255 - len(row))) for row in train])
    loader = DataLoader(
        TensorDataset(torch.tensor(padded), torch.tensor(job.training_data.train.labels)), 50, shuffle=True
    )
    model = textcnn.TextCNN(torch.randn(len(words.table), 128))
    reference_trainer = BaseTrainer(model, Evaluator(), torch.optim.Adam(model.parameters()))
    reference_seconds = timer.time_reference(
        lambda: reference_trainer.fit(loader, epochs)
    )  # only our time includes validation

    cnn_params = CnnParams(embedding=128, widths=(3, 4, 5), filters=100, dropout=0.5)
    trainer = Trainer(
        Context(0, job.training_data.classes, {}, job.compute, "zh", print), Schedule(batch_size=50, epochs=epochs)
    )
    inputs = {"words": train}, job.training_data.train.labels, {"words": valid}, job.training_data.valid.labels
    timer(lambda: trainer.fit(lambda: Network(len(words.table), 2, cnn_params), *inputs))
    assert len(trainer.history) == epochs
    timer.report_result(f"{reference_seconds / timer.seconds:.1f} times faster over {epochs} epochs")


def test_frozen_bert_against_faknow(timer, ced_fold, empty_cache):
    """Time five folds of a linear head on CED's source posts, from an empty cache.

    FaKnow's MDFEND pads to 170 tokens and runs its frozen BERT in every step. Its time includes only BERT,
    for as many epochs as the early-stopping patience.
    """
    mdfend = pytest.importorskip("faknow.model.content_based.mdfend")
    job, bert = ced_fold.job, mdfend.MDFEND(BERT, 1).train().bert
    texts = list(build_full_subset(ced_fold).column("text", 1).values[:64])
    batch = AutoTokenizer.from_pretrained(BERT)(
        texts, padding="max_length", truncation=True, max_length=170, return_tensors="pt"
    )
    seconds_per_example = timer.time_reference(lambda: bert(**batch)) / len(texts)
    epochs = job.compute.patience
    reference_seconds = (
        5
        * seconds_per_example
        * (
            epochs * (len(job.training_data.train.indices) + len(job.training_data.valid.indices))
            + len(job.test_sets[""].indices)
        )
    )

    head = rumorbench.torch_detector("head", torch.nn.Linear, "bert")
    assert timer(lambda: rumorbench.run(head, "ced", "paper", device="cpu", repeats=1)).rows[0]["status"] == "ok"
    timer.report_result(
        f"{reference_seconds / timer.seconds:.0f} times faster than {epochs} epochs per fold of FaKnow's"
    )


@pytest.mark.filterwarnings("ignore:Reached maximum")
def test_cmtf_against_tensorly(timer):
    """Compare at BuzzFeed's size: 182 articles, 15,257 users in 81 communities, and 22,779 shares."""
    random, shape, rank, iteration_count = np.random.default_rng(0), (182, 15_257), 45, 10
    engagement = sparse.random(*shape, 22_779 / np.prod(shape), "csr", np.float32, 0)
    words = sparse.random(182, 1500, 0.15, "csr", np.float32, 1)
    problem = FactorizationProblem(words, engagement, random.integers(81, size=shape[1]))
    tensor = np.zeros((*shape, 81), np.float32)
    rows, users = engagement.nonzero()
    tensor[rows, users, problem.communities[users]] = engagement.data

    def time_dense_factorization(step_count):
        options = {"init": "random", "n_iter_max": step_count}
        return timer.time_reference(
            lambda: coupled_matrix_tensor_3d_factorization(tensor, words.toarray(), rank, **options)
        )

    seconds_per_iteration = time_dense_factorization(2) - time_dense_factorization(1)
    timer(lambda: [fit_factors(problem, rank, 1, seed) for seed in range(iteration_count)])
    timer.report_result(f"{seconds_per_iteration / (timer.seconds / iteration_count):,.0f} times faster per iteration")
