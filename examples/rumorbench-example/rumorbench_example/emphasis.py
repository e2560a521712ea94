"""An example featurizer. With no `fit` method it is frozen: it runs once per dataset, not once per fold."""

from rumorbench import FeaturizerContext, Part


class EmphasisFeaturizer:
    """Typographic emphasis in the source post."""

    def __init__(self, context: FeaturizerContext) -> None:
        pass

    def transform(self, part: Part) -> list[list[float]]:
        """Return the fraction of uppercase characters and the count of exclamation marks for each example."""
        texts = [item.source.text for item in part.items]
        return [[sum(map(str.isupper, text)) / max(len(text), 1), text.count("!")] for text in texts]
