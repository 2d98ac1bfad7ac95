"""Reproduces five published baselines, and prints published against obtained as Markdown.

    python examples/baselines.py [1 2 3 4 5] [--pictures FILE.png]

MNIST is downloaded if it is missing. Baseline 4 needs the folder occluded/, and baseline 5 the
folder caltech4/, under $FASTDIGITS_DATA; docs/baselines.md says what they hold.
"""

import functools
import os
import sys
from pathlib import Path

import click
import numpy as np
from sklearn.pipeline import make_pipeline

import fastdigits as fd


@functools.cache
def mnist():
    train, test = (fd.load_dataset("mnist", split, progress=True) for split in ("train", "test"))
    return *train, *test


def data_folder(name):
    folder = Path(os.environ.get("FASTDIGITS_DATA", ""), name)
    if not folder.is_dir():
        raise FileNotFoundError(f"it needs the folder {name} under $FASTDIGITS_DATA")
    return folder


def neighbours_and_logistic():
    X, y, X_test, y_test = mnist()
    errors = (fd.knn_predict(X_test, X, y, k=25) != y_test).sum()
    yield "kNN, L2, k = 25: errors", 391, errors

    predicted = fd.knn_predict(X_test[:100], X, y, k=15)
    pairs = zip(y_test[:100], predicted, strict=True)
    misread = sorted(f"{true} as {read}" for true, read in pairs if true != read)
    yield "kNN, k = 15, first 100 images: misread", "2 as 1, 2 as 7", ", ".join(misread)

    for penalty, published in [(0, 824), (1, 802), (2, 806)]:
        # Dividing C by 255² is the same as dividing the pixels by 255.
        model = fd.LogisticRegression(C=1 / penalty / 255**2 if penalty else np.inf, strategy="ovr")
        errors = (model.fit(X, y).predict(X_test) != y_test).sum()
        yield f"One-vs-rest logistic, λ = {penalty}: errors", published, errors


def manhattan_neighbours():
    X, y, X_test, y_test = mnist()
    right = fd.knn_predict(X_test, X, y, k=5, metric="l1") == y_test
    yield "kNN, L1, k = 5, first 1000 images", "74.8%", f"{right[:1000].mean():.1%}"
    yield "The same, all 10,000: errors", "", (~right).sum()


def n_tuple():
    X, y, X_test, y_test = mnist()
    model = fd.NTupleClassifier(500, 10, rule="mistakes", threshold=127, shuffle=False)
    yield "N-tuple, 500 tuples of 10", "90.60%", f"{model.fit(X, y).score(X_test, y_test):.2%}"


def damaged_digits():
    folder = data_folder("occluded")
    X, y = fd.load_dataset(folder / "train.npz")
    tests = [fd.load_dataset(folder / f"{name}.npz") for name in ("noise", "mask")]
    model = make_pipeline(
        fd.PCA(100, center="global"),
        fd.KNeighborsClassifier(15, metric="cosine", weights="similarity"),
    )
    for fraction, published in [(0.1, ("93.2%", "79.2%")), (1, ("", ""))]:
        scores = []
        for seed in range(5):
            model.fit(*fd.augment(X, y, ("noise", "dropout"), fraction=fraction, random_state=seed))
            scores.append([model.score(*test) for test in tests])
        title = f"PCA and cosine kNN, {round(fraction * len(X))} copies of each kind"
        for kind, theirs, ours in zip(
            ("noisy", "masked"), published, np.mean(scores, 0), strict=True
        ):
            yield f"{title}: {kind}", theirs, f"{ours:.1%}"


def photographs():
    import objects  # the script beside this one

    for features, table in objects.tables(data_folder("caltech4")).items():
        for name, published in objects.PUBLISHED[features].items():
            yield f"Objects, {features}: {name}", f"{published}%", f"{table[name].accuracy:.1%}"


BASELINES = [neighbours_and_logistic, manhattan_neighbours, n_tuple, damaged_digits, photographs]


def draw_first_baseline(path):
    import matplotlib.pyplot as plt

    from fastdigits import plots

    X, y, X_test, y_test = mnist()
    figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.5), layout="constrained")
    ks = range(10, 201)
    plots.errors_against_k(ks, fd.sweep_k(X, y, ks, X_test=X_test, y_test=y_test), ax=left)
    plots.misread(X_test, y_test, fd.knn_predict(X_test, X, y, k=15), ax=right)
    figure.savefig(path)


@click.command(help=__doc__.splitlines()[0])
@click.argument("numbers", nargs=-1, type=click.IntRange(1, len(BASELINES)))
@click.option("--pictures", type=click.Path(), help="Also draw baseline 1's pictures in this file.")
def main(numbers, pictures):
    click.echo("| # | Method | Published | Obtained |\n|---|---|--:|--:|")
    complete = True
    for number in numbers or range(1, len(BASELINES) + 1):
        try:
            for row in BASELINES[number - 1]():
                click.echo("| {} | {} | {} | {} |".format(number, *row))
        except (ImportError, OSError, ValueError) as error:
            click.echo(f"Baseline {number} is left out: {error}", err=True)
            complete = False
    if pictures:
        draw_first_baseline(pictures)
    sys.exit(0 if complete else 1)


if __name__ == "__main__":
    main()
