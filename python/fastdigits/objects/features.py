"""The local descriptors of an image: SIFT, and its main colours."""

import os
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array
from fastdigits._progress import progress_bar
from fastdigits.datasets.pictures import open_picture
from fastdigits.mixture.start import kmeans

KINDS = ("sift", "lab")
# Larger images are shrunk to this, so that a photo costs no more, and looks no finer, than others.
LONGEST_SIDE = 400
N_COLOURS = 10
# Ten centres hardly move once there are this many pixels.
N_PIXELS = 4096


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    """What `ObjectClassifier` needs of one image, and takes in its place.

    Attributes
    ----------
    size : tuple of int
        The width and the height.
    keypoints : ndarray of shape (n, 2)
        The x and y of each SIFT descriptor, in the image's own pixels.
    descriptors : dict
        "sift": uint8 of shape (n, 128), or one blank row if there are no keypoints.
        "lab": the k-means centres of the CIE Lab pixels, of shape (10, 3).
    """

    size: tuple[int, int]
    keypoints: Array
    descriptors: dict[str, Array]


def extract_features(
    images: Any, features: str | Collection[str] = KINDS, *, verbose: bool = False
) -> list[ImageFeatures]:
    """Describe each image, in parallel. Do this once to fit several models on the same images.

    Parameters
    ----------
    images : sequence of paths, arrays or Pillow images
        Of any sizes, grey or RGB. Items that are already `ImageFeatures` are passed through.
    features : "sift", "lab" or both
    verbose : bool
        Show a progress bar.
    """
    images, kinds = image_list(images), checked_kinds(features)
    described = []
    bar = progress_bar("Features", len(images), shown=verbose, unit="image")
    with _single_threaded_opencv(), image_pool() as pool, bar as progress:
        for item in pool.map(partial(_describe, kinds=kinds), images):
            described.append(item)
            progress.update()
    return described


def image_list(images: Any) -> list[Any]:
    """Return the images as a list; refuse one image, whose rows would pass for images."""
    shape: tuple[int, ...] = getattr(images, "shape", ())
    is_pixels = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if is_pixels or isinstance(images, str | os.PathLike) or not hasattr(images, "__iter__"):
        raise ValueError(
            "Expected a sequence of images or paths, not a table or a single one: for one "
            "image, pass [image]"
        )
    return list(images)


def checked_kinds(features: str | Collection[str]) -> tuple[str, ...]:
    """Return the kinds of feature, in a fixed order."""
    wanted = {features} if isinstance(features, str) else set(features)
    if not wanted or not wanted <= set(KINDS):
        raise ValueError(f"features must be one or both of {KINDS}, not {features!r}")
    return tuple(kind for kind in KINDS if kind in wanted)


def lab_pixels(pixels: Array) -> Array:
    """Return a fixed random choice of an image's pixels, in CIE Lab: L runs from 0 to 100."""
    cv2 = _opencv()
    flat = pixels.reshape(pixels.shape[0] * pixels.shape[1], -1)
    if len(flat) > N_PIXELS:
        flat = flat.take(np.random.default_rng(0).integers(len(flat), size=N_PIXELS), axis=0)
    rgb = np.broadcast_to(flat / np.float32(255), (1, len(flat), 3))
    return cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2Lab)[0]


def main_colours(pixels: Array) -> Array:
    """Return the k-means centres of an image's colours."""
    lab = lab_pixels(pixels)
    return kmeans(lab, np.ones(len(lab)), N_COLOURS, np.random.default_rng(0))


def _describe(image: Any, kinds: tuple[str, ...]) -> ImageFeatures:
    if isinstance(image, ImageFeatures):
        if missing := set(kinds) - set(image.descriptors):
            raise ValueError(f"These features were extracted without {missing.pop()!r}")
        return image
    pixels = open_picture(image)
    height, width = pixels.shape[:2]
    keypoints, descriptors = np.empty((0, 2)), {}
    if "sift" in kinds:
        keypoints, descriptors["sift"] = _sift(pixels)
    if "lab" in kinds:
        descriptors["lab"] = main_colours(pixels)
    return ImageFeatures((width, height), keypoints, descriptors)


def _sift(pixels: Array) -> tuple[Array, Array]:
    cv2 = _opencv()
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    size = np.array(grey.shape[::-1])
    shrunk = np.ceil(size * min(size.max(), LONGEST_SIDE) / size.max()).astype(int)
    grey = cv2.resize(grey, shrunk.tolist(), interpolation=cv2.INTER_AREA)
    found, descriptors = cv2.SIFT_create().detectAndCompute(grey, None)
    if not found:
        return np.empty((0, 2)), np.zeros((1, 128), np.uint8)
    return cv2.KeyPoint_convert(found) * (size / shrunk), descriptors.astype(np.uint8)


@contextmanager
def image_pool() -> Iterator[ThreadPoolExecutor]:
    """Give each thread whole images, which are too small to share among the kernels' threads."""
    pool = ThreadPoolExecutor(_core.thread_count(), initializer=_core.work_alone)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _single_threaded_opencv() -> Iterator[None]:
    cv2 = _opencv()
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


def _opencv() -> Any:
    try:
        import cv2
    except ImportError as error:
        raise ImportError(
            "Object recognition needs OpenCV: pip install 'fastdigits[vision]'"
        ) from error
    return cv2
