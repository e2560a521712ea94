"""An example detector, which uses the example featurizer."""

from sklearn.linear_model import LogisticRegression

from rumorbench import Array, Context, Part
from rumorbench_example.params import ShoutingParams


class ShoutingDetector:
    """Logistic regression on the `emphasis` features."""

    def __init__(self, context: Context[ShoutingParams]) -> None:
        self.model = LogisticRegression(alpha=1 / context.params.c)

    def fit(self, train: Part, valid: Part) -> None:
        """Fit the model on `train`. It needs no validation set, so `valid` is unused."""
        self.model.fit(train.features("emphasis"), train.labels)

    def predict_proba(self, test: Part) -> Array:
        """Return the class probabilities, with a row for each example of `test`."""
        return self.model.predict_proba(test.features("emphasis"))
