"""Utilities that every other package may use: the cache, files, logging and errors."""
