"""Training and seeding on a CUDA device."""

import numpy as np
import pytest
import torch
from torch import nn

from rumorbench import Compute, Context, Ragged
from rumorbench.plugin.seeding import isolate_random_state
from rumorbench.training import Trainer
from rumorbench.training.batches import collate_batch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
COMPUTE = Compute("cuda:0", "bfloat16", max_epochs=2)


class AttentionClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention, self.head = nn.TransformerEncoderLayer(128, 2, 128, batch_first=True), nn.Linear(128, 2)

    def forward(self, steps):
        return self.head(self.attention(steps).mean(1))


def test_featurizer_does_not_change_the_cuda_generator_of_its_caller():
    torch.manual_seed(1)
    expected = [torch.rand(4, device="cuda").tolist() for _ in range(2)]
    torch.manual_seed(1)
    first_draw = torch.rand(4, device="cuda").tolist()
    with isolate_random_state(0, COMPUTE):
        torch.rand(4, device="cuda")
    assert [first_draw, torch.rand(4, device="cuda").tolist()] == expected


@pytest.mark.filterwarnings("error:.*non-deterministic")
def test_attention_trains_deterministically():
    inputs, labels = {"steps": np.random.default_rng(0).normal(size=(64, 1024, 128))}, np.arange(64) % 2
    context = Context(0, ("a", "b"), {"batch_size": 4}, COMPUTE, "en", print)
    trainers = [Trainer(context).fit(AttentionClassifier, inputs, labels, inputs, labels) for _ in range(2)]
    np.testing.assert_array_equal(*(trainer.predict_proba(inputs) for trainer in trainers))


def test_collation_does_not_wait_for_the_device():
    inputs = {"words": Ragged.of(np.arange(6.0), [1, 0, 5])}
    torch.cuda.set_sync_debug_mode("error")
    try:
        padded = collate_batch(inputs, np.array([2, 0]), "cuda:0")["words"].padded()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert padded.tolist() == [[1, 2, 3, 4, 5], [0, 0, 0, 0, 0]]
