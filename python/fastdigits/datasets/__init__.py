"""Reads labelled images from the files that people have.

`loading` holds the entry points. It asks `catalogue` where a named set is, `layout` which files
make up the training and test parts, and `parts` to read one through the module of its format:
`idx`, `npz`, `tables`, or `folders` and `stacking` for pictures. Pillow and pooch are imported only
when they are needed.
"""

from fastdigits.datasets.idx import read_idx, write_idx
from fastdigits.datasets.loading import (
    TrainTest,
    load_dataset,
    load_input,
    load_train_test,
    load_training,
)
from fastdigits.datasets.pictures import open_picture
from fastdigits.datasets.records import Samples

__all__ = [
    "Samples",
    "TrainTest",
    "load_dataset",
    "load_input",
    "load_train_test",
    "load_training",
    "open_picture",
    "read_idx",
    "write_idx",
]
