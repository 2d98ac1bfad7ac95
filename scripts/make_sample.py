"""Rebuilds the class-balanced part of MNIST that the package ships."""

from pathlib import Path

import numpy as np

import fastdigits as fd

FOLDER = Path(__file__).parents[1] / "python/fastdigits/datasets/sample"
PARTS = [("train", "train", 600), ("test", "t10k", 100)]  # split, file prefix, images per digit


def main():
    random = np.random.default_rng(0)
    for split, prefix, per_digit in PARTS:
        images, labels = fd.load_dataset("mnist", split=split)
        drawn = [random.permutation(np.flatnonzero(labels == d))[:per_digit] for d in range(10)]
        # Shuffled, so that the first N rows are a fair sample too.
        rows = random.permutation(np.concatenate(drawn))
        fd.write_idx(FOLDER / f"{prefix}-images-idx3-ubyte.gz", images[rows])
        fd.write_idx(FOLDER / f"{prefix}-labels-idx1-ubyte.gz", labels[rows])


if __name__ == "__main__":
    main()
