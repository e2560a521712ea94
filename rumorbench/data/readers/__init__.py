"""Readers for user tables: CSV, TSV, JSON, Parquet, xlsx, text files and DataFrames."""
