"""The inputs and the base class of the domain-aware detectors."""

from rumorbench import Part, Ragged
from rumorbench.training import Inputs, TorchDetector
from rumorbench_plugins.detectors.domain.params import MdfendParams, TokenEmbeddingParams
from rumorbench_plugins.detectors.pseudo_groups import GroupEncoder


def extract_token_embeddings(part: Part, params: TokenEmbeddingParams, entities: bool = False) -> Ragged:
    """Return a frozen encoder's token embeddings of each source post, or of its named entities if `entities`."""
    embeddings: Ragged = part.features("states", max_tokens=params.max_tokens, entities=entities)
    return embeddings


class DomainDetector[P: MdfendParams](TorchDetector[P]):
    """A detector on the source post's token embeddings and its domain."""

    def fit(self, train: Part, valid: Part) -> None:
        """Fit the domain encoder on `train`, and train the network."""
        self.domain_encoder = GroupEncoder("domains", train, self.params.clusters, self.context.seed, self.context.note)
        super().fit(train, valid)

    def inputs(self, part: Part) -> Inputs:
        """Return the token embeddings and the one-hot domains."""
        return {"states": extract_token_embeddings(part, self.params), "domains": self.domain_encoder.transform(part)}
