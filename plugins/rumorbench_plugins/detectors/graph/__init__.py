"""Detectors that use the reply tree or the user graph."""
