import numpy as np
import pytest

import rumorbench
from rumorbench import DetectorSpec

# For each check, a function that computes the first class's probability in a way that fails the check.
DEFECTS = {
    "shapes and probabilities": lambda test, detector: np.ones(len(test)),
    "same result from the same seed": lambda test, detector: np.full(len(test), detector.unseeded_value),
    "no dependence on test order": lambda test, detector: np.linspace(0, 1, len(test)),
    "no dependence on batch composition": lambda test, detector: np.full(len(test), 1 / len(test)),
    "empty text": lambda test, detector: np.array([1 / len(item.source.text) for item in test.items]),
    "missing images": lambda test, detector: np.array([1 / item.image.open().width for item in test.items]),
    "no replies": lambda test, detector: np.array([1 / (1 + item.posts[1].time) for item in test.items]),
    "more than two classes": lambda test, detector: np.zeros(len(test)),
}


@pytest.mark.parametrize("check_name", DEFECTS)
def test_check_detects_its_defect(check_name):
    class DefectiveDetector:
        def __init__(self, context):
            self.class_count, self.unseeded_value = len(context.classes), np.random.default_rng().random()

        def fit(self, train, valid):
            pass

        def predict_proba(self, test):
            probability = DEFECTS[check_name](test, self)
            if check_name == "shapes and probabilities":
                return probability
            padding = [] if check_name == "more than two classes" else [0 * probability] * (self.class_count - 2)
            return np.stack([probability, 1 - probability, *padding], axis=1)

    checks = rumorbench.check(DetectorSpec("defective", DefectiveDetector), jobs=0)
    failed_names = [check.name for check in checks if check.problem]
    if check_name in ("shapes and probabilities", "no dependence on test order"):  # these fail other checks too
        assert check_name in failed_names
    else:
        assert failed_names == [check_name]
