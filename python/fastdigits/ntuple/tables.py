"""Allocates the counter tables, and grows those that are hashed."""

from typing import NamedTuple

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array

# Longer tuples get hash tables, since samples reach few of their addresses.
MOST_DIRECT_BITS = 12
MAX_BYTES = 8 << 30
_MOST_LOAD = 0.8
# Hash tables start with about this many slots between them, if there are samples to fill them.
_FIRST_SLOTS = 1 << 21


class Tables(NamedTuple):
    counters: Array  # [tuple, slot, class]
    keys: Array  # [tuple, slot]; no columns unless hashed

    @classmethod
    def empty(cls, n_tuples: int, tuple_size: int, n_classes: int) -> "Tables":
        hashed = tuple_size > MOST_DIRECT_BITS
        return cls._allocate(n_tuples, 1 if hashed else 1 << tuple_size, n_classes, hashed=hashed)

    @classmethod
    def _allocate(cls, n_tuples: int, slots: int, n_classes: int, *, hashed: bool) -> "Tables":
        size = n_tuples * slots * (2 * n_classes + 4 * hashed)
        if size > MAX_BYTES:
            raise ValueError(
                f"{n_tuples} tables of {slots} slots for {n_classes} classes need "
                f"{size / 2**30:.1f} GiB, and the limit is {MAX_BYTES >> 30} GiB: "
                "lower n_tuples or tuple_size"
            )
        counters = np.zeros((n_tuples, slots, n_classes), np.int16)
        return cls(counters, np.zeros((n_tuples, slots * hashed), np.uint32))

    def with_room(self, wanted: int) -> tuple["Tables", int]:
        """Return these tables or a larger copy, and how many samples they are sure to take."""
        if self.keys.size == 0:
            return self, wanted
        n_tuples, slots, n_classes = self.counters.shape
        used = int(max(map(np.count_nonzero, self.keys)))
        room = int(slots * _MOST_LOAD) - used
        if room >= min(wanted, slots // 8 + 1):
            return self, room
        room = max(used, min(wanted, _FIRST_SLOTS // n_tuples))
        larger = self._allocate(
            n_tuples, int((used + room) / _MOST_LOAD) + 1, n_classes, hashed=True
        )
        _core.ntuple_rehash(*self, *larger)
        return larger, room
