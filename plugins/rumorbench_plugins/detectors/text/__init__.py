"""Detectors that use only text."""
