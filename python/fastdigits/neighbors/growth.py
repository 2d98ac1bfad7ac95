"""Appends rows to an array without copying it every time."""

from typing import NamedTuple

import numpy as np

from fastdigits._arrays import Array


class Grown(NamedTuple):
    rows: Array  # the filled start of `room`
    room: Array


def append_rows(old: Array, added: Array, last: Grown | None) -> Grown:
    """Return `old` and then `added`. If `old` is the `last` result, its spare room is used."""
    size = len(old) + len(added)
    dtype = np.result_type(old, added)
    room = last.room if last and last.rows is old else old
    if len(room) < size or room.dtype != dtype:
        room = np.empty((size + len(old) // 2, added.shape[1]), dtype)
        room[: len(old)] = old
    room[len(old) : size] = added
    return Grown(room[:size], room)
