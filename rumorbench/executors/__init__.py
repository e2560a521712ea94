"""Backends that run jobs: in this process, in a local fork server, or on a dask cluster."""
