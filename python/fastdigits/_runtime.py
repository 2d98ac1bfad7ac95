"""The instruction set and the number of threads that the kernels use."""

import math
import os
from pathlib import Path
from typing import Any

from fastdigits import _core

_WANTED_ISA = os.environ.get("FASTDIGITS_ISA", "")


def info() -> dict[str, Any]:
    """Return the ``version``, the ``isa`` in use, the ``available_isas`` and the ``threads``."""
    check_isa()
    return {
        "version": _core.__version__,
        "isa": _core.active_isa(),
        "available_isas": _core.available_isas(),
        "threads": _core.thread_count(),
    }


def check_isa() -> None:
    """Raise ValueError if FASTDIGITS_ISA names an instruction set that this machine lacks.

    This waits for first use, because a command cannot report an error in the package's import.
    """
    if _WANTED_ISA and _WANTED_ISA not in _core.available_isas():
        _core.select_isa(_WANTED_ISA)  # raises, naming the choices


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


if _WANTED_ISA in _core.available_isas():
    _core.select_isa(_WANTED_ISA)
if "OMP_NUM_THREADS" not in os.environ and (cpus := cpu_quota()):
    _core.set_cpu_quota(cpus)
