"""Leaderboards and paper tables, as pure functions of stored results. They need no corpus, model or torch."""
