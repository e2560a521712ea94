"""Selection of devices and precision from a probe report."""

from rumorbench.executors import device_probe, devices


def test_auto_precision_is_supported_by_all_selected_devices():
    report = device_probe.DeviceReport(
        {"cuda:0": "bfloat16", "cuda:2": "float32", "cpu": "float32"},
        {"cuda:1": "too old"},
        {"cuda:0": device_probe.GpuProperties("H100", 80), "cuda:2": device_probe.GpuProperties("T4", 16)},
    )
    assert devices.select_devices("auto", "auto", report) == ({"cuda:0": 80, "cuda:2": 16}, "float32")
    assert devices.select_devices("cuda:0", "auto", report) == ({"cuda:0": 80}, "bfloat16")
