"""The instruction set and the number of threads that the kernels use."""

import math
import os
from pathlib import Path
from typing import Any

from fastdigits import _core


def info() -> dict[str, Any]:
    """Return the ``version``, the ``isa`` in use, the ``available_isas`` and the ``threads``."""
    return {
        "version": _core.__version__,
        "isa": _core.active_isa(),
        "available_isas": _core.available_isas(),
        "threads": _core.thread_count(),
    }


def cpu_quota(cgroup: Path = Path("/sys/fs/cgroup")) -> int | None:
    """Return how many CPUs the container may keep busy, or None if there is no limit."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = (
                int(word) for name in names for word in (cgroup / name).read_text().split()
            )
        except (OSError, ValueError):  # the other cgroup version, or a quota of "max"
            continue
        if quota > 0:
            return math.ceil(quota / period)
    return None


if isa := os.environ.get("FASTDIGITS_ISA"):
    _core.select_isa(isa)
if "OMP_NUM_THREADS" not in os.environ and (cpus := cpu_quota()):
    _core.set_cpu_quota(cpus)
