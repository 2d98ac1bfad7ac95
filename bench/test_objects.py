"""Fitting faces against the rest on 400 photographs: in all, and without decoding and SIFT."""

from types import SimpleNamespace

import numpy as np
import pytest

import fastdigits as fd
from fastdigits.datasets.pictures import open_picture
from fastdigits.objects import extract_features
from fastdigits.objects.features import main_colours

pytest.importorskip("cv2")
peer = pytest.importorskip("object_peer")

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.parametrize("contender", ["fastdigits", "OpenCV + scikit-learn"]),
]


@pytest.fixture(scope="module")
def task(data_path):
    paths, labels = fd.load_dataset(data_path("caltech4"), as_paths=True)
    chosen = (labels == "faces") | (np.arange(len(paths)) % 3 == 0)
    pixels = [open_picture(path) for path in paths[chosen]]
    images = extract_features(pixels)
    sift = [image.descriptors["sift"].astype(np.float32) for image in images]
    y = labels[chosen] == "faces"
    return SimpleNamespace(
        paths=paths[chosen].tolist(), y=y, pixels=pixels, images=images, sift=sift
    )


def colours(task, contender):
    find = main_colours if contender == "fastdigits" else peer.main_colours
    return [find(pixels) for pixels in task.pixels]


def test_colours(race, task, contender):
    race("objects: Lab k-means alone", contender, lambda: colours(task, contender))


@pytest.mark.parametrize("encoding", ["fisher", "max"])
def test_all_but_decoding_and_sift(race, task, contender, encoding):
    def fit():
        lab = colours(task, contender)
        if contender == "fastdigits":
            return fd.ObjectClassifier(encoding=encoding, random_state=0).fit(task.images, task.y)
        return peer.FIT[encoding](task.sift, lab, task.y)

    race(f"objects, {encoding}: all but decoding and SIFT", contender, fit, target=5)


def test_whole_pipeline(race, task, contender):
    def fit():
        if contender == "fastdigits":
            return fd.ObjectClassifier(random_state=0).fit(task.paths, task.y)
        return peer.fit_fisher(*peer.describe(task.paths), task.y)

    race("objects, fisher: from files", contender, fit)
