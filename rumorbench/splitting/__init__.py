"""Evaluation protocols: how a dataset is split into training, validation and test examples."""
