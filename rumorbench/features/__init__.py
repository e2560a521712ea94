"""Featurizer execution and the feature cache."""
