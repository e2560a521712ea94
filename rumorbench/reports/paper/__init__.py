"""Material for a paper: tables, a method paragraph and references."""
