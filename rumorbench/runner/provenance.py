"""Describes this installation and machine for a result's provenance."""

import os
import platform
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import rumorbench
from rumorbench.executors.device_probe import probe_local_devices
from rumorbench.results.schema import Provenance

CHECKOUT_DIRECTORY = Path(__file__).parents[2]
_LIBRARIES = ("numpy", "scikit-learn", "torch", "transformers")


def build_provenance() -> Provenance:
    """Return the provenance of a result that is created now."""
    return Provenance(version=rumorbench.__version__, commit=_get_commit(), written=datetime.now(UTC).isoformat())


def run_git(*arguments: str) -> bytes | None:
    """Return the output of `git *arguments`, or None if it fails or rumorbench is not in a git checkout."""
    if not (CHECKOUT_DIRECTORY / ".git").exists():
        return None
    try:
        return subprocess.run(["git", "-C", CHECKOUT_DIRECTORY, *arguments], capture_output=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        return None


@cache
def _get_commit() -> str:
    """Return the hash of HEAD, or "" if the source code has uncommitted changes."""
    if run_git("status", "--porcelain", "--", "rumorbench", "plugins"):
        return ""
    return (run_git("rev-parse", "HEAD") or b"").decode().strip()


def get_library_versions() -> dict[str, str]:
    """Return the version of each installed library of `_LIBRARIES`."""
    return {name: distribution.version for name in _LIBRARIES for distribution in distributions(name=name)}


def describe_hardware(device: str) -> str:
    """Return the CPU and, for a CUDA `device`, the GPU. A job that stays on the CPU may read the GPU's features."""
    gpu = probe_local_devices().gpus.get(device) if device.startswith("cuda") else None
    return f"{gpu.name} with {describe_processor()}" if gpu else describe_processor()


def describe_processor() -> str:
    """Return the CPU model and core count."""
    cpuinfo_path = Path("/proc/cpuinfo")
    lines = cpuinfo_path.read_text().splitlines() if cpuinfo_path.exists() else []
    model_names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{model_names[0] if model_names else platform.processor() or platform.machine()}, {os.cpu_count()} cores"
