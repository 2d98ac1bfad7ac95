"""The generative/discriminative object classifier, on four classes of Caltech photographs.

    python examples/objects.py caltech4

The folder has train/ and test/, each with a folder for each class. Each class in turn is told from
as many images drawn from the others. Three tables come out: for SIFT, for colour and for both.
"""

import argparse
from pathlib import Path

import numpy as np

import fastdigits as fd
from fastdigits.objects import ErrorRates, extract_features

FEATURES = {"SIFT": ("sift",), "Lab": ("lab",), "both": ("sift", "lab")}
PUBLISHED = {
    "SIFT": {"cars": 73.5, "airplanes": 77.5, "faces": 78.0, "motorbikes": 75.5},
    "Lab": {"cars": 90.5, "airplanes": 77.0, "faces": 79.5, "motorbikes": 72.5},
    "both": {"cars": 94.0, "airplanes": 78.0, "faces": 90.0, "motorbikes": 80.5},
}


def describe(folder, split):
    """Return the features of each image in one split, and the labels."""
    paths, labels = fd.load_dataset(folder, split=split, as_paths=True)
    return np.array(extract_features(paths, verbose=True)), labels


def against_the_rest(images, labels, name, random):
    """Return the images of one class and as many of the others, and which are of the class."""
    positives, others = np.flatnonzero(labels == name), np.flatnonzero(labels != name)
    chosen = np.concatenate([positives, random.permutation(others)[: len(positives)]])
    return images[chosen], labels[chosen] == name


def mean_rates(train, test, name, seeds=3, **options):
    """Return the error rates for one class, averaged over seeds."""
    rates = []
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        model = fd.ObjectClassifier(random_state=seed, **options)
        model.fit(*against_the_rest(*train, name, random))
        rates.append(model.error_rates(*against_the_rest(*test, name, random)))
    return ErrorRates(*np.mean(rates, axis=0).tolist())


def tables(folder, seeds=3, encoding="max"):
    """Return {features: {class: ErrorRates}}, describing each image only once."""
    train, test = describe(folder, "train"), describe(folder, "test")
    return {
        title: {
            name: mean_rates(train, test, name, seeds, features=features, encoding=encoding)
            for name in np.unique(train[1]).tolist()
        }
        for title, features in FEATURES.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, choices=range(1, 101), default=3, metavar="N")
    parser.add_argument("--encoding", choices=["max", "fisher"], default="max")
    try:
        results = tables(**vars(parser.parse_args()))
    except (ImportError, OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    for title, table in results.items():
        print(f"{title + ', %':<14}accuracy  false positives  false negatives  published")
        for name, rates in table.items():
            accuracy, positives, negatives = (100 * rate for rate in rates)
            published = PUBLISHED[title].get(name, "")
            print(f"{name:<14}{accuracy:8.1f}{positives:17.1f}{negatives:17.1f}{published:>11}")
        print()


if __name__ == "__main__":
    main()
