import numpy as np
import pytest

from rumorbench.stats.decision_rule import apply_decision_rule


def test_prior_adjustment_favors_rare_class():
    probabilities, class_priors = np.array([[0.8, 0.2], [0.7, 0.3]]), np.tile([0.9, 0.1], (2, 1))
    assert apply_decision_rule(probabilities, class_priors).tolist() == [0, 1]
    assert apply_decision_rule(probabilities, None).tolist() == [0, 0]


@pytest.mark.parametrize("priors", [[0.9, 0.1], [0.49999, 0.50001], [0.2, 0.5, 0.3], [0.0, 0.3, 0.7]])
def test_prior_adjustment_preserves_majority_and_one_hot_predictions(priors):
    class_count = len(priors)
    class_priors = np.tile(priors, (class_count, 1))
    assert (apply_decision_rule(class_priors.astype(np.float32), class_priors) == class_priors.argmax(axis=1)).all()
    assert apply_decision_rule(np.eye(class_count, dtype=np.float32), class_priors).tolist() == list(range(class_count))
