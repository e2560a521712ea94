"""A linear SVM on TF-IDF features: the standard text classification baseline."""

from operator import methodcaller

from sklearn.svm import LinearSVC

from rumorbench import Context, SklearnDetector
from rumorbench_plugins.detectors.baselines.params import TfidfSvmParams


def build_tfidf_svm(context: Context[TfidfSvmParams]) -> SklearnDetector:
    """Return a linear SVM on the TF-IDF features of the source post and its replies."""
    params = context.params
    svm = LinearSVC(C=params.c, dual=True, tol=1e-2, random_state=context.seed)
    return SklearnDetector([svm], methodcaller("features", "tfidf", posts=params.posts))
