"""CNN-GRU (Li et al. 2019): convolutions over post embeddings, and a GRU over the windows in time order."""

from torch import Tensor, nn

from rumorbench import Part, Ragged
from rumorbench.training import Inputs, Sequences, TorchDetector
from rumorbench_plugins.detectors.inputs import extract_post_embeddings
from rumorbench_plugins.detectors.layers import Convolutions, Recurrent, Standardize
from rumorbench_plugins.detectors.sequence.params import CnnGruParams


class Network(nn.Module):
    """Convolutions, a GRU with mean pooling and a linear classifier."""

    def __init__(self, posts: Ragged, class_count: int, params: CnnGruParams) -> None:
        super().__init__()
        self.preprocessor = Standardize(posts)
        self.convolutions = Convolutions(posts.table.shape[1], params.widths, params.filters)
        self.gru = Recurrent(nn.GRU, self.convolutions.output_size, params.hidden)
        self.classifier = nn.Sequential(nn.Dropout(params.dropout), nn.Linear(params.hidden, class_count))

    def forward(self, posts: Sequences) -> Tensor:
        """Return the logits for sequences of post embeddings."""
        states = self.gru(self.convolutions(posts.like(self.preprocessor(posts.values))))
        logits: Tensor = self.classifier(states.mean())
        return logits


class CnnGru(TorchDetector[CnnGruParams]):
    """The `cnn-gru` detector."""

    def inputs(self, part: Part) -> Inputs:
        """Return the embeddings of each item's first posts."""
        return {"posts": extract_post_embeddings(part, self.params.input, self.params.posts, self.params.skip_empty)}

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network(train["posts"], self.classes, self.params)
