"""Converts corpora and user tables to a columnar `Dataset`."""
