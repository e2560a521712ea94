"""The hardware that a result records."""

from rumorbench.executors.device_probe import DeviceReport, GpuProperties
from rumorbench.runner import provenance


def test_hardware_names_the_assigned_gpu_and_the_processor(monkeypatch):
    gpus = {"cuda:0": GpuProperties("T4", 16), "cuda:1": GpuProperties("H100", 80)}
    monkeypatch.setattr(provenance, "probe_local_devices", lambda: DeviceReport({}, {}, gpus))
    processor = provenance.describe_processor()
    assert provenance.describe_hardware("cuda:1") == f"H100 with {processor}"
    assert provenance.describe_hardware("cpu") == processor
