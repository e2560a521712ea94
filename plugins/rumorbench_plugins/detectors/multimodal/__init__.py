"""Detectors that use text and images."""
