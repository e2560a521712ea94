"""Downloads and extraction of dataset archives."""
