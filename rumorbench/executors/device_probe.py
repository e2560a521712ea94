"""Detection of usable devices. Run as a program, it probes each device and writes a report to a file."""

import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import msgspec
import psutil

from rumorbench._utils.cache import CacheEntry
from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.files import compute_digest
from rumorbench.plugin.compute import count_cores

PROBE_TIMEOUT_SECONDS = 300
FAILED_PROBE_TTL_SECONDS = 600
"""A GPU may fail only because its memory is full, so a failed probe expires."""


class GpuProperties(msgspec.Struct):
    """The product name and the memory of a CUDA device."""

    name: str
    memory_bytes: int


class DeviceReport(msgspec.Struct):
    """The result of probing the devices of a machine or a cluster."""

    usable: dict[str, str]
    """Each device with its fastest safe precision, the best device first."""
    unusable: dict[str, str] = {}
    """Each GPU that is present but failed the probe, with the reason."""
    gpus: dict[str, GpuProperties] = {}
    """The properties of each usable CUDA device."""


def probe_local_devices() -> DeviceReport:
    """Probe devices in a subprocess, and cache the report until reboot, so that a cached run never imports torch."""
    environment = [os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "PYTHONPATH")]
    environment += DeviceReport.__struct_fields__  # so that a report with other fields is never read
    boot_time = round(psutil.boot_time(), -2)  # clock corrections shift it by about a second
    entry = CacheEntry(
        "devices", compute_digest(platform.node(), boot_time, sys.prefix, version("torch"), environment, count_cores())
    )
    file = entry.directory / "devices.json"

    def read_report() -> DeviceReport:
        return msgspec.json.decode(file.read_bytes(), type=DeviceReport)

    def is_current() -> bool:
        return not read_report().unusable or time.time() - file.stat().st_mtime < FAILED_PROBE_TTL_SECONDS

    entry.get_or_build(lambda directory: _probe_in_subprocess(directory / file.name), is_current)
    return read_report()


def _probe_in_subprocess(file: Path) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(file)]
    try:
        completed_process = subprocess.run(command, capture_output=True, timeout=PROBE_TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return  # the file contains the report up to the device that hung
    if not file.exists():
        reason = completed_process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RumorbenchError(f"torch cannot be imported: {reason}")


def _probe_devices(file: Path) -> None:
    import torch

    has_cpu_bfloat16 = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    cpu = {"cpu": "bfloat16" if has_cpu_bfloat16 else "float32"}
    # This count comes from NVML, which also lists the cards that torch cannot use.
    names = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        names.append("mps")
    usable: dict[str, str] = {}
    gpus: dict[str, GpuProperties] = {}
    unusable = dict.fromkeys(names, "the probe crashed or hung")
    for name in names:
        file.write_bytes(msgspec.json.encode(DeviceReport(usable | cpu, unusable, gpus)))
        try:
            matrix = torch.ones(8, 8, device=name)
            (matrix @ matrix).sum().item()
            has_bfloat16 = False
            if name != "mps":
                properties = torch.cuda.get_device_properties(name)
                gpus[name], has_bfloat16 = (
                    GpuProperties(properties.name, properties.total_memory),
                    properties.major >= 8,
                )
            usable[name] = "bfloat16" if has_bfloat16 else "float32"
            del unusable[name]
        except Exception as error:
            unusable[name] = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    file.write_bytes(msgspec.json.encode(DeviceReport(usable | cpu, unusable, gpus)))


if __name__ == "__main__":
    _probe_devices(Path(sys.argv[1]))
