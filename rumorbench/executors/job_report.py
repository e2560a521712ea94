"""A job's outcome with its use of device memory, which the job's own process measures."""

import re
import sys
from typing import Any, NamedTuple

from rumorbench.executors.failure import JobFailure
from rumorbench.plugin.compute import is_cuda_initialized

_OUT_OF_MEMORY_PATTERN = re.compile(
    # cuBLAS and cuDNN also report a failed allocation as a failed initialization or an internal error.
    r"out of memory|RESOURCE_EXHAUSTED|(CUBLAS|CUDNN)_STATUS_(ALLOC_FAILED|NOT_INITIALIZED|INTERNAL_ERROR)",
    re.IGNORECASE,
)


class JobReport(NamedTuple):
    """The return value or `JobFailure` of a job, and the statistics of torch's CUDA allocator."""

    outcome: Any
    peak_device_bytes: int = 0
    failed_allocation_count: int = 0

    @property
    def ran_out_of_memory(self) -> bool:
        """Whether an allocation failed. cuDNN recovers by selecting another algorithm, which changes the scores."""
        if isinstance(self.outcome, JobFailure) and _OUT_OF_MEMORY_PATTERN.search(self.outcome.reason):
            return True
        return self.failed_allocation_count > 0


def build_job_report(outcome: Any, device: str) -> JobReport:
    """Return the report of the job that ran on `device` in this process."""
    if not is_cuda_initialized(device):
        return JobReport(outcome)
    statistics = sys.modules["torch"].cuda.memory_stats(device)
    return JobReport(outcome, statistics.get("reserved_bytes.all.peak", 0), statistics.get("num_ooms", 0))
