"""Detectors that account for a post's domain or its named entities."""
