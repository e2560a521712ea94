"""The bundled datasets, featurizers and detectors. They use the public API and nothing else."""
