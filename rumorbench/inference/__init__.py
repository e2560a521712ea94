"""Saved models, and their predictions on new posts."""
