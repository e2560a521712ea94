"""Submitted results, which are validated without running any of the submitter's code."""
