"""Stored results: their schema, storage, migrations and rankings."""
