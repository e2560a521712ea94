import numpy as np
import pytest
import torch
from torch import nn

from rumorbench import Compute, Context, Ragged
from rumorbench.training import Trainer
from rumorbench.training.batches import collate_batch
from rumorbench.training.precision import Float32RnnMode


class RnnClassifier(nn.Module):
    """A third-party module that records the output dtypes of its embedding and recurrent layers."""

    def __init__(self, rnn_class, use_packing):
        super().__init__()
        self.embedding = nn.Linear(4, 8)
        self.rnn = rnn_class(8, 8, batch_first=True)
        self.classifier = nn.Linear(8, 2)
        self.use_packing, self.dtypes = use_packing, set()

    def forward(self, sequences):
        embeddings = self.embedding(sequences.padded())
        if self.use_packing:
            lengths = sequences.lengths.cpu()
            packed_sequence = nn.utils.rnn.pack_padded_sequence(embeddings, lengths, True, enforce_sorted=False)
            hidden_states = nn.utils.rnn.pad_packed_sequence(self.rnn(packed_sequence)[0], True)[0]
        else:
            hidden_states = self.rnn(embeddings)[0]
        self.dtypes.add((embeddings.dtype, hidden_states.dtype))
        return self.classifier(sequences.unpad(hidden_states).last())


def generate_sequences():
    """Return inputs, and labels that are the sign of the sum of the first feature."""
    sequences = Ragged.of(np.random.default_rng(0).normal(size=(600, 4)), [2, 4] * 100)
    return {"sequences": sequences}, (sequences.sum()[:, 0] > 0).astype(int)


@pytest.mark.parametrize("use_packing", [False, True])
@pytest.mark.parametrize("rnn_class", [nn.GRU, nn.LSTM, nn.RNN])
def test_float32_rnn_mode_excludes_recurrent_layers_from_autocast(rnn_class, use_packing):
    module = RnnClassifier(rnn_class, use_packing)
    with torch.autocast("cpu", torch.bfloat16), Float32RnnMode("cpu"):
        logits = module(**collate_batch(generate_sequences()[0], np.arange(8), "cpu"))
    logits.sum().backward()
    assert (module.dtypes, logits.dtype) == ({(torch.bfloat16, torch.float32)}, torch.bfloat16)
    assert all(parameter.grad.abs().sum() > 0 for parameter in module.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("use_packing", [False, True])
@pytest.mark.parametrize("rnn_class", [nn.GRU, nn.LSTM, nn.RNN])
def test_cuda_training_never_uses_float16(rnn_class, use_packing):
    inputs, labels = generate_sequences()
    context = Context(0, ("a", "b"), {"learning_rate": 0.02}, Compute("cuda:0", "bfloat16"), "en", print)
    trainer = Trainer(context).fit(lambda: RnnClassifier(rnn_class, use_packing), inputs, labels, inputs, labels)
    assert trainer.module.dtypes == {(torch.bfloat16, torch.float32)}
    assert np.mean(trainer.predict_proba(inputs).argmax(axis=1) == labels) > 0.9
