"""Metrics, confidence intervals, significance tests, ranks and ratings, as pure functions of arrays.

`predicted` is always an array of class indices with shape (repeats, examples). A repeat is one training seed, and
the detectors of one ranking may differ in their number of repeats.
"""
