"""Rebuilds the model that `read_digits` uses, from MNIST's training set."""

from pathlib import Path

import fastdigits as fd

MODEL = Path(__file__).parents[1] / "python/fastdigits/handwriting/digits.npz"

if __name__ == "__main__":
    X, y = fd.augment(*fd.load_dataset("mnist", split="train"), "shift", fraction=0.3)
    fd.save_model(fd.DigitClassifier(verbose=True).fit(X, y), MODEL)
