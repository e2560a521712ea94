"""Detectors as users write them. `save_models.py` runs this file like a notebook cell, so they are saved by value."""

from functools import cache
from typing import Annotated

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from torch import nn

import rumorbench
from rumorbench import Context, DetectorSpec, FeaturizerSpec, OneOf, Params, Part, Ragged, Range, SklearnDetector
from rumorbench.training import Output, Schedule, Sequences, TorchDetector, Trainer


class BagParams(Schedule, frozen=True):
    hidden_size: Annotated[int, OneOf(4, 8)] = 4


class BagNetwork(nn.Module):
    def __init__(self, term_count, hidden_size, class_count):
        super().__init__()
        # Bundled networks had submodules of these names, and only theirs are renamed.
        self.embed, self.classify = nn.Embedding(term_count, hidden_size), nn.Linear(hidden_size, class_count)

    def forward(self, words: Sequences):
        return Output(self.classify(words.like(self.embed(words.values)).mean()))


class BagDetector(TorchDetector[BagParams]):
    def inputs(self, part: Part):
        return {"words": part.features("word-ids", posts=3)}

    def network(self, train):
        return BagNetwork(len(train["words"].table), self.params.hidden_size, self.classes)


class SvmDetector(SklearnDetector):
    def __init__(self):
        super().__init__([LinearSVC()], lambda part: part.features("tfidf"))


class MemoryParams(Params, frozen=True):
    tolerance: Annotated[float, Range(1e-6, 1e-2, log=True)] = 1e-5


@cache
def count_characters(text):
    return len(text)


class MemoryDetector:
    """Keeps every object that the harness gives it, and uses each one to predict."""

    def __init__(self, context: Context):
        self.context = context

    def fit(self, train, valid):
        self.train, self.items, self.valid = train, train.items, valid.without_empty_replies()
        self.source, self.images, self.times = train.items[0].source, train.images, train.column("time")
        inputs = [{"input": self.extract_features(part)} for part in (train, valid)]
        self.trainer = Trainer(self.context, Schedule(epochs=1))
        self.trainer.fit(lambda: nn.Linear(3, 2), inputs[0], train.labels, inputs[1], valid.labels)

    def extract_features(self, part):
        self.data = self.columns = None  # with `rumorbench`, these names make cloudpickle import a submodule
        assert isinstance(part.column("time"), rumorbench.Ragged)
        rows = [[count_characters(item.source.text) / 50, len(item.posts), bool(item.image)] for item in part.items]
        return np.array(rows, np.float32)

    def predict_proba(self, test):
        self.context.note(self.source.text)
        self.context.count("calls", len(self.items[0].posts[1:]))
        self.context.record("time", float(self.times.first()[0]))
        assert isinstance(self.times, Ragged) and self.context.storage().is_dir()
        assert [image.key for image in self.images if image] == [item.image.key for item in self.items if item.image]
        examples = self.train + self.train.take([0, 1])
        model = LogisticRegression(tol=self.context.params.tolerance).fit(
            self.extract_features(examples), examples.labels
        )
        features = self.extract_features(test)
        shift = (self.train.features("tfidf").mean() + self.valid.has_image.mean()) / 4
        average = (model.predict_proba(features) + self.trainer.predict_proba({"input": features})) / 2
        return (1 - shift) * average + shift / 2


class LengthFeaturizer:
    def __init__(self, context):
        self.context = context

    def fit(self, train):
        self.mean = np.mean([len(item.source.text) for item in train.items])

    def transform(self, part):
        texts = [item.source.text for item in part.items]
        lengths = self.context.memo(texts, lambda: np.array([[len(text)] for text in texts], float))
        return np.hstack([(lengths - self.mean) * self.context.params["scale"], part.features("counts").sum(axis=1)])


@rumorbench.hookimpl
def rumorbench_featurizers():
    return [FeaturizerSpec("length", LengthFeaturizer, params={"scale": 0.1})]


USER_DETECTORS = {
    "user-torch-subclass": DetectorSpec("bag", BagDetector, params=BagParams(epochs=1)),
    "user-sklearn-subclass": SvmDetector,
    "user-memory": DetectorSpec("memory", MemoryDetector, params=MemoryParams()),
    "user-torch-adapter": rumorbench.torch_detector("linear", nn.Linear, "tfidf", params={"epochs": 1}),
    "user-sklearn-adapter": rumorbench.sklearn_detector("svm", LinearSVC(), "tfidf"),
}


@rumorbench.hookimpl
def rumorbench_detectors():
    return [rumorbench.sklearn_detector("user-featurizer", LogisticRegression(), "length")]
