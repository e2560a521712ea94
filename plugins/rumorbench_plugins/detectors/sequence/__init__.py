"""Detectors that model a thread as a time series."""
