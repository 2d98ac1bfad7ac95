"""Queries and references of many shapes, made from seeds and from the data folder."""

import functools

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import fastdigits as fd


def split(rows, queries):
    return rows[:queries], rows[queries:]


def gaussian(queries, references, features, dtype=np.float32):
    rows = np.random.default_rng(0).standard_normal((queries + references, features), dtype)
    return split(rows, queries)


@functools.cache
def photographs(data_path):
    paths = sorted(data_path("caltech4").glob("*/*/*"))[::3]
    return [Image.open(path).convert("RGB") for path in paths]


@functools.cache
def sift_descriptors(data_path):
    sift = pytest.importorskip("cv2").SIFT_create()
    grey = (np.asarray(photo.convert("L")) for photo in photographs(data_path))
    rows = np.vstack([sift.detectAndCompute(image, None)[1] for image in grey])
    return split(np.random.default_rng(0).permutation(rows)[:105_000], 5000)


def colour_patches(data_path):
    corners = [(x, y) for x in range(0, 110, 11) for y in range(0, 110, 11)]
    patches = [
        np.asarray(photo.crop((x, y, x + 11, y + 11)))
        for photo in photographs(data_path)
        for x, y in corners
    ]
    return split(np.random.default_rng(0).permutation(np.array(patches)), 4000)


def both_parts(path):
    return [fd.load_dataset(path, split=part)[0] for part in ("test", "train")]


def mnist_components(data_path):
    queries, references = both_parts(data_path("mnist"))
    pca = fd.PCA(50).fit(references)
    return [pca.transform(rows).astype(np.float32) for rows in (queries, references)]


def standardised_fortran(data_path):
    rows = both_parts(data_path("mnist"))[1][:22_000].reshape(-1, 784)
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-9)
    return [np.asfortranarray(part) for part in split(rows, 2000)]


def near_a_surface(_):
    r = np.random.default_rng(0)
    return split(np.sin(r.standard_normal((120_000, 2)) @ r.standard_normal((2, 12))), 20_000)


def fading_features(_):
    return [
        rows / np.sqrt(np.arange(1, 769, dtype=np.float32)) for rows in gaussian(1000, 10_000, 768)
    ]


def fashion_part(data_path, queries, references):
    parts = both_parts(data_path("fashion-mnist"))
    return parts[0][:queries] / np.float32(255), parts[1][:references] / np.float32(255)


# name: (make(data_path), the ratio aimed at)
SHAPES = {
    "Gaussian float32, 2,000 x 100,000 x 384": (lambda _: gaussian(2000, 100_000, 384), 2.5),
    "SIFT descriptors, 5,000 x 100,000": (sift_descriptors, 2.5),
    "MNIST after PCA to 50": (mnist_components, 2.5),
    "Gaussian float32, 500 x 2,000 x 64": (lambda _: gaussian(500, 2000, 64), 1.5),
    "Fashion-MNIST float32 / 255, 2,000 x 20,000": (
        lambda path: fashion_part(path, 2000, 20_000),
        None,
    ),
    "Fashion-MNIST float32 / 255, 20 x 60,000": (lambda path: fashion_part(path, 20, 60_000), None),
    "Gaussian with fading features, 1,000 x 10,000 x 768": (fading_features, None),
    "USPS": (lambda data_path: both_parts(data_path("usps")), None),
    "8 x 8 digits": (lambda _: split(load_digits().data, 400), None),
    "11 x 11 colour patches, 4,000 x 36,000": (colour_patches, 2),
    "standardised MNIST, float64, Fortran order, 2,000 x 20,000": (standardised_fortran, 2),
    "Gaussian float64, 20,000 x 200,000 x 3": (lambda _: gaussian(20_000, 200_000, 3, float), None),
    "a curved surface, 20,000 x 100,000 x 12": (near_a_surface, None),
}
