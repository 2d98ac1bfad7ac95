"""Scores pca-knn with several amounts of damaged copies, on images that no test set holds.

    python scripts/choose_copies.py MNIST_FOLDER OCCLUDED_FOLDER

The validation images are 10,000 of MNIST's training set that are in none of the occluded files,
damaged as those files are.
"""

import sys
from pathlib import Path

import numpy as np

import fastdigits as fd
from fastdigits.recipes.training import Plan


def sources_of(masked, rows):
    """Find the rows that equal a masked image wherever that has ink."""
    for image in masked.reshape(len(masked), -1):
        matches = np.arange(len(rows))
        for pixel in np.flatnonzero(image):
            matches = matches[rows[matches, pixel] == image[pixel]]
        yield from matches


def main(mnist, occluded):
    images, labels = fd.load_dataset(mnist)
    train, noisy, masked = (
        fd.load_dataset(occluded / f"{name}.npz") for name in ("train", "noise", "mask")
    )
    used = [*fd.knn_search(np.concatenate([train[0], noisy[0]]), images, k=1)[1][:, 0]]
    used += sources_of(masked[0], images.reshape(len(images), -1))
    free = np.setdiff1d(np.arange(len(images)), used)
    rows = np.random.default_rng(1).choice(free, 10_000, replace=False)
    X, y = images[rows], labels[rows]
    damaged = [
        fd.augment(X, y, kind, noise=4 / 255, random_state=99)[0][len(X) :]
        for kind in ("noise", "mask")
    ]
    print("| `--copies` | Noisy | Masked |\n|--:|--:|--:|")
    for copies in (0.1, 0.5, 1, 2):
        models = (Plan("pca-knn", copies=copies, seed=seed).fit(*train).model for seed in range(5))
        scores = np.mean([[model.score(part, y) for part in damaged] for model in models], axis=0)
        print("| {} | {:.1%} | {:.1%} |".format(copies, *scores))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
