"""Reads labelled images from the files that people have."""

import os
from pathlib import Path

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.files import Source
from fastdigits.datasets.idx import read_idx, write_idx
from fastdigits.datasets.pictures import open_picture

__all__ = ["load_dataset", "open_picture", "read_idx", "write_idx"]


def load_dataset(source: Source = "sample", split: str = "train") -> tuple[Array, Array]:
    """Return the images and labels of the sample, a named set or a folder of IDX files."""
    folder = Path(source)
    if source == "sample":
        folder = Path(__file__).with_name("sample")
    elif not folder.is_dir():
        folder = Path(os.environ.get("FASTDIGITS_DATA", "")) / source
    prefix = {"train": "train", "test": "t10k"}[split]
    labels = read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz").astype(np.int64)
    return read_idx(folder / f"{prefix}-images-idx3-ubyte.gz"), labels
